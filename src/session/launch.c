/* Binds code just before it first runs, so that its records outlast a fault or a signal. The
 * program's own gpulog_init may yet come, so any session that this starts only stands by. */
#include "cuda/driver.h"
#include "cuda/loads.h"
#include "report/report.h"
#include "session/late.h"
#include "session/start.h"
#include "session/stop.h"

/* Whoever holds a lock may be waiting for a kernel that needs this launch, or for the loader's lock
 * that this thread holds. So after one long wait, launches go ahead with the early buffer. */
static atomic_bool is_impatient;

static int64_t patience_ns(void) {
  return is_impatient ? 1 : 10 * GL_SECOND;
}

static gl_session *acquire_for_kernels(void) {
  gl_session *session = gl_session_acquire();
  if (!session || !session->is_for_host)
    return session;
  gl_session_release();
  return NULL;
}

typedef struct outcome {
  uint64_t session; /* its number */
  bool timed_out;
  bool lacks_ring; /* after a failure or the exit; then printf serves a module best */
} outcome;

static outcome bind_code(const gpulog_private_module *only, const char *programs) {
  gl_session *session = acquire_for_kernels();
  outcome made = {.timed_out = !session && !gl_stand_by(programs, patience_ns())};
  session = session ? session : acquire_for_kernels();
  made.session = gl_session_number();
  const gl_phase phase = gl_session_phase();
  made.lacks_ring =
      !session && (phase == GL_NOT_STARTED || phase == GL_EXITED) && !gl_kernels_are_unwanted();
  const int ordinal = gl_current_device();
  if (session && gl_devices_may_use(session->devices, ordinal)) {
    gl_watch_process();
    gl_holds_reports = session->stands_by;
    made.timed_out = !gl_devices_bind_before_launch(session->devices, ordinal, only, patience_ns());
    made.lacks_ring = !made.timed_out && !gl_devices_gpu(session->devices, ordinal);
    gl_holds_reports = false;
  }
  if (session)
    gl_session_release();
  is_impatient = made.timed_out;
  return made;
}

/* Under gpulog-run the hooks bind the code. */
static void after_load(CUmodule module, CUlibrary library) {
  CUcontext context = gl_is_under_run() ? NULL : gl_current_context();
  if (!context ||
      gl_find_variable(context, module, library, GL_BINDING_NAME, &(CUdeviceptr){0}, NULL))
    return;
  const bool is_nested = gl_is_nested();
  const bool lacks_ring = !is_nested && bind_code(GL_NO_FILE, NULL).lacks_ring;
  if (!gl_loads_add(context, gl_current_device(), module, library,
                    lacks_ring ? GL_RINGLESS : GL_SEEN) &&
      !is_nested && !lacks_ring)
    bind_code(GL_NO_FILE, NULL);
}

void gpulog_private_after_module_load(struct CUmod_st *module) {
  after_load(module, NULL);
}

void gpulog_private_after_library_load(struct CUlib_st *library) {
  after_load(NULL, library);
}

static unsigned long long attempt_in(uint64_t session, unsigned long long context_id) {
  return (session + 1) << 40 | context_id;
}

/* Every launch comes here, so all but the first in each session and context return early. */
void gpulog_private_before_kernel(gpulog_private_module *module, int is_linked,
                                  const char *programs) {
  const uint64_t number = gl_session_number();
  CUcontext context = NULL;
  if ((!number && !gl_may_stand_by() && !gl_is_late()) || gl_driver_load() ||
      gl_cu.CtxGetCurrent(&context))
    return;
  unsigned long long id = 0;
  const bool has_id = context && !gl_cu.CtxGetId(context, &id);
  unsigned long long *tried = &module->tried[id % GL_COUNT(module->tried)];
  if ((has_id && __atomic_load_n(tried, __ATOMIC_ACQUIRE) == attempt_in(number, id)) ||
      gl_is_nested())
    return;
  const outcome made = gl_is_under_run() ? (outcome){.session = number}
                                         : bind_code(is_linked ? NULL : module, programs);
  gl_late_check(gl_current_device());
  if (has_id && !made.timed_out)
    __atomic_store_n(tried, attempt_in(made.session, id), __ATOMIC_RELEASE);
}
