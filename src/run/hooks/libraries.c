#include "run/hooks/libraries.h"

#include "cuda/driver.h"
#include "run/hooks/bindings.h"

typedef struct copy {
  CUlibrary handle;
  gl_buffer image;        /* the driver may read it for as long as it is loaded */
  uint64_t settings_made; /* up to this number */
} copy;

typedef struct setting_key {
  const gl_kernel *kernel;
  CUdevice device;
  int attribute;
} setting_key;

typedef struct setting {
  int value;
  uint64_t number;
} setting;

enum { MOST_OPTIONS = 16 };

/* The registry's lock guards the last three. */
typedef struct gl_library {
  CUlibrary handle;
  uint64_t writer; /* of the context for which the handle's code is changed, or 0 */
  bool changes, asserts;
  gl_buffer original, patched;
  unsigned option_count;
  CUlibraryOption options[MOST_OPTIONS];
  void *option_values[MOST_OPTIONS];
  gl_map copies;   /* by context */
  gl_map settings; /* the latest of each */
  uint64_t last_setting;
} library;

/* ---- Copies ---- */

static void unload_copy(const library *of, copy *gone) {
  if (gone->handle && gone->handle != of->handle) {
    gl_forget_code(gone->handle);
    gl_cu.LibraryUnload(gone->handle);
  }
  gl_buffer_free(&gone->image);
}

static int load_as(library *of, const gl_buffer *image, CUlibrary *handle) {
  return (int)gl_cu.LibraryLoadData(handle, image->data, NULL, NULL, 0, of->options,
                                    of->option_values, of->option_count);
}

static int load_copy(library *of, const gl_findings *found, const gl_context *context, copy *made) {
  made->handle = of->handle;
  if (!of->changes || of->writer == context->writer)
    return 0;
  made->image = gl_take_over_image(gl_bytes_of(&of->original), found, context, (gl_jit_options){0});
  if (made->image.size && !load_as(of, &made->image, &made->handle))
    return 0;
  if (made->image.size && found->prints)
    gl_leave_alone("the driver refused the changed image");
  made->handle = of->writer ? NULL : of->handle;
  return of->writer ? load_as(of, &of->original, &made->handle) : 0;
}

static int copy_for(library *of, const gl_context *context, copy **out) {
  gl_registry_lock();
  *out = gl_map_find(&of->copies, GL_KEY(context->handle));
  gl_registry_unlock();
  if (*out)
    return 0;
  copy made = {0};
  gl_findings found = gl_examine(gl_bytes_of(&of->original), context->architecture);
  const int error = load_copy(of, &found, context, &made);
  if (!error)
    gl_add_bindings(context, NULL, made.handle, &found.bindings);
  gl_findings_free(&found);
  gl_registry_lock();
  *out = gl_map_find(&of->copies, GL_KEY(context->handle));
  const bool is_kept =
      !*out && !error && (*out = gl_map_put(&of->copies, GL_KEY(context->handle), sizeof made));
  if (is_kept)
    **out = made;
  gl_registry_unlock();
  if (!is_kept) {
    gl_pause_binding();
    unload_copy(of, &made);
    gl_resume_binding();
  }
  return *out ? 0 : error ? error : CUDA_ERROR_OUT_OF_MEMORY;
}

void gl_library_keep_setting(CUkernel kernel, CUdevice device, int attribute, int value) {
  const gl_handle facts = gl_handle_facts(kernel);
  const setting_key key = {facts.kernel, device, attribute};
  if (!facts.library)
    return;
  GL_WITH_REGISTRY;
  setting *kept = gl_map_put(&facts.library->settings, GL_KEY(key), sizeof *kept);
  if (kept)
    *kept = (setting){value, ++facts.library->last_setting};
  gl_handle_changes++;
}

static void make_setting(CUlibrary in, const setting_key *of, int value) {
  CUkernel kernel = NULL;
  if (gl_cu.LibraryGetKernel(&kernel, in, of->kernel->symbol))
    return;
  if (of->attribute == GL_CACHE_CONFIG)
    gl_cu.KernelSetCacheConfig(kernel, (CUfunc_cache)value, of->device);
  else
    gl_cu.KernelSetAttribute((CUfunction_attribute)of->attribute, value, kernel, of->device);
}

/* No setting is ever removed, so the loop can let go of the lock. */
static void repeat_settings(library *of, copy *in) {
  gl_registry_lock();
  const uint64_t done = in->settings_made;
  const uint64_t last = of->last_setting;
  for (const setting *at = NULL; done < last && (at = gl_map_next(&of->settings, at));) {
    const setting one = *at;
    gl_registry_unlock();
    if (one.number > done)
      make_setting(in->handle, gl_map_key(at), one.value);
    gl_registry_lock();
  }
  in->settings_made = GL_MAX(in->settings_made, last);
  gl_registry_unlock();
}

/* `*handle` gets the library's copy for the stream's context, and stays if that is the library
 * itself or there is no context. */
