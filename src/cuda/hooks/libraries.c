#include "cuda/hooks/libraries.h"

#include "base/thread.h"
#include "cuda/driver.h"

#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct copy {
  struct copy *next;
  CUcontext context;
  CUlibrary handle;
  gl_buffer image; /* the driver may read it for as long as it is loaded */
  size_t settings_made;
} copy;

enum { MOST_OPTIONS = 16 };

typedef struct library {
  struct library *next;
  CUlibrary handle;
  uint64_t writer; /* that the handle's code calls, or 0 for the built-in */
  bool prints;
  gl_buffer original, patched;
  unsigned option_count;
  CUlibraryOption options[MOST_OPTIONS];
  void *option_values[MOST_OPTIONS];
  copy *copies;
  struct kernel *kernels;
  gl_buffer settings; /* of gl_call */
} library;

typedef struct kernel {
  CUkernel handle;
  struct kernel *next;
  library *owner;
  char name[];
} kernel;

/* As in contexts.c, it is held across no CUDA call. A program uses no library as it unloads it, and
 * no context as it destroys it, so what a thread has found stays. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static library *_Atomic libraries;
static void *kernels; /* a tree */

static int by_handle(const void *a, const void *b) {
  const uintptr_t first = (uintptr_t)((const kernel *)a)->handle;
  const uintptr_t second = (uintptr_t)((const kernel *)b)->handle;
  return (first > second) - (first < second);
}

static const kernel *kernel_for(void *handle) {
  if (!libraries)
    return NULL;
  gl_lock(&lock);
  kernel *const *node = tfind(&(kernel){.handle = handle}, &kernels, by_handle);
  const kernel *found = node ? *node : NULL;
  gl_unlock(&lock);
  return found;
}

static library *library_for(const void *handle) {
  gl_lock(&lock);
  library *at = libraries;
  while (at && at->handle != handle)
    at = at->next;
  gl_unlock(&lock);
  return at;
}

/* ---- Copies ---- */

static copy *known_copy(const library *of, CUcontext context) {
  copy *at = of->copies;
  while (at && at->context != context)
    at = at->next;
  return at;
}

static void free_copy(const library *of, copy *gone) {
  if (gone->handle && gone->handle != of->handle) {
    gl_forget_bindings(gone->handle);
    gl_cu.LibraryUnload(gone->handle);
  }
  gl_buffer_free(&gone->image);
  free(gone);
}

static int load_as(library *of, const gl_buffer *image, CUlibrary *handle) {
  return (int)gl_cu.LibraryLoadData(handle, image->data, NULL, NULL, 0, of->options,
                                    of->option_values, of->option_count);
}

static int load_copy(library *of, const gl_findings *found, const gl_context *context, copy *made) {
  made->handle = of->handle;
  if (!of->prints || of->writer == context->writer)
    return 0;
  made->image = gl_take_over_image(gl_bytes_of(&of->original), found, context, (gl_jit_options){0});
  if (made->image.size && !load_as(of, &made->image, &made->handle))
    return 0;
  if (made->image.size)
    gl_leave_alone("the driver refused the changed image");
  made->handle = of->writer ? NULL : of->handle;
  return of->writer ? load_as(of, &of->original, &made->handle) : 0;
}

static int copy_for(library *of, const gl_context *context, copy **out) {
  gl_lock(&lock);
  *out = known_copy(of, context->handle);
  gl_unlock(&lock);
  if (*out)
    return 0;
  copy *made = calloc(1, sizeof *made);
  if (!made)
    return CUDA_ERROR_OUT_OF_MEMORY;
  made->context = context->handle;
  gl_findings found = gl_examine(gl_bytes_of(&of->original), context->architecture);
  const int error = load_copy(of, &found, context, made);
  if (!error)
    gl_add_bindings(context, NULL, made->handle, &found.bindings);
  gl_findings_free(&found);
  gl_lock(&lock);
  if (!(*out = known_copy(of, context->handle)) && !error) {
    made->next = of->copies;
    *out = of->copies = made;
  }
  gl_unlock(&lock);
  if (*out != made) {
    gl_pause_binding();
    free_copy(of, made);
    gl_resume_binding();
  }
  return *out ? 0 : error;
}

static int twin_of(const kernel *original, const copy *in, void **twin) {
  return (int)gl_cu.LibraryGetKernel((CUkernel *)twin, in->handle, original->name);
}

static void repeat_settings(const library *of, copy *in) {
  gl_lock(&lock);
  for (size_t i = in->settings_made; i < of->settings.size / sizeof(gl_call); i++) {
    gl_call setting = ((const gl_call *)of->settings.data)[i];
    gl_unlock(&lock);
    void **word = &setting.words[setting.hook->at];
    if (!twin_of(kernel_for(*word), in, word))
      gl_call_driver(&setting);
    gl_lock(&lock);
    in->settings_made = i + 1;
  }
  gl_unlock(&lock);
}

int gl_turn_library(void **handle) {
  library *of = libraries ? library_for(*handle) : NULL;
  gl_context context;
  copy *found = NULL;
  const int error = of && gl_context_of(NULL, &context) ? copy_for(of, &context, &found) : 0;
  if (found && found->handle != of->handle) {
    repeat_settings(of, found);
    *handle = found->handle;
  }
  return error;
}

