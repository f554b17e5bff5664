/* The calls that change what a running session covers and keeps. */
#include "report/host_log.h"
#include "report/report.h"
#include "runtime/round.h"
#include "runtime/stop.h"

static gpulog_status attach(const char *call, CUmodule module, CUlibrary library) {
  gl_session *session = NULL;
  gpulog_status status = gl_session_require(&session, call);
  if (status)
    return status;
  uint64_t device = 0;
  status = gl_choose_devices(&(gl_settings){.which_devices = GL_CURRENT_DEVICE}, &device);
  if (!status) {
    gl_watch_process();
    int ordinal = __builtin_ctzll(device);
    status = gl_devices_cover(session->devices, ordinal, GL_NOT_COVERED);
    if (!status && (module || library))
      status = gl_devices_attach(session->devices, ordinal, module, library);
  }
  gl_session_release();
  return status;
}

gpulog_status gpulog_attach(void) {
  return attach(__func__, NULL, NULL);
}

gpulog_status gpulog_attach_module(struct CUmod_st *module) {
  return module ? attach(__func__, module, NULL)
                : gl_fail(GPULOG_ERROR_USAGE, "%s was given NULL", __func__);
}

gpulog_status gpulog_attach_library(struct CUlib_st *library) {
  return library ? attach(__func__, NULL, library)
                 : gl_fail(GPULOG_ERROR_USAGE, "%s was given NULL", __func__);
}

static gpulog_status configure(gl_session *session, const char *name, const char *value) {
  gl_settings *settings = &session->settings;
  const long rank = GL_MAX(settings->job.rank, 0);
  gl_buffer problem = {0};
  gpulog_status status = GPULOG_OK;
  if (!gl_settings_change(settings, name, value, &problem))
    status = gl_report(problem.failed ? GPULOG_ERROR_MEMORY : GPULOG_ERROR_SETTING, 0,
                       gl_buffer_text(&problem));
  gl_buffer_free(&problem);
  if (status)
    return status;
  gl_host_log_set_filters(&settings->filters);
  gl_report_rank(settings->job.rank);
  status = gl_devices_set_filters(session->devices, &settings->filters);
  if (GL_MAX(settings->job.rank, 0) != rank) {
    /* What is in the rings was logged under the old rank. */
    gl_run_round(session, &(gl_round){0});
    gl_sinks_set_rank(session->sinks, (int32_t)settings->job.rank);
    gl_rescuer_set_rank(session->rescuer, (int32_t)settings->job.rank);
  }
  return status;
}

gpulog_status gpulog_configure(const char *name, const char *value) {
  if (!name)
    return gl_fail(GPULOG_ERROR_USAGE, "gpulog_configure was given NULL for a name");
  if (gl_refuse_nested(__func__))
    return GPULOG_ERROR_USAGE;
  gl_session *session = NULL;
  gl_session_demand();
  gl_life_lock(&session, 0);
  gpulog_status status =
      session ? configure(session, name, value ? value : "") : gl_session_missing(__func__);
  gl_life_unlock();
  return status;
}