static int copy_for_stream(library *of, CUstream stream, CUlibrary *handle) {
  gl_context context;
  copy *found = NULL;
  const int error = gl_context_of(stream, &context) ? copy_for(of, &context, &found) : 0;
  if (found && found->handle != of->handle) {
    repeat_settings(of, found);
    *handle = found->handle;
  }
  return error;
}

int gl_library_for_context(CUlibrary *handle) {
  library *of = gl_library_behind(*handle);
  return of ? copy_for_stream(of, NULL, handle) : 0;
}

int gl_kernel_for_context(gl_kernel_handle *handle, gl_handle facts, CUstream stream) {
  CUlibrary in = NULL;
  const int error = facts.library ? copy_for_stream(facts.library, stream, &in) : 0;
  return in ? (int)gl_cu.LibraryGetKernel((CUkernel *)handle, in, facts.kernel->symbol) : error;
}

/* Any library that has a copy for the context, or any that has none. The registry may change
 * between two searches, so each starts again. */
static library *library_with(CUcontext context, bool has_copy) {
  GL_WITH_REGISTRY;
  GL_EACH_VALUE (gl_code, code, &registry->code)
    if (code->library && !gl_map_find(&code->library->copies, GL_KEY(context)) != has_copy)
      return code->library;
  return NULL;
}

void gl_copy_libraries(CUcontext handle) {
  GL_VISIT(handle);
  gl_context context;
  for (library *lacking; (lacking = library_with(handle, false));)
    if (!gl_context_of(NULL, &context) || context.handle != handle ||
        copy_for(lacking, &context, &(copy *){NULL}))
      break;
}

void gl_forget_copies(CUcontext gone) {
  for (library *of; (of = library_with(gone, true));) {
    gl_registry_lock();
    copy *found = gl_map_find(&of->copies, GL_KEY(gone)), taken = *found;
    gl_map_remove(&of->copies, found);
    gl_registry_unlock();
    unload_copy(of, &taken);
  }
}

/* ---- The program's own ---- */

void gl_library_free(library *gone) {
  if (!gone)
    return;
  GL_EACH_VALUE (copy, one, &gone->copies)
    unload_copy(gone, one);
  gl_map_free(&gone->copies);
  gl_map_free(&gone->settings);
  gl_buffer_free(&gone->original);
  gl_buffer_free(&gone->patched);
  free(gone);
}

/* NULL if it holds nothing for gpulog on any GPU, or memory ran out. */
static library *examine(gl_bytes image, unsigned option_count) {
  bool changes = false;
  bool logs = false;
  bool asserts = false;
  for (int i = 0; i < gl_device_count(); i++) {
    if (i && gl_architecture_of(i) == gl_architecture_of(i - 1))
      continue;
    gl_findings found = gl_examine(image, gl_architecture_of(i));
    /* Each copy would have its own. */
    if (found.prints && found.has_managed_variables)
      gl_leave_alone("it has __managed__ variables");
    changes |= gl_needs_changes(&found) && !found.has_managed_variables;
    asserts |= found.asserts;
    logs |= found.bindings.size > 0;
    gl_findings_free(&found);
  }
  gl_any_kernel_may_log |= logs && !changes;
  if (!changes && !logs)
    return NULL;
  library *made = option_count <= MOST_OPTIONS ? calloc(1, sizeof *made) : NULL;
  if (made) {
    made->changes = changes;
    made->asserts = asserts;
    gl_buffer_append(&made->original, image.data, image.size);
  }
  if (made && !made->original.failed)
    return made;
  gl_leave_alone("the host is out of memory");
  free(made);
  return NULL;
}

/* Returns whether the program's handle now has code that calls this context's writer. */
static bool load_patched(library *made, const struct gl_load_library *load) {
  const gl_jit_options options = {load->jit_count, load->jit_names, load->jit_values};
  gl_context context;
  if (!made->changes || !gl_context_of(NULL, &context))
    return false;
  gl_findings found = gl_examine(gl_bytes_of(&made->original), context.architecture);
  made->patched = gl_take_over_image(gl_bytes_of(&made->original), &found, &context, options);
  gl_findings_free(&found);
  if (made->patched.size && !load_as(made, &made->patched, load->library))
    made->writer = context.writer;
  return made->writer;
}

int gl_library_load(const gl_call *call, const struct gl_load_library *load, gl_bytes image) {
  library *made = examine(image, load->count);
  for (; made && made->option_count < load->count; made->option_count++) {
    made->options[made->option_count] = load->names[made->option_count];
    made->option_values[made->option_count] = load->values[made->option_count];
  }
  int error = made && load_patched(made, load) ? 0 : gl_call_driver(call);
  if (made && !error)
    made->handle = *load->library;
  /* Unregistered, it would call one context's writer in all. */
  if (!error && !gl_register_code(*load->library, NULL, made, made && made->asserts) && made) {
    gl_cu.LibraryUnload(made->handle);
    error = CUDA_ERROR_OUT_OF_MEMORY;
  }
  if (error)
    gl_library_free(made);
  return error; /* NOLINT(clang-analyzer-unix.Malloc): the registry has it. */
}
