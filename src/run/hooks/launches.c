/* Launches: which kernel each runs, for its records and for the report of a fault. */
#include "cuda/capture.h"
#include "report/history.h"
#include "run/hooks/bindings.h"
#include "run/hooks/graphs.h"
#include "run/hooks/libraries.h"
#include "run/hooks/session.h"
#include "session/marks.h"
#include "session/session.h"

typedef struct work {
  bool is_graph;
  gl_kernel *kernel; /* NULL if it is not known */
  CUstream stream;
  bool overlaps; /* the launch before it, so that no note may come between them */
} work;

/* Each launch that may log passes here, so none can come between a note and its kernel. One in a
 * capture gets its notes when the graph is instantiated. */
static int call_with_note(const gl_call *call, work what) {
  if (gl_driver_load() || (what.stream != CU_STREAM_LEGACY && gl_stream_is_capturing(what.stream)))
    return gl_call_driver(call);
  const bool is_known = what.kernel || what.is_graph;
  if (is_known)
    gl_history_add_kernel(gl_current_device(), what.kernel, what.stream);
  gl_note_call note;
  const bool logs = what.is_graph ? gl_some_graph_may_log : !what.kernel || what.kernel->logs;
  if (!logs || !gl_note_for_launch(what.kernel, what.stream, true, &note) ||
      !gl_launch_lock(note.context))
    return gl_call_driver(call);
  if (is_known && !what.overlaps)
    gl_note_launch_on(&note, what.stream);
  const int error = gl_call_driver(call);
  gl_launch_unlock(note.context);
  return error;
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
  const int error = call_with_note(call, what);
  if (session)
    gl_session_leave_gate();
  if (error)
    gl_hooked_deliver(call->symbol, error, false);
  else if (launches_block())
    gl_hooked_poll(false);
  return error;
}

static int start_kernel(const gl_call *call, gl_kernel_handle *handle, CUstream given,
                        bool overlaps) {
  const gl_handle facts = gl_handle_facts(*handle);
  CUstream stream = gl_stream_meant(call, given);
  const int error = gl_kernel_for_context(handle, facts, stream, NULL);
  return error ? error : start(call, (work){false, facts.kernel, stream, overlaps});
}

int gl_on_launch(const gl_call *call, struct gl_launch_kernel *launch) {
  return start_kernel(call, &launch->kernel, launch->stream, false);
}

static bool may_start_early(const CUlaunchConfig *config) {
  for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
    if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      return config->attrs[i].value.programmaticStreamSerializationAllowed;
  return false;
}

int gl_on_launch_with_config(const gl_call *call, struct gl_launch_with_config *launch) {
  const CUlaunchConfig *config = launch->config;
  return config ? start_kernel(call, &launch->kernel, config->hStream, may_start_early(config))
                : gl_call_driver(call);
}

int gl_on_launch_graph(const gl_call *call, const struct gl_launch_graph *launch) {
  return start(call, (work){.is_graph = true, .stream = gl_stream_meant(call, launch->stream)});
}

int gl_on_begin_capture(const gl_call *call, const CUstream *stream) {
  const int error = gl_call_driver(call);
  if (!error && gl_hooked_may_drain())
    gpulog_private_follow_capture(*stream);
  return error;
}
