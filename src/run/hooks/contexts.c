#include "run/hooks/contexts.h"

#include "cuda/device.h"
#include "cuda/driver.h"
#include "cuda/explain.h"
#include "report/report.h"
#include "run/hooks/bindings.h"
#include "run/hooks/session.h"
#include "run/hooks/stack.h"
#include "run/image/image.h"

#include <gpulog/detail/layout.h>

__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        "gl_writer_image: .incbin \"" GL_WRITER_IMAGE "\"\n"
        ".popsection");
extern const char gl_writer_image[] __attribute__((visibility("hidden")));

static CUlibrary writer;
static int writer_error;

int gl_architecture_of(int ordinal) {
  return gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
         gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

static void load_writer(void) {
  static gl_buffer image; /* the driver reads it again for each context */
  writer_error = gl_image_prepare_writer(gl_image_at(gl_writer_image, GL_MAX_IMAGE), &image)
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
                  : (int)gl_cu.LibraryGetGlobal(&variable, NULL, writer, "gpulog_addresses");
  if (error)
    return error;
  /* A green context shares its code and variables with the primary one, which this names. */
  CUcontext owner = NULL;
  gl_allocation_at(context->handle, variable, &owner);
  context->handle = owner ? owner : context->handle;
  gl_device device;
  uint64_t addresses[GL_IMPORTS] = {0};
  if (!(error = gl_device_open(&device, context->ordinal, context->handle)))
    error = gl_device_read(&device, addresses, variable, sizeof addresses);
  gl_device_close(&device);
  context->writer = addresses[GL_VPRINTF];
  context->assertfail = addresses[GL_ASSERTFAIL];
  return error;
}

/* The writer cannot hand a call on to the built-in printf: the driver gives each module its own,
 * with a stack that only that module's kernels have set aside. So the choice is made here, before
 * any code is changed, and a context gets the writer only once its device has a ring. */
static gl_context set_up(CUcontext handle) {
  gl_visit visit = gl_enter(handle);
  const int ordinal = gl_current_device();
  gl_context context = {handle, ordinal, gl_architecture_of(ordinal), 0, 0};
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
    gl_add_writers_binding(&context, writer);
    gl_hooked_load_notes(ordinal, context.handle);
  }
  return context;
}

CUcontext gl_context_and_id_of(CUstream stream, unsigned long long *id) {
  CUcontext handle = NULL;
  if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
    handle = gl_current_context();
  else
    gl_cu.StreamGetCtx(stream, &handle);
  return handle && !gl_cu.CtxGetId(handle, id) ? handle : NULL;
}

bool gl_context_of(CUstream stream, gl_context *context) {
  unsigned long long id = 0;
  CUcontext handle = gl_context_and_id_of(stream, &id);
  if (!handle)
    return false;
  gl_known_context *known = gl_map_find(&gl_registry_lock()->contexts, GL_KEY(id));
  *context = known ? known->context : (gl_context){0};
  gl_registry_unlock();
  if (context->handle)
    return true;
  *context = set_up(handle);
  if ((known = gl_map_put(&gl_registry_lock()->contexts, GL_KEY(id), sizeof *known)))
    known->context = *context;
  gl_registry_unlock();
  return true;
}
