#include "session/late.h"

#include "cuda/diagnosis.h"
#include "cuda/driver.h"
#include "cuda/wait.h"
#include "report/report.h"

static _Atomic(const gl_session *) watched;

bool gl_is_late(void) {
  return watched && gl_session_phase() == GL_EXITED;
}

void gl_late_check(int ordinal) {
  static atomic_bool has_told;
  const gl_session *session = watched;
  if (session && gl_is_late() && !gl_devices_gpu(session->devices, ordinal) &&
      !atomic_exchange(&has_told, true))
    gl_warn("the first kernel on device %d comes after the drain at exit, so it cannot log: set "
            "GPULOG_DEVICES",
            ordinal);
}

void gl_late_after_fork(void) {
  const gl_session *session = atomic_exchange(&watched, NULL);
  gl_rescuer_after_fork(session ? session->rescuer : NULL);
}

void gl_late_end(void) {
  const gl_session *session = atomic_exchange(&watched, NULL);
  if (!session)
    return;
  gl_devices_stop_keepers(session->devices, true);
  bool has_records = false;
  GL_EACH_GPU (gpu, session->devices)
    has_records |= gl_gpu_has_logged(gpu);
  if (!gl_rescuer_dismiss(session->rescuer, has_records ? GL_FINISH_LATE_KERNELS : GL_GOODBYE) &&
      has_records)
    gl_warn("kernels logged after the drain at exit, and no gpulog-rescue is running, so their "
            "records are lost: call gpulog_init before making objects whose destructors log");
}

void gl_late_watch(const gl_session *session) {
  gl_late_end();
  GL_EACH_GPU (gpu, session->devices)
    gl_gpu_listen(gpu);
  gl_devices_start_late_keepers(session->devices);
  watched = session;
}

gpulog_status gl_late_wait(void) {
  CUcontext context = gl_current_context();
  const int error = context ? gl_wait_for_context(context, GL_EXIT_PATIENCE_NS) : 0;
  return error > 0 ? gl_diagnose_own(error, gl_current_device(), "cannot wait for the last kernels")
         : error   ? gl_fail(GPULOG_ERROR_TIMEOUT, "the last kernels have not finished")
                   : GPULOG_OK;
}
