#include "run/hooks/registry.h"

#include "base/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_registry registry;
atomic_uint_least64_t gl_handle_changes;

gl_registry *gl_registry_lock(void) {
  gl_lock(&lock);
  return &registry;
}

void gl_registry_unlock(void) {
  gl_unlock(&lock);
}

static void remove_code(gl_code *gone) {
  const void *own_handle = *(const void *const *)gl_map_key(gone);
  GL_EACH (handle, &gone->handles) {
    gl_handle *facts = gl_map_find(&registry.handles, GL_KEY(*handle));
    if (facts && facts->code == own_handle)
      gl_map_remove(&registry.handles, facts);
  }
  gl_handle_changes++;
  gl_vector_free(&gone->handles);
  gl_map_remove(&registry.code, gone);
}

bool gl_register_code(const void *handle, CUcontext context, struct gl_library *library,
                      bool asserts) {
  gl_lock(&lock);
  gl_code *code = gl_map_find(&registry.code, GL_KEY(handle));
  if (code)
    remove_code(code);
  if ((code = gl_map_put(&registry.code, GL_KEY(handle), sizeof *code)))
    *code = (gl_code){.library = library, .context = context, .asserts = asserts};
  gl_unlock(&lock);
  return code;
}

struct gl_library *gl_library_behind(const void *code) {
  gl_lock(&lock);
  const gl_code *found = gl_map_find(&registry.code, GL_KEY(code));
  struct gl_library *library = found ? found->library : NULL;
  gl_unlock(&lock);
  return library;
}

void gl_register_handle(const void *handle, gl_handle facts) {
  gl_lock(&lock);
  gl_handle *kept = gl_map_put(&registry.handles, GL_KEY(handle), sizeof *kept);
  gl_code *code = gl_map_find(&registry.code, GL_KEY(facts.code));
  facts.may_assert = code && code->asserts;
  const bool is_listed = kept && kept->code == facts.code && kept->library == facts.library;
  gl_handle_changes += !is_listed || kept->kernel != facts.kernel;
  /* It must not outlive its library. */
  if (kept && code && !is_listed && !gl_push(&code->handles, handle))
    gl_map_remove(&registry.handles, kept);
  else if (kept)
    *kept = facts;
  gl_unlock(&lock);
}

gl_handle gl_handle_facts(const void *handle) {
  gl_lock(&lock);
  const gl_handle *found = gl_map_find(&registry.handles, GL_KEY(handle));
  const gl_handle facts = found ? *found : (gl_handle){0};
  gl_unlock(&lock);
  return facts;
}

static void remove_bindings(const void *code_or_context) {
  size_t kept = 0;
  GL_EACH (one, &registry.bindings)
    if (one->code != code_or_context && one->context.handle != code_or_context)
      registry.bindings.at[kept++] = *one;
  registry.bindings.count = kept;
}

void gl_forget_code(const void *handle) {
  gl_lock(&lock);
  gl_code *gone = gl_map_find(&registry.code, GL_KEY(handle));
  if (gone)
    remove_code(gone);
  remove_bindings(handle);
  gl_unlock(&lock);
}

void gl_forget_context(CUcontext handle, unsigned long long id) {
  gl_lock(&lock);
  gl_known_context *gone = gl_map_find(&registry.contexts, GL_KEY(id));
  if (gone)
    gl_map_remove(&registry.contexts, gone);
  GL_EACH_VALUE (gl_code, code, &registry.code)
    if (code->context == handle)
      remove_code(code);
  remove_bindings(handle);
  gl_unlock(&lock);
}