int gl_turn_kernel(void **handle, CUstream stream, CUcontext wanted) {
  const kernel *original = kernel_for(*handle);
  if (!original)
    return 0;
  gl_context context;
  const gl_visit visit = wanted ? gl_enter(wanted) : (gl_visit){0};
  const bool has_context = gl_context_of(stream, &context);
  if (wanted)
    gl_leave(visit);
  copy *found = NULL;
  const int error = has_context ? copy_for(original->owner, &context, &found) : 0;
  if (!found || found->handle == original->owner->handle)
    return error;
  repeat_settings(original->owner, found);
  return twin_of(original, found, handle);
}

/* ---- What the program does ---- */

static void free_library(library *gone) {
  gl_buffer_free(&gone->original);
  gl_buffer_free(&gone->patched);
  gl_buffer_free(&gone->settings);
  free(gone);
}

/* NULL if it holds nothing for gpulog on any GPU, or memory ran out. */
static library *examine(gl_bytes image, unsigned option_count) {
  bool prints = false;
  bool logs = false;
  for (int i = 0; i < gl_device_count(); i++) {
    if (i && gl_architecture_of(i) == gl_architecture_of(i - 1))
      continue;
    gl_findings found = gl_examine(image, gl_architecture_of(i));
    /* Each copy would have its own. */
    if (found.prints && found.has_managed_variables)
      gl_leave_alone("it has __managed__ variables");
    prints |= found.prints && !found.has_managed_variables;
    logs |= found.bindings.size > 0;
    gl_findings_free(&found);
  }
  if (!prints && !logs)
    return NULL;
  library *made = option_count <= MOST_OPTIONS ? calloc(1, sizeof *made) : NULL;
  if (made) {
    made->prints = prints;
    gl_buffer_append(&made->original, image.data, image.size);
  }
  if (made && !made->original.failed)
    return made;
  gl_leave_alone("the host is out of memory");
  free(made);
  return NULL;
}

/* Returns whether the program's handle now has code that calls this context's writer. */
static bool load_patched(library *made, const gl_call *call) {
  void *const *words = call->words;
  const gl_jit_options options = {(unsigned)(uintptr_t)words[4], words[2], words[3]};
  gl_context context;
  if (!made->prints || !gl_context_of(NULL, &context))
    return false;
  gl_findings found = gl_examine(gl_bytes_of(&made->original), context.architecture);
  made->patched = gl_take_over_image(gl_bytes_of(&made->original), &found, &context, options);
  gl_findings_free(&found);
  if (made->patched.size && !load_as(made, &made->patched, words[0]))
    made->writer = context.writer;
  return made->writer;
}

int gl_library_load(gl_call *call, gl_bytes image) {
  const unsigned option_count = (unsigned)(uintptr_t)call->words[7];
  library *made = examine(image, option_count);
  if (!made)
    return gl_call_driver(call);
  for (; made->option_count < option_count; made->option_count++) {
    made->options[made->option_count] = ((CUlibraryOption *)call->words[5])[made->option_count];
    made->option_values[made->option_count] = ((void **)call->words[6])[made->option_count];
  }
  const int error = load_patched(made, call) ? 0 : gl_call_driver(call);
  if (error) {
    free_library(made);
    return error;
  }
  made->handle = *(CUlibrary *)call->words[0];
  gl_lock(&lock);
  made->next = libraries;
  libraries = made;
  gl_unlock(&lock);
  return 0;
}

void gl_library_gave(CUlibrary handle, CUkernel given, const char *name) {
  library *of = libraries && !kernel_for(given) ? library_for(handle) : NULL;
  if (!of)
    return;
  kernel *made = malloc(sizeof *made + strlen(name) + 1);
  if (!made)
    return;
  *made = (kernel){.handle = given, .owner = of};
  stpcpy(made->name, name);
  gl_lock(&lock);
  kernel *const *node = tsearch(made, &kernels, by_handle);
  if (node && *node == made) {
    made->next = of->kernels;
    of->kernels = made;
  } else {
    free(made);
  }
  gl_unlock(&lock);
}

void gl_library_keep_setting(const gl_call *call) {
  const kernel *set = kernel_for(call->words[call->hook->at]);
  if (!set)
    return;
  gl_lock(&lock);
  gl_buffer_append(&set->owner->settings, call, sizeof *call);
  gl_unlock(&lock);
}

static void forget_library(library *gone) {
  gl_lock(&lock);
  library *before = libraries;
  while (before != gone && before->next != gone)
    before = before->next;
  if (before == gone)
    libraries = gone->next;
  else
    before->next = gone->next;
  for (kernel *at = gone->kernels, *next; at; at = next) {
    next = at->next;
    tdelete(at, &kernels, by_handle);
    free(at);
  }
  gl_unlock(&lock);
  for (copy *at = gone->copies, *next; at; at = next) {
    next = at->next;
    free_copy(gone, at);
  }
}

void gl_forget_copies(CUcontext gone) {
  gl_lock(&lock);
  for (library *of = libraries; of; of = of->next) {
    copy **link = &of->copies;
    while (*link && (*link)->context != gone)
      link = &(*link)->next;
    copy *found = *link;
    if (found) {
      *link = found->next;
      gl_unlock(&lock);
      free_copy(of, found);
      gl_lock(&lock);
    }
  }
  gl_unlock(&lock);
}

int gl_library_unload(const gl_call *call) {
  library *gone = library_for(call->words[0]);
  if (gone)
    forget_library(gone);
  const int error = gl_call_driver(call);
  if (gone)
    free_library(gone);
  return error;
}
