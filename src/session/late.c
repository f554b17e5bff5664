#include "session/late.h"

#include "cuda/diagnosis.h"
#include "cuda/driver.h"
#include "cuda/wait.h"
#include "session/stop.h"

#include <unistd.h>

static _Atomic(const gl_session *) watched;
static pid_t watcher;

/* A forked child must leave its parent's rescuer alone. */
static bool is_watching(void) {
  return watched && watcher == getpid();
}

bool gl_is_late(void) {
  return is_watching() && gl_session_phase() == GL_EXITED;
}

/* With this priority it comes after the program's exit handlers and destructors. */
__attribute__((destructor(101))) static void dismiss_rescuer(void) {
  const gl_session *session = is_watching() ? atomic_exchange(&watched, NULL) : NULL;
  if (!session)
    return;
  bool has_records = false;
  GL_EACH_GPU (gpu, session->devices)
    has_records |= gl_gpu_has_logged(gpu);
  gl_rescuer_dismiss(session->rescuer, has_records);
}

void gl_late_watch(const gl_session *session) {
  dismiss_rescuer();
  GL_EACH_GPU (gpu, session->devices)
    gl_gpu_listen(gpu);
  watcher = getpid();
  watched = session;
}

gpulog_status gl_late_wait(void) {
  CUcontext context = gl_current_context();
  const int error = context ? gl_wait_for_context(context, GL_EXIT_PATIENCE_NS) : 0;
  return error > 0 ? gl_diagnose_own(error, gl_current_device(), "cannot wait for the last kernels")
         : error   ? GPULOG_ERROR_TIMEOUT
                   : GPULOG_OK;
}
