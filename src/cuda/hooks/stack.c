#include "cuda/hooks/stack.h"

#include "base/thread.h"
#include "cuda/driver.h"
#include "run/image/cubin.h"

typedef struct limit {
  unsigned long long context_id;
  size_t seen; /* by the program */
} limit;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_buffer limits;

/* Never below the usual stack, so that only a kernel that needs more has to be patched. */
static size_t with_room(size_t seen) {
  return GL_MAX(seen, GL_USUAL_STACK) + GL_WRITERS_STACK;
}

/* Whether the current context has made room. `*seen` then gets the limit that the program sees, or
 * `replaces` it. */
static bool look_up(size_t *seen, bool replaces) {
  unsigned long long id = 0;
  bool found = false;
  if (!gl_driver_loaded() || !gl_current_context() || gl_cu.CtxGetId(gl_current_context(), &id))
    return false;
  gl_lock(&lock);
  for (limit *at = (limit *)limits.data; (char *)at < limits.data + limits.size; at++) {
    if (at->context_id != id)
      continue;
    *seen = at->seen = replaces ? *seen : at->seen;
    found = true;
  }
  gl_unlock(&lock);
  return found;
}

int gl_stack_make_room(void) {
  limit made = {0};
  if (look_up(&made.seen, false))
    return 0;
  CUresult error = gl_cu.CtxGetId(gl_current_context(), &made.context_id);
  if (error || (error = gl_cu.CtxGetLimit(&made.seen, CU_LIMIT_STACK_SIZE)) ||
      (error = gl_cu.CtxSetLimit(CU_LIMIT_STACK_SIZE, with_room(made.seen))))
    return (int)error;
  gl_lock(&lock);
  gl_buffer_append(&limits, &made, sizeof made);
  error = limits.failed ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
  gl_unlock(&lock);
  return (int)error;
}

int gl_stack_set_limit(const gl_call *call) {
  /* The driver rounds it up likewise. */
  size_t wanted = ((size_t)call->words[1] + 15) / 16 * 16;
  if ((CUlimit)(uintptr_t)call->words[0] != CU_LIMIT_STACK_SIZE ||
      (size_t)call->words[1] > INT32_MAX || !look_up(&(size_t){0}, false))
    return gl_call_driver(call);
  const int error = (int)gl_cu.CtxSetLimit(CU_LIMIT_STACK_SIZE, with_room(wanted));
  if (!error)
    look_up(&wanted, true);
  return error;
}

/* The driver raises the limit by itself for a kernel that needs more. */
int gl_stack_get_limit(const gl_call *call) {
  size_t *value = call->words[0];
  size_t seen = 0;
  const int error = gl_call_driver(call);
  if (!error && (CUlimit)(uintptr_t)call->words[1] == CU_LIMIT_STACK_SIZE && look_up(&seen, false))
    *value = *value == with_room(seen) ? seen : *value - GL_WRITERS_STACK;
  return error;
}
