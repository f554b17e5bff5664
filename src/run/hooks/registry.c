#include "run/hooks/registry.h"

#include "base/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_registry all;
atomic_uint_least64_t gl_handle_changes;

gl_registry *gl_registry_lock(void) {
  gl_lock(&lock);
  return &all;
}

void gl_registry_unlock(void) {
  gl_unlock(&lock);
}

static void remove_code(gl_code *gone) {
  const void *own_handle = *(const void *const *)gl_map_key(gone);
  GL_EACH (handle, &gone->handles) {
    gl_handle *facts = gl_map_find(&all.handles, GL_KEY(*handle));
    if (facts && facts->code == own_handle)
      gl_map_remove(&all.handles, facts);
  }
  gl_handle_changes++;
  gl_vector_free(&gone->handles);
  gl_map_remove(&all.code, gone);
}

bool gl_register_code(const void *handle, CUcontext context, struct gl_library *library,
                      bool asserts) {
  GL_WITH_REGISTRY;
  gl_code *code = gl_map_find(&all.code, GL_KEY(handle));
  if (code)
    remove_code(code);
  if ((code = gl_map_put(&all.code, GL_KEY(handle), sizeof *code)))
    *code = (gl_code){.library = library, .context = context, .asserts = asserts};
  return code;
}

struct gl_library *gl_library_behind(const void *code) {
  GL_WITH_REGISTRY;
  const gl_code *found = gl_map_find(&all.code, GL_KEY(code));
  return found ? found->library : NULL;
}

void gl_register_handle(const void *handle, gl_handle facts) {
  GL_WITH_REGISTRY;
  gl_handle *kept = gl_map_put(&all.handles, GL_KEY(handle), sizeof *kept);
  gl_code *code = gl_map_find(&all.code, GL_KEY(facts.code));
  facts.may_assert = code && code->asserts;
  const bool is_listed = kept && kept->code == facts.code && kept->library == facts.library;
  gl_handle_changes += !is_listed || kept->kernel != facts.kernel;
  /* It must not outlive its library. */
  if (kept && code && !is_listed && !gl_push(&code->handles, handle))
    gl_map_remove(&all.handles, kept);
  else if (kept)
    *kept = facts;
}

gl_handle gl_handle_facts(const void *handle) {
  GL_WITH_REGISTRY;
  const gl_handle *found = gl_map_find(&all.handles, GL_KEY(handle));
  return found ? *found : (gl_handle){0};
}

static void remove_bindings(const void *code_or_context) {
  size_t kept = 0;
  GL_EACH (one, &all.bindings)
    if (one->code != code_or_context && one->context.handle != code_or_context)
      all.bindings.at[kept++] = *one;
  all.bindings.count = kept;
}

void gl_forget_code(const void *handle) {
  GL_WITH_REGISTRY;
  gl_code *gone = gl_map_find(&all.code, GL_KEY(handle));
  if (gone)
    remove_code(gone);
  remove_bindings(handle);
}

void gl_forget_context(CUcontext handle, unsigned long long id) {
  GL_WITH_REGISTRY;
  gl_context *gone = gl_map_find(&all.contexts, GL_KEY(id));
  if (gone)
    gl_map_remove(&all.contexts, gone);
  GL_EACH_VALUE (gl_code, code, &all.code)
    if (code->context == handle)
      remove_code(code);
  remove_bindings(handle);
}
