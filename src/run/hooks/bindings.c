#include "run/hooks/bindings.h"

#include "cuda/driver.h"
#include "report/report.h"
#include "run/hooks/session.h"

#include <gpulog/detail/layout.h>

static pthread_rwlock_t pause_lock = PTHREAD_RWLOCK_INITIALIZER;
static atomic_bool has_bindings, has_writers;
static atomic_uint_least64_t
    all_bound_to; /* a session's number; it changes under the registry's lock */

void gl_add_binding(const gl_context *context, CUmodule module, CUlibrary library, const char *name,
                    bool is_writers) {
  gl_code_binding added = {module ? (void *)module : library, *context, .is_writers = is_writers};
  size_t size = 0;
  if (gl_find_variable(context->handle, module, library, name, &added.address, &size) ||
      size != sizeof(gl_binding))
    return;
  GL_WITH_REGISTRY;
  (void)gl_push(&registry->bindings, added);
  has_bindings = true;
  has_writers |= is_writers;
  all_bound_to = 0;
}

void gl_add_bindings(const gl_context *context, CUmodule module, CUlibrary library,
                     const gl_buffer *names) {
  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1)
    gl_add_binding(context, module, library, names->data + at, false);
}

static void warn_of_silence(void) {
  static atomic_bool told;
  if (!atomic_exchange(&told, true))
    gl_warn(
        "printf prints nothing for now: it was taken over, and its ring cannot be set up again");
}

uint64_t gl_bind_pending(void) {
  if (!has_bindings || gl_is_nested())
    return 0;
  const uint64_t session = gl_hooked_session();
  if (!session && has_writers)
    warn_of_silence();
  if (!session || session == all_bound_to)
    return session;
  pthread_rwlock_rdlock(&pause_lock);
  gl_registry *registry = gl_registry_lock();
  for (size_t i = 0; i < registry->bindings.count; i++) {
    const gl_code_binding one = registry->bindings.at[i];
    if (one.session == session)
      continue;
    gl_registry_unlock();
    /* Code that calls the writer has no other way to print, whichever devices a session wants. */
    if (!gl_hooked_bind(one.context.ordinal, one.context.handle, one.address, !one.session,
                        one.is_writers) &&
        one.is_writers)
      warn_of_silence();
    gl_registry_lock()->bindings.at[i].session = session;
  }
  all_bound_to = session;
  gl_registry_unlock();
  pthread_rwlock_unlock(&pause_lock);
  return session;
}

/* Within gpulog this thread may be the one that binds, or hold what that one waits for. */
void gl_pause_binding(void) {
  if (!gl_is_nested())
    pthread_rwlock_wrlock(&pause_lock);
}

void gl_resume_binding(void) {
  if (!gl_is_nested())
    pthread_rwlock_unlock(&pause_lock);
}
