/* Launches: their code is bound first, and they are kept for the report of a fault. */
#include "cuda/capture.h"
#include "cuda/driver.h"
#include "cuda/modules.h"
#include "run/hooks/bindings.h"
#include "run/hooks/blame.h"
#include "run/hooks/graphs.h"
#include "run/hooks/libraries.h"
#include "run/hooks/locate.h"
#include "run/hooks/refusals.h"
#include "run/hooks/session.h"
#include "run/origin/origin.h"

typedef struct work {
  CUstream stream;
  CUgraphExec instance;    /* or NULL */
  gl_kernel_handle handle; /* likewise */
  gl_launch launch;
  unsigned shared_bytes;
} work;

/* A launch waits if the queue is full, but asking the session for its timeout at each would cost
 * too much. */
static bool launches_block, launches_are_watched;

static void read_environment(void) {
  const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
  launches_block = blocking && strtol(blocking, NULL, 10) == 1;
  launches_are_watched = getenv(gl_setting_variable(GL_SET_TIMEOUT));
}

/* The history gets a launch only once the driver has it, or another thread's wait would seem to
 * cover it. But one that blocks may never return. */
static int launch_and_remember(const gl_call *call, work *what, bool runs) {
  if (runs && gl_locates)
    gl_add_checkpoint(&what->launch, what->stream);
  const bool is_early = runs && launches_block;
  if (is_early)
    gl_history_add_launch(gl_current_device(), what->stream, &what->launch);
  const int error = launches_are_watched ? gl_call_with_watch(call) : gl_call_driver(call);
  if (runs && !is_early && !error)
    gl_history_add_launch(gl_current_device(), what->stream, &what->launch);
  else if (!is_early)
    gl_graph_release(what->launch.graph);
  return error;
}

/* The built-in printf prints before a launch, and after one that blocks. */
static int start(const gl_call *call, work *what) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_environment);
  gl_hooked_poll(false);
  uint64_t session = gl_bind_pending();
  while (session && !gl_session_begin_launch(session))
    session = gl_bind_pending();
  const bool is_known = (what->launch.kernel || what->instance) && !gl_driver_load();
  /* A launch in a capture runs nothing. */
  const bool is_captured =
      is_known && what->stream != CU_STREAM_LEGACY && gl_stream_is_capturing(what->stream);
  if (is_known && !is_captured && what->instance)
    what->launch.graph = gl_graph_starts(what->instance, what->stream, session);
  const int error = launch_and_remember(
      call, what, is_known && !is_captured && (what->launch.kernel || what->launch.graph));
  if (session)
    gl_session_leave_gate();
  if (error && what->launch.kernel)
    gl_report_refusal(call, what->handle, &what->launch, what->shared_bytes, error);
  if (error)
    gl_hooked_deliver(call->symbol, error, false);
  else if (is_captured)
    gl_node_was_captured(what->stream, &what->launch);
  else if (launches_block)
    gl_hooked_poll(false);
  return error;
}

/* What a thread has found out about a handle in a context. Asking the registry at each launch would
 * cost a tenth of the launch. */
typedef struct recent {
  gl_kernel_handle given, serves;
  unsigned long long context_id;
  uint64_t changes;
  gl_kernel *kernel;
  bool may_assert;
  const gl_parameters *parameters;
} recent;

static int start_kernel(const gl_call *call, gl_kernel_handle *handle, void **arguments,
                        const CUlaunchConfig *config) {
  static _Thread_local recent known[32];
  CUstream stream = gl_stream_meant(call, config->hStream);
  recent now = {*handle, *handle, .changes = gl_handle_changes};
  const bool has_context = !gl_driver_load() && gl_context_and_id_of(stream, &now.context_id);
  recent *kept = &known[gl_scramble((uintptr_t)now.given) % GL_COUNT(known)];
  if (has_context && kept->given == now.given && kept->context_id == now.context_id &&
      kept->changes == now.changes) {
    now = *kept;
  } else {
    const gl_handle facts = gl_handle_facts(now.given);
    const int error = gl_kernel_for_context(&now.serves, facts, stream);
    if (error) {
      gl_report_unloadable(call, facts.kernel, error);
      return error;
    }
    now.kernel = facts.kernel;
    now.may_assert = facts.may_assert;
    now.parameters = gl_locates && facts.kernel ? gl_parameters_of(now.serves) : NULL;
    *kept = has_context ? now : *kept;
  }
  *handle = now.serves;
  work what = {stream, .handle = now.serves, .shared_bytes = config->sharedMemBytes,
               .launch = {now.kernel,
                          .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                          .block = {config->blockDimX, config->blockDimY, config->blockDimZ}}};
  /* Only an assert or a core dump can tell which kernel has failed. */
  if (now.may_assert || gl_locates)
    what.launch.caller = gl_caller_now(call->return_address);
  gl_keep_arguments(&what.launch, now.parameters, arguments);
  return start(call, &what);
}

int gl_on_launch(const gl_call *call, struct gl_launch_kernel *launch) {
  return start_kernel(call, &launch->kernel, launch->arguments,
                      &(CUlaunchConfig){launch->grid_x, launch->grid_y, launch->grid_z,
                                        launch->block_x, launch->block_y, launch->block_z,
                                        launch->shared_bytes, launch->stream, NULL, 0});
}

int gl_on_launch_with_config(const gl_call *call, struct gl_launch_with_config *launch) {
  return launch->config ? start_kernel(call, &launch->kernel, launch->arguments, launch->config)
                        : gl_call_driver(call);
}

int gl_on_launch_graph(const gl_call *call, struct gl_launch_graph *launch) {
  return start(call,
               &(work){gl_stream_meant(call, launch->stream), launch->instance,
                       .launch.caller = gl_locates ? gl_caller_now(call->return_address) : NULL});
}

int gl_on_begin_capture(const gl_call *call, CUstream *stream) {
  const int error = gl_call_driver(call);
  GL_WITH_SESSION;
  /* Only if the program may call a drain. */
  if (!error && ((session && !session->implicit) || gl_modules_latest()))
    gpulog_private_follow_capture(*stream);
  return error;
}
