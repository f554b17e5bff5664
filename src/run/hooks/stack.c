#include "run/hooks/stack.h"

#include "cuda/driver.h"
#include "run/hooks/call.h"
#include "run/hooks/registry.h"
#include "run/image/cubin.h"

/* Never below the usual stack, so that only a kernel that needs more has to be patched. */
static size_t with_room(size_t seen) {
  return GL_MAX(seen, GL_USUAL_STACK) + GL_WRITERS_STACK;
}

static bool current_id(unsigned long long *id) {
  return gl_driver_loaded() && gl_current_context() && !gl_cu.CtxGetId(gl_current_context(), id);
}

/* The registry's entry for the current context, or zeros. */
static gl_known_context current(void) {
  unsigned long long id = 0;
  if (!current_id(&id))
    return (gl_known_context){0};
  const gl_known_context *found = gl_map_find(&gl_registry_lock()->contexts, GL_KEY(id));
  const gl_known_context known = found ? *found : (gl_known_context){0};
  gl_registry_unlock();
  return known;
}

static bool keep_limit(size_t seen) {
  unsigned long long id = 0;
  if (!current_id(&id))
    return false;
  gl_known_context *known = gl_map_put(&gl_registry_lock()->contexts, GL_KEY(id), sizeof *known);
  if (known)
    *known = (gl_known_context){known->context, true, seen};
  gl_registry_unlock();
  return known;
}

int gl_stack_make_room(void) {
  size_t seen = 0;
  if (current().has_stack_for_writer)
    return 0;
  int error = (int)gl_cu.CtxGetLimit(&seen, CU_LIMIT_STACK_SIZE);
  if (error || (error = (int)gl_cu.CtxSetLimit(CU_LIMIT_STACK_SIZE, with_room(seen))))
    return error;
  return keep_limit(seen) ? 0 : CUDA_ERROR_OUT_OF_MEMORY;
}

int gl_on_set_limit(const gl_call *call, struct gl_set_limit *set) {
  if (set->limit != CU_LIMIT_STACK_SIZE || set->value > INT32_MAX ||
      !current().has_stack_for_writer)
    return gl_call_driver(call);
  /* The driver rounds it up likewise. */
  const size_t wanted = (set->value + 15) / 16 * 16;
  set->value = with_room(wanted);
  const int error = gl_call_driver(call);
  if (!error)
    keep_limit(wanted);
  return error;
}

/* The driver raises the limit by itself for a kernel that needs more. */
int gl_on_get_limit(const gl_call *call, const struct gl_get_limit *get) {
  const int error = gl_call_driver(call);
  const gl_known_context known =
      !error && get->limit == CU_LIMIT_STACK_SIZE ? current() : (gl_known_context){0};
  if (known.has_stack_for_writer)
    *get->value = *get->value == with_room(known.stack_limit) ? known.stack_limit
                                                              : *get->value - GL_WRITERS_STACK;
  return error;
}
