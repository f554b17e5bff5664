#include "cuda/hooks/contexts.h"

#include "cuda/device.h"
#include "cuda/driver.h"
#include "cuda/explain.h"
#include "cuda/hooks/stack.h"
#include "report/report.h"
#include "run/image/image.h"
#include "runtime/hooked.h"

#include <gpulog/detail/layout.h>

__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        "gl_writer_image: .incbin \"" GL_WRITER_IMAGE "\"\n"
        ".popsection");
extern const char gl_writer_image[] __attribute__((visibility("hidden")));

typedef struct known_context {
  unsigned long long id;
  gl_context context;
} known_context;

typedef struct binding {
  const void *code;
  gl_context context;
  CUdeviceptr address;
  uint64_t session; /* to which it was last bound */
} binding;

/* Held across no CUDA call: a load may wait for a kernel that waits for another thread's launch.
 * So two threads may do the same work, and all of it bears repeating. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_buffer contexts, bindings;
static atomic_bool has_bindings, has_writers;
static atomic_uint_least64_t all_bound_to;

static pthread_rwlock_t binding_lock = PTHREAD_RWLOCK_INITIALIZER;
static CUlibrary writer;
static int writer_error;

int gl_architecture_of(int ordinal) {
  return gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

static void load_writer(void) {
  static gl_buffer image; /* the driver reads it again for each context */
  writer_error = gl_image_without_yields(gl_image_at(gl_writer_image, GL_MAX_IMAGE), &image)
                     ? (int)gl_cu.LibraryLoadData(&writer, image.data, NULL, NULL, 0, NULL, NULL, 0)
                     : CUDA_ERROR_OUT_OF_MEMORY;
}

/* The context must be current. */
static int find_writer(gl_context *context) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_writer);
  CUdeviceptr variable = 0;
  int error = writer_error
                  ? writer_error
                  : (int)gl_cu.LibraryGetGlobal(&variable, NULL, writer, "gpulog_vprintf_address");
  if (error)
    return error;
  /* A green context shares its code and variables with the primary one, which this names. */
  CUcontext owner = NULL;
  gl_allocation_at(context->handle, variable, &owner);
  context->handle = owner ? owner : context->handle;
  gl_device device;
  if (!(error = gl_device_open(&device, context->ordinal, context->handle)))
    error = gl_device_read(&device, &context->writer, variable, sizeof context->writer);
  gl_device_close(&device);
  return error;
}

/* The writer cannot hand a call on to the built-in printf: the driver gives each module its own,
 * with a stack that only that module's kernels have set aside. So the choice is made here, before
 * any code is changed, and a context gets the writer only once its device has a ring. */
static gl_context set_up(CUcontext handle) {
  gl_visit visit = gl_enter(handle);
  const int ordinal = gl_current_device();
  gl_context context = {handle, ordinal, gl_architecture_of(ordinal), 0};
  int error = find_writer(&context);
  gl_leave(visit);
  const bool has_ring = !error && gl_hooked_give_ring(ordinal, context.handle);
  if (has_ring) {
    visit = gl_enter(context.handle);
    error = gl_stack_make_room();
    gl_leave(visit);
  }
  context.writer = has_ring && !error ? context.writer : 0;
  if (error) {
    gl_buffer text = {0};
    gl_buffer_printf(&text, "printf stays the built-in one on ");
    gl_name_device(&text, ordinal);
    gl_buffer_printf(&text, ", since gpulog's writer cannot be loaded there: ");
    gl_name_error(&text, error);
    gl_warn_of(&text);
  } else if (has_ring) {
    gl_add_bindings(&context, NULL, writer,
                    &(gl_buffer){.data = GL_BINDING_NAME, .size = sizeof GL_BINDING_NAME});
    gl_hooked_load_notes(ordinal, context.handle);
  }
  return context;
}

bool gl_context_of(CUstream stream, gl_context *context) {
  CUcontext handle = NULL;
  known_context wanted = {0};
  if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
    handle = gl_current_context();
  else
    gl_cu.StreamGetCtx(stream, &handle);
  if (!handle || gl_cu.CtxGetId(handle, &wanted.id))
    return false;
  gl_lock(&lock);
  const known_context *all = (const known_context *)contexts.data;
  for (size_t i = 0; i < contexts.size / sizeof *all; i++)
    wanted = all[i].id == wanted.id ? all[i] : wanted;
  gl_unlock(&lock);
  if (!wanted.context.handle) {
    wanted.context = set_up(handle);
    gl_lock(&lock);
    gl_buffer_append(&contexts, &wanted, sizeof wanted);
    gl_unlock(&lock);
  }
  *context = wanted.context;
  return true;
}

void gl_add_bindings(const gl_context *context, CUmodule module, CUlibrary library,
                     const gl_buffer *names) {
  for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1) {
    binding added = {module ? (void *)module : library, *context, 0, 0};
    size_t size = 0;
    gl_visit visit = gl_enter(context->handle);
    CUresult error = module
                         ? gl_cu.ModuleGetGlobal(&added.address, &size, module, names->data + at)
                         : gl_cu.LibraryGetGlobal(&added.address, &size, library, names->data + at);
    gl_leave(visit);
    if (error || size != sizeof(gl_binding))
      continue;
    gl_lock(&lock);
    gl_buffer_append(&bindings, &added, sizeof added);
    has_bindings = true;
    has_writers |= added.code == writer;
    all_bound_to = 0;
    gl_unlock(&lock);
  }
}

static void warn_of_silence(void) {
  static atomic_bool told;
  if (!atomic_exchange(&told, true))
    gl_warn(
        "printf prints nothing for now: it was taken over, and its ring cannot be set up again");
}

void gl_bind_pending(void) {
  if (!has_bindings || gl_is_nested())
    return;
  const uint64_t session = gl_hooked_session();
  if (!session && has_writers)
    warn_of_silence();
  if (!session || session == all_bound_to)
    return;
  pthread_rwlock_rdlock(&binding_lock);
  gl_lock(&lock);
  for (size_t i = 0; i < bindings.size / sizeof(binding); i++) {
    const binding one = ((binding *)bindings.data)[i];
    if (one.session == session)
      continue;
    gl_unlock(&lock);
    /* Code that calls the writer has no other way to print, whichever devices a session wants. */
    const bool is_writer = one.code == writer;
    if (!gl_hooked_bind(one.context.ordinal, one.context.handle, one.address, !one.session,
                        is_writer) &&
        is_writer)
      warn_of_silence();
    gl_lock(&lock);
    ((binding *)bindings.data)[i].session = session;
  }
  all_bound_to = session;
  gl_unlock(&lock);
  pthread_rwlock_unlock(&binding_lock);
}

/* Within gpulog this thread may be the one that binds, or hold what that one waits for. */
void gl_pause_binding(void) {
  if (!gl_is_nested())
    pthread_rwlock_wrlock(&binding_lock);
}

void gl_resume_binding(void) {
  if (!gl_is_nested())
    pthread_rwlock_unlock(&binding_lock);
}

void gl_forget_bindings(const void *gone) {
  gl_lock(&lock);
  binding *all = (binding *)bindings.data;
  size_t kept = 0;
  for (size_t i = 0; i < bindings.size / sizeof *all; i++)
    if (all[i].code != gone && all[i].context.handle != gone)
      all[kept++] = all[i];
  bindings.size = kept * sizeof *all;
  gl_unlock(&lock);
}
