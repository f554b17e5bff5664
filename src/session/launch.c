/* Binds code just before it first runs, so that its records outlast a fault or a signal. The
 * program's own gpulog_init may yet come, so any session that this starts only stands by. */
#include "cuda/driver.h"
#include "cuda/loads.h"
#include "report/report.h"
#include "session/late.h"
#include "session/start.h"
#include "session/stop.h"

/* NULL if kernels are not to log. Under gpulog-run the hooks bind their code. */
static gl_session *acquire_for_kernels(void) {
  if (gl_is_nested() || gl_is_under_run())
    return NULL;
  gl_stand_by();
  gl_session *session = gl_session_acquire();
  if (session && session->is_for_host) {
    gl_session_release();
    return NULL;
  }
  if (session)
    gl_watch_process();
  return session;
}

static void after_load(CUmodule module, CUlibrary library) {
  CUcontext context = gl_is_under_run() ? NULL : gl_current_context();
  if (!context ||
      gl_find_variable(context, module, library, GL_BINDING_NAME, &(CUdeviceptr){0}, NULL))
    return;
  gl_session *session = acquire_for_kernels();
  /* If none could start, or the last has ended with the exit, printf serves the code best. */
  const gl_phase phase = gl_session_phase();
  if (gl_session_number() || (phase != GL_NOT_STARTED && phase != GL_EXITED))
    gl_loads_add(context, gl_current_device(), module, library);
  if (!session)
    return;
  gl_devices_bind_before_launch(session->devices, gl_current_device(), GL_NO_FILE);
  gl_session_release();
}

void gpulog_private_after_module_load(struct CUmod_st *module) {
  after_load(module, NULL);
}

void gpulog_private_after_library_load(struct CUlib_st *library) {
  after_load(NULL, library);
}

/* Every launch comes here, so all but the first in each session and context return early. */
void gpulog_private_before_kernel(gpulog_private_module *module, int is_linked) {
  const uint64_t number = gl_session_number();
  CUcontext context = NULL;
  if ((!number && !gl_may_stand_by() && !gl_is_late()) || gl_driver_load() ||
      gl_cu.CtxGetCurrent(&context))
    return;
  unsigned long long id = 0;
  const bool has_id = context && !gl_cu.CtxGetId(context, &id);
  unsigned long long *tried = &module->tried[id % GL_COUNT(module->tried)];
  const unsigned long long attempt = (number + 1) << 40 | id;
  if (has_id && __atomic_load_n(tried, __ATOMIC_ACQUIRE) == attempt)
    return;
  gl_session *session = acquire_for_kernels();
  if (session) {
    gl_devices_bind_before_launch(session->devices, gl_current_device(), is_linked ? NULL : module);
    gl_session_release();
  } else {
    gl_late_check(gl_current_device());
  }
  if (has_id && !gl_is_nested())
    __atomic_store_n(tried, attempt, __ATOMIC_RELEASE);
}
