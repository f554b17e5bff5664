#include "run/hooks/contexts.h"

#include "cuda/device.h"
#include "cuda/driver.h"
#include "cuda/explain.h"
#include "report/report.h"
#include "run/hooks/bindings.h"
#include "run/hooks/call.h"
#include "run/hooks/session.h"
#include "run/image/image.h"

#include <gpulog/detail/layout.h>

GL_EMBED(gl_writer_image, GL_WRITER_IMAGE);

static CUlibrary writer;
static int writer_error;

static void load_writer(void) {
  static gl_buffer image; /* the driver reads it again for each context */
  writer_error = gl_image_prepare_writer(gl_image_at(gl_writer_image, GL_MAX_IMAGE), &image)
                     ? (int)gl_cu.LibraryLoadData(&writer, image.data, NULL, NULL, 0, NULL, NULL, 0)
                     : CUDA_ERROR_OUT_OF_MEMORY;
}

static int find_writer(gl_context *context) {
  GL_VISIT(context->handle);
  context->ordinal = gl_current_device();
  context->architecture = gl_architecture_of(context->ordinal);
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

/* The built-in printf has a stack of its own, but the writer runs on its caller's. A kernel that
 * recurses or calls alloca may have used all of that, and its image does not say so. So a context
 * that has the writer keeps its limit on the stack above the one that the program sees. It is never
 * below the usual stack, so that only a kernel that needs more has to be patched. */
static size_t with_room(size_t seen) {
  return GL_MAX(seen, GL_USUAL_STACK) + GL_WRITERS_STACK;
}

/* The registry's entry for the stream's context, or zeros. */
static gl_context known_context(CUstream stream) {
  unsigned long long id = 0;
  if (!gl_context_and_id_of(stream, &id))
    return (gl_context){0};
  GL_WITH_REGISTRY;
  const gl_context *found = gl_map_find(&registry->contexts, GL_KEY(id));
  return found ? *found : (gl_context){0};
}

static bool keep_limit(size_t seen) {
  unsigned long long id = 0;
  if (!gl_context_and_id_of(NULL, &id))
    return false;
  GL_WITH_REGISTRY;
  gl_context *known = gl_map_put(&registry->contexts, GL_KEY(id), sizeof *known);
  if (known) {
    known->has_stack_for_writer = true;
    known->stack_limit = seen;
  }
  return known;
}

static int make_room_on_stack(CUcontext handle) {
  GL_VISIT(handle);
  size_t seen = 0;
  if (known_context(NULL).has_stack_for_writer)
    return 0;
  int error = (int)gl_cu.CtxGetLimit(&seen, CU_LIMIT_STACK_SIZE);
  if (error || (error = (int)gl_cu.CtxSetLimit(CU_LIMIT_STACK_SIZE, with_room(seen))))
    return error;
  return keep_limit(seen) ? 0 : CUDA_ERROR_OUT_OF_MEMORY;
}

int gl_on_set_limit(const gl_call *call, struct gl_set_limit *set) {
  if (set->limit != CU_LIMIT_STACK_SIZE || set->value > INT32_MAX || !gl_driver_loaded() ||
      !known_context(NULL).has_stack_for_writer)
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
int gl_on_get_limit(const gl_call *call, struct gl_get_limit *get) {
  const int error = gl_call_driver(call);
  const gl_context known = !error && get->limit == CU_LIMIT_STACK_SIZE && gl_driver_loaded()
                               ? known_context(NULL)
                               : (gl_context){0};
  if (known.has_stack_for_writer)
    *get->value = *get->value == with_room(known.stack_limit) ? known.stack_limit
                                                              : *get->value - GL_WRITERS_STACK;
  return error;
}

/* Runs the kernel that takes notes once, to no effect, if the context is the ring's. To load a
 * kernel waits for all that run, which the program's launch must not do. */
static void load_notes(int ordinal, CUcontext context) {
  gl_note_call note = {0};
  {
    GL_WITH_SESSION;
    const gl_gpu *gpu = session ? gl_devices_gpu(session->devices, ordinal) : NULL;
    if (gpu && gl_gpu_device(gpu)->context == context)
      gl_devices_prepare_note(session->devices, ordinal, context,
                              (gl_note_wish){.channel = GL_LAUNCH_CHANNEL}, &note);
  }
  note.words.session = UINT64_MAX;
  if (note.kernel)
    gl_note_launch_on(&note, note.aside);
}

/* The writer cannot hand a call on to the built-in printf: the driver gives each module its own,
 * with a stack that only that module's kernels have set aside. So the choice is made here, before
 * any code is changed, and a context gets the writer only once its device has a ring. */
static gl_context set_up(CUcontext handle) {
  gl_context context = {.handle = handle};
  int error = find_writer(&context);
  const bool has_ring = !error && gl_hooked_give_ring(context.ordinal, context.handle);
  if (has_ring)
    error = make_room_on_stack(context.handle);
  context.writer = has_ring && !error ? context.writer : 0;
  if (error) {
    gl_buffer text = {0};
    gl_buffer_printf(&text, "printf stays the built-in one on ");
    gl_name_device(&text, context.ordinal);
    gl_buffer_printf(&text, ", since gpulog's writer cannot be loaded there: ");
    gl_name_error(&text, error);
    gl_warn_of(&text);
  } else if (has_ring) {
    gl_add_binding(&context, NULL, writer, GL_BINDING_NAME, true);
    load_notes(context.ordinal, context.handle);
  }
  return context;
}

CUcontext gl_context_and_id_of(CUstream stream, unsigned long long *id) {
  CUcontext handle = gl_stream_context(stream);
  return handle && !gl_cu.CtxGetId(handle, id) ? handle : NULL;
}

bool gl_context_of(CUstream stream, gl_context *context) {
  unsigned long long id = 0;
  CUcontext handle = gl_context_and_id_of(stream, &id);
  if (!handle)
    return false;
  if ((*context = known_context(stream)).handle)
    return true;
  *context = set_up(handle);
  GL_WITH_REGISTRY;
  gl_context *kept = gl_map_put(&registry->contexts, GL_KEY(id), sizeof *kept);
  if (kept)
    *kept = (gl_context){context->handle,  context->ordinal,    context->architecture,
                         context->writer,  context->assertfail, kept->has_stack_for_writer,
                         kept->stack_limit};
  return true;
}
