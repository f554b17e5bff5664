/* Launches: their code is bound first, and they are kept for the report of a fault. */
#include "cuda/capture.h"
#include "cuda/driver.h"
#include "report/history.h"
#include "run/hooks/bindings.h"
#include "run/hooks/graphs.h"
#include "run/hooks/libraries.h"
#include "run/hooks/session.h"
#include "session/session.h"

typedef struct work {
  CUgraphExec graph; /* or NULL */
  gl_kernel *kernel; /* NULL if it is not known */
  CUstream stream;
} work;

/* A launch in a capture runs nothing. */
static void announce(work what, bool has_session) {
  if ((!what.kernel && !what.graph) || gl_driver_load() ||
      (what.stream != CU_STREAM_LEGACY && gl_stream_is_capturing(what.stream)))
    return;
  gl_history_add_kernel(gl_current_device(), what.kernel, what.stream);
  if (what.graph && has_session)
    gl_graph_starts(what.graph, what.stream);
}

static bool launches_block(void) {
  static atomic_int known; /* 1 for no, and 2 for yes */
  const char *value = known ? NULL : getenv("CUDA_LAUNCH_BLOCKING");
  if (!known)
    known = 1 + (value && strtol(value, NULL, 10) == 1);
  return known == 2;
}

/* The built-in printf prints before a launch, and after one that blocks. */
static int start(const gl_call *call, work what) {
  gl_hooked_poll(false);
  uint64_t session = gl_bind_pending();
  while (session && !gl_session_begin_launch(session))
    session = gl_bind_pending();
  announce(what, session);
  const int error = gl_call_driver(call);
  if (session)
    gl_session_leave_gate();
  if (error)
    gl_hooked_deliver(call->symbol, error, false);
  else if (launches_block())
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
} recent;

static int start_kernel(const gl_call *call, gl_kernel_handle *handle, CUstream given) {
  static _Thread_local recent known[32];
  CUstream stream = gl_stream_meant(call, given);
  recent now = {*handle, *handle, .changes = gl_handle_changes};
  const bool has_context = !gl_driver_load() && gl_context_and_id_of(stream, &now.context_id);
  recent *kept = &known[gl_scramble((uintptr_t)now.given) % GL_COUNT(known)];
  if (has_context && kept->given == now.given && kept->context_id == now.context_id &&
      kept->changes == now.changes) {
    now = *kept;
  } else {
    const gl_handle facts = gl_handle_facts(now.given);
    const int error = gl_kernel_for_context(&now.serves, facts, stream, NULL);
    if (error)
      return error;
    now.kernel = facts.kernel;
    *kept = has_context ? now : *kept;
  }
  *handle = now.serves;
  return start(call, (work){NULL, now.kernel, stream});
}

int gl_on_launch(const gl_call *call, struct gl_launch_kernel *launch) {
  return start_kernel(call, &launch->kernel, launch->stream);
}

int gl_on_launch_with_config(const gl_call *call, struct gl_launch_with_config *launch) {
  const CUlaunchConfig *config = launch->config;
  return config ? start_kernel(call, &launch->kernel, config->hStream) : gl_call_driver(call);
}

int gl_on_launch_graph(const gl_call *call, const struct gl_launch_graph *launch) {
  return start(call, (work){launch->instance, NULL, gl_stream_meant(call, launch->stream)});
}

int gl_on_begin_capture(const gl_call *call, const CUstream *stream) {
  const int error = gl_call_driver(call);
  if (!error && gl_hooked_may_drain())
    gpulog_private_follow_capture(*stream);
  return error;
}
