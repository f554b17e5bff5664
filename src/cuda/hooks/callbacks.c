#include "cuda/hooks/callbacks.h"

#include "cuda/capture.h"
#include "runtime/hooked.h"

#include <stdlib.h>

typedef union function {
  void *word;
  CUhostFn plain;
  CUstreamCallback with_status;
} function;

typedef struct callback {
  function call;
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
  own.call.plain(own.data);
}

static void with_status(CUstream stream, CUresult status, void *kept) {
  const callback own = take(kept);
  own.call.with_status(stream, status, own.data);
}

/* One in a graph runs many times, and the program can ask for its parameters, so that stays as it
 * is. */
int gl_add_callback(gl_call *call, CUstream stream) {
  const bool wraps = call->words[1] && gl_driver_loaded() &&
                     (stream == CU_STREAM_LEGACY || !gl_stream_is_capturing(stream));
  callback *kept = wraps ? malloc(sizeof *kept) : NULL;
  if (kept) {
    *kept = (callback){{call->words[1]}, call->words[2]};
    call->words[1] = call->hook->at ? (function){.with_status = with_status}.word
                                    : (function){.plain = as_host_function}.word;
    call->words[2] = kept;
  }
  const int error = gl_call_driver(call);
  if (error)
    free(kept);
  return error;
}
