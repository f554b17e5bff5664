/* The points at which a program learns that work has finished. The built-in printf has printed by
 * each of them. */
#include "cuda/capture.h"
#include "report/history.h"
#include "run/hooks/call.h"
#include "run/hooks/session.h"

#include <stdlib.h>

/* For all work of the stream, or of the context if that is NULL. Each thread's default stream has
 * the same handle, so a wait for one of those clears no suspect. */
static int wait_for_all(const gl_call *call, CUstream stream) {
  const uint64_t launches = gl_history_count();
  const int error = gl_call_with_watch(call);
  if (!error && stream != CU_STREAM_PER_THREAD)
    gl_history_clear(gl_current_device(), stream, launches);
  gl_hooked_deliver(call->symbol, error, !stream);
  return error;
}

int gl_on_wait_for_context(const gl_call *call, gl_unused *first) {
  (void)first;
  return wait_for_all(call, NULL);
}

int gl_on_wait_for_stream(const gl_call *call, CUstream *stream) {
  return wait_for_all(call, gl_stream_meant(call, *stream));
}

int gl_on_wait_for_default_stream(const gl_call *call, gl_unused *first) {
  (void)first;
  return wait_for_all(call, gl_stream_meant(call, NULL));
}

int gl_on_wait(const gl_call *call, gl_unused *first) {
  (void)first;
  const int error = gl_call_with_watch(call);
  gl_hooked_deliver(call->symbol, error, false);
  return error;
}

/* It only counts for GPULOG_TIMEOUT. */
int gl_on_possible_wait(const gl_call *call, gl_unused *first) {
  (void)first;
  const int error = gl_call_with_watch(call);
  if (error)
    gl_hooked_deliver(call->symbol, error, false);
  return error;
}

/* ---- A stream's callbacks ---- */

typedef struct callback {
  CUhostFn plain;
  CUstreamCallback with_status;
  void *data;
} callback;

static callback take(callback *kept) {
  const callback own = *kept;
  free(kept);
  gl_hooked_poll(true);
  return own;
}

static void as_host_function(void *kept) {
  const callback own = take(kept);
  own.plain(own.data);
}

static void with_status(CUstream stream, CUresult status, void *kept) {
  const callback own = take(kept);
  own.with_status(stream, status, own.data);
}

/* NULL for one that stays as it is. One that is captured becomes a host node: see graphs.c. */
static callback *keep(const gl_call *call, CUstream given, callback own) {
  CUstream stream = gl_stream_meant(call, given);
  const bool wraps = (own.plain || own.with_status) && gl_driver_loaded() &&
                     (stream == CU_STREAM_LEGACY || !gl_stream_is_capturing(stream));
  callback *kept = wraps ? malloc(sizeof *kept) : NULL;
  return kept ? memcpy(kept, &own, sizeof own) : NULL;
}

static int call_or_free(const gl_call *call, callback *kept) {
  const int error = gl_call_driver(call);
  if (error)
    free(kept);
  return error;
}

int gl_on_host_function(const gl_call *call, struct gl_host_function *add) {
  callback *kept = keep(call, add->stream, (callback){add->function, NULL, add->data});
  if (kept)
    *add = (struct gl_host_function){add->stream, as_host_function, kept};
  return call_or_free(call, kept);
}

int gl_on_add_callback(const gl_call *call, struct gl_add_callback *add) {
  callback *kept = keep(call, add->stream, (callback){NULL, add->function, add->data});
  if (kept)
    *add = (struct gl_add_callback){add->stream, with_status, kept};
  return call_or_free(call, kept);
}
