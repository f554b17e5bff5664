/* The calls that add to what a running session covers. */
#include "report/report.h"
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
