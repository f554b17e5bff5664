/* The public calls that attach, drain and shut down. */
#include "cuda/diagnosis.h"
#include "cuda/loads.h"
#include "report/report.h"
#include "session/late.h"
#include "session/start.h"
#include "session/stop.h"

static gpulog_status attach_code(gl_devices *devices, int ordinal, CUmodule module,
                                 CUlibrary library) {
  CUcontext context = gl_current_context();
  context = context ? context : gl_gpu_device(gl_devices_gpu(devices, ordinal))->context;
  const int error = gl_loads_add(context, ordinal, module, library, GL_SEEN);
  if (error == CUDA_ERROR_NOT_FOUND)
    return gl_fail(GPULOG_ERROR_USAGE,
                   "gpulog_attach_%s: the code does not include this release's gpulog.cuh, or nvcc "
                   "compiled it without -DGPULOG_MODULE",
                   module ? "module" : "library");
  return error ? gl_diagnose_own(error, ordinal, "cannot attach the code")
               : gl_devices_attach_gpu(devices, ordinal);
}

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
    status = gl_devices_attach_gpu(session->devices, ordinal);
    /* A shutdown on another thread may have kept the device from getting a ring. */
    if (!status && (module || library) && gl_devices_gpu(session->devices, ordinal))
      status = attach_code(session->devices, ordinal, module, library);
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

static gpulog_status drain_session(const gl_drain *drain, bool waits) {
  if (gl_is_late())
    return waits ? gl_late_wait() : GPULOG_OK;
  gl_session *session = NULL;
  gpulog_status status = gl_require_or_start(&session, drain->place.call);
  if (status)
    return status;
  status = waits ? gl_run_drain(session, drain) : gl_run_poll(session, drain->place.call);
  gl_session_release();
  return status;
}

gpulog_status gpulog_drain_at(const char *file, int line, gpulog_runtime runtime) {
  return drain_session(&(gl_drain){.place = {"gpulog_drain", file, line}, .runtime = runtime},
                       true);
}

gpulog_status gpulog_drain_stream_at(struct CUstream_st *stream, int per_thread, const char *file,
                                     int line, gpulog_runtime runtime) {
  return drain_session(&(gl_drain){.place = {"gpulog_drain_stream", file, line},
                                   .runtime = runtime,
                                   .one_stream = true,
                                   .stream = !stream && per_thread ? CU_STREAM_PER_THREAD : stream},
                       true);
}

gpulog_status(gpulog_drain)(void) {
  return gpulog_drain_at(NULL, 0, NULL);
}

gpulog_status(gpulog_drain_stream)(struct CUstream_st *stream) {
  return gpulog_drain_stream_at(stream, 0, NULL, 0, NULL);
}

gpulog_status gpulog_poll(void) {
  return drain_session(&(gl_drain){.place.call = "gpulog_poll"}, false);
}

gpulog_status gpulog_shutdown_at(const char *file, int line, gpulog_runtime runtime) {
  gl_drain drain = {.place = {"gpulog_shutdown", file, line}, .runtime = runtime, .closing = true};
  if (gl_refuse_nested(drain.place.call))
    return GPULOG_ERROR_USAGE;
  if (gl_is_late())
    return gl_late_wait();
  const gpulog_status not_started = gl_start_if_untried(true);
  if (not_started)
    return not_started;
  gl_session *session = NULL;
  gl_life_lock(&session, 0);
  gpulog_status status = session ? gl_shut_down(session, &drain)
                         : gl_session_phase() == GL_EXITED || gl_session_has_hooks()
                             ? GPULOG_OK
                             : gl_session_missing(drain.place.call);
  gl_life_unlock();
  return status;
}

gpulog_status(gpulog_shutdown)(void) {
  return gpulog_shutdown_at(NULL, 0, NULL);
}
