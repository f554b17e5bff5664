/* GPULOG_CHECK and gpulog_launch. Each looks for a pending error first, so that it is certain of
 * its own. */
#include "cuda/errors.h"
#include "report/history.h"
#include "session/drain.h"

static _Thread_local int pending_before;
_Thread_local bool gl_checks_launch;

static void handle_fault(int code, gl_place place) {
  gl_session *session = gl_session_acquire();
  gl_handle_fault(session, code, gl_current_device(), &(gl_drain){.place = place});
  if (session)
    gl_session_release();
}

/* An error that every call repeats is reported for the call, and not as pending too. */
static void report_pending(int code, gl_place place) {
  gl_origin origin = gl_error_of(code)->origin;
  if (code && origin != GL_FROM_FAULT && origin != GL_FROM_MACHINE)
    gl_diagnose_pending(code, gl_current_device(), place);
}

void gpulog_check_before(int pending) {
  pending_before = pending;
}

int gpulog_check_after(int result, const char *call, const char *file, int line,
                       gpulog_runtime runtime) {
  int pending = pending_before;
  pending_before = 0;
  if (runtime)
    ((int (*)(void))runtime)();
  const gl_place place = {call, file, line};
  bool only_asks = strncmp(call, "cudaGetLastError", strlen("cudaGetLastError")) == 0 ||
                   strncmp(call, "cudaPeekAtLastError", strlen("cudaPeekAtLastError")) == 0;
  if (!only_asks)
    report_pending(pending, place);
  if (gl_is_fatal(result) || gl_is_fatal(pending))
    handle_fault(gl_is_fatal(result) ? result : pending, place);
  else if (result && only_asks)
    gl_diagnose_pending(result, gl_current_device(), place);
  else if (result && result != CUDA_ERROR_NOT_READY)
    gl_diagnose_call(result, gl_current_device(), place);
  gl_remember_check(file, line);
  return result;
}

void gpulog_private_before_launch(const gpulog_private_launch *launch, int pending) {
  report_pending(pending, (gl_place){"the check before gpulog_launch", launch->file, launch->line});
  gl_checks_launch = true;
}

void gpulog_private_after_launch(const gpulog_private_launch *launch, int error) {
  gl_checks_launch = false;
  /* With CUDA_LAUNCH_BLOCKING, a fatal error may be this very kernel's. */
  if (!error || gl_is_fatal(error))
    gl_history_add_checked(gl_current_device(), launch);
  if (gl_is_fatal(error))
    handle_fault(error, (gl_place){"gpulog_launch", launch->file, launch->line});
  else if (error)
    gl_diagnose_launch(error, gl_current_device(), launch, "");
  gl_remember_check(launch->file, launch->line);
}
