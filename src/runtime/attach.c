/* The calls that change what a running session covers and keeps. */
#include "runtime/coverage.h"
#include "runtime/diagnosis.h"
#include "runtime/process.h"
#include "runtime/report.h"
#include "runtime/round.h"

#define BINDING_NAME "gpulog_binding_v2"
#define MISSED_NAME "gpulog_missed_v2"

typedef CUresult find_variable(CUdeviceptr *address, void *code, const char *name);

static CUresult find_in_module(CUdeviceptr *address, void *code, const char *name) {
  return gl_cu.ModuleGetGlobal(address, NULL, code, name);
}

static CUresult find_in_library(CUdeviceptr *address, void *code, const char *name) {
  return gl_cu.LibraryGetGlobal(address, NULL, code, name);
}

static gpulog_status bind_code(gl_session *session, gl_station *station, const char *call,
                               find_variable *find, void *code) {
  CUcontext context = NULL;
  gl_cu.CtxGetCurrent(&context);
  gl_visit visit = gl_enter(context ? context : station->device.context);
  gl_slot slot;
  int error = (int)find(&slot.binding, code, BINDING_NAME);
  if (!error)
    error = (int)find(&slot.missed, code, MISSED_NAME);
  gl_leave(visit);
  if (error == CUDA_ERROR_NOT_FOUND)
    return gl_fail(GPULOG_ERROR_USAGE,
                   "%s: the code does not include this release's gpulog.cuh, or nvcc compiled it "
                   "without -DGPULOG_MODULE",
                   call);
  if (!error) {
    pthread_mutex_lock(&session->binding);
    error = gl_bind_slot(station, &session->settings.filters, slot, GL_LOADED_LATE);
    pthread_mutex_unlock(&session->binding);
  }
  return error ? gl_diagnose_own(error, station->device.ordinal, "cannot attach the code")
               : GPULOG_OK;
}

static gpulog_status attach(const char *call, find_variable *find, void *code) {
  if (find && !code)
    return gl_fail(GPULOG_ERROR_USAGE, "%s was given NULL", call);
  gl_session *session = NULL;
  gpulog_status status = gl_session_require(&session, call);
  if (status)
    return status;
  uint64_t device = 0;
  status = gl_choose_devices(&(gl_settings){.which_devices = GL_CURRENT_DEVICE}, &device);
  if (!status) {
    gl_watch_process();
    int ordinal = __builtin_ctzll(device);
    status = gl_cover(session, ordinal, GL_NOT_COVERED);
    if (!status && find)
      status = bind_code(session, session->stations[ordinal], call, find, code);
  }
  gl_session_release();
  return status;
}

gpulog_status gpulog_attach(void) {
  return attach("gpulog_attach", NULL, NULL);
}

gpulog_status gpulog_attach_module(struct CUmod_st *module) {
  return attach("gpulog_attach_module", find_in_module, module);
}

gpulog_status gpulog_attach_library(struct CUlib_st *library) {
  return attach("gpulog_attach_library", find_in_library, library);
}

static void set_rank(gl_session *session, long rank) {
  pthread_mutex_lock(&gl_delivery);
  bool changes = session->collector.rank != GL_MAX(rank, 0);
  pthread_mutex_unlock(&gl_delivery);
  gl_report_rank(rank);
  if (!changes)
    return;
  /* What is in the rings was logged under the old rank. */
  gl_run_round(session, &(gl_round){0});
  pthread_mutex_lock(&gl_delivery);
  session->collector.rank = (int32_t)rank;
  pthread_mutex_unlock(&gl_delivery);
  gl_rescuer_set_rank(&session->rescuer, (int32_t)rank);
}

static gpulog_status configure(gl_session *session, const char *name, const char *value) {
  bool ready[GL_MAX_DEVICES];
  for (int i = 0; i < GL_MAX_DEVICES; i++)
    if ((ready[i] = session->stations[i] && gl_ready(session, session->stations[i], false)))
      gl_let_launches_finish(session->stations[i], 2 * GL_SECOND);
  gl_buffer problem = {0};
  gpulog_status status = GPULOG_OK;
  pthread_mutex_lock(&session->binding);
  pthread_mutex_lock(&session->host_lock);
  bool changed = gl_settings_change(&session->settings, name, value, &problem);
  long rank = session->settings.job.rank;
  pthread_mutex_unlock(&session->host_lock);
  for (int i = 0; changed && i < GL_MAX_DEVICES; i++) {
    int error = ready[i] ? gl_bind_filters(session->stations[i], &session->settings.filters) : 0;
    if (error)
      status = gl_diagnose_own(error, i, "cannot change the filters");
  }
  pthread_mutex_unlock(&session->binding);
  if (changed)
    set_rank(session, rank);
  else
    status = gl_report(GPULOG_ERROR_SETTING, 0, gl_buffer_text(&problem));
  gl_buffer_free(&problem);
  return status;
}

gpulog_status gpulog_configure(const char *name, const char *value) {
  if (!name)
    return gl_fail(GPULOG_ERROR_USAGE, "gpulog_configure was given NULL for a name");
  gl_session *session = NULL;
  gpulog_status status = gl_session_require(&session, "gpulog_configure");
  if (status)
    return status;
  status = configure(session, name, value ? value : "");
  gl_session_release();
  return status;
}
