#include "cuda/notes.h"

#include "cuda/driver.h"
#include "report/kernels.h"

#include <pthread.h>

_Static_assert(offsetof(gl_binding, flags) == 60 && GL_BOUND == 1 &&
                   offsetof(gl_control, totals.head) == 768 && sizeof(gl_counter) == 256 &&
                   sizeof(gl_note) == 32 && offsetof(gl_mark_channel, notes) == 32 &&
                   offsetof(gl_launch_channel, notes) == 32 &&
                   GL_COUNT(((gl_control *)0)->channels) == GL_LAUNCH_CHANNEL + 1,
               "notes.ptx has these numbers");

GL_EMBED(gl_notes_image, GL_IMAGE);

enum { MARK, BEFORE_LAUNCH, AFTER_LAUNCH };

/* Never unloaded, since the program's graphs may hold its kernel. */
static CUlibrary library;
static CUkernel kernel;
static int load_error;

static void load(void) {
  load_error = (int)gl_cu.LibraryLoadData(&library, gl_notes_image, NULL, NULL, 0, NULL, NULL, 0);
  if (!load_error)
    load_error = (int)gl_cu.LibraryGetKernel(&kernel, library, "gpulog_note");
}

static int bind_in(gl_notes *notes, gl_binder *binder, CUcontext context) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  unsigned long long id = 0;
  int error = (int)gl_cu.CtxGetId(context, &id);
  if (!error && gl_map_find(&notes->bound, GL_KEY(id)))
    return 0;
  CUdeviceptr binding = 0;
  GL_VISIT(context);
  pthread_once(&once, load);
  if (!error && !(error = load_error))
    error = (int)gl_cu.LibraryGetGlobal(&binding, NULL, library, GL_BINDING_NAME);
  if (!error && !(error = gl_bind_address(binder, binding, false)))
    gl_map_put(&notes->bound, GL_KEY(id), 0);
  return error;
}

static void *channel_of(gl_gpu *gpu, uint32_t channel) {
  gl_journal *journal = gl_gpu_ring(gpu)->memory.journal;
  return channel == GL_LAUNCH_CHANNEL ? (void *)&journal->launches : &journal->marks[channel];
}

static size_t state_of(uint32_t channel) {
  return offsetof(gl_control, channels) + channel * sizeof(gl_channel_state);
}

static int map_channel(gl_notes *notes, gl_gpu *gpu, uint32_t channel) {
  const gl_device *device = gl_gpu_device(gpu);
  const bool of_launches = channel == GL_LAUNCH_CHANNEL;
  int error = gl_device_write(device,
                              (CUdeviceptr)gl_gpu_binding(gpu).control + state_of(channel) +
                                  offsetof(gl_channel_state, session),
                              &notes->session, sizeof notes->session);
  GL_VISIT(device->context);
  /* The highest priority, or a note would wait until a large grid had started all its blocks. */
  if (!error && of_launches && !notes->aside)
    error = (int)gl_cu.StreamCreateWithPriority(&notes->aside, CU_STREAM_NON_BLOCKING, -100);
  return error
             ? error
             : gl_map_host_memory(channel_of(gpu, channel),
                                  of_launches ? sizeof(gl_launch_channel) : sizeof(gl_mark_channel),
                                  &notes->channels[channel]);
}

int gl_notes_prepare(gl_notes *notes, gl_gpu *gpu, gl_binder *binder, CUcontext context,
                     gl_note_wish wish, gl_note_call *call) {
  static atomic_uint_least64_t sessions;
  const gl_device *device = gl_gpu_device(gpu);
  gl_journal *journal = gl_gpu_ring(gpu)->memory.journal;
  if (notes->context_id != device->context_id)
    *notes = (gl_notes){device->context_id, .session = ++sessions, .bound = notes->bound};
  int error = notes->channels[wish.channel] ? 0 : map_channel(notes, gpu, wish.channel);
  if (error || (error = bind_in(notes, binder, context)))
    return error;
  const bool of_launches = wish.channel == GL_LAUNCH_CHANNEL;
  if (of_launches && context != device->context)
    gl_journal_doubt(journal);
  if (!of_launches)
    gl_journal_name_mark(journal, wish.channel, wish.name, NULL);
  else
    gl_kernels_tell(journal);
  __atomic_fetch_or(&journal->used, 1U << wish.channel, __ATOMIC_RELEASE);
  *call = (gl_note_call){context,
                         kernel,
                         context == device->context ? notes->aside : NULL,
                         {notes->session, state_of(wish.channel), notes->channels[wish.channel],
                          (of_launches ? GL_LAUNCH_NOTES : GL_MARK_NOTES) - 1, wish.value,
                          of_launches ? BEFORE_LAUNCH : MARK}};
  return 0;
}

void gl_notes_close(gl_notes *notes, gl_gpu *gpu) {
  gl_map_free(&notes->bound);
  if (!gpu || notes->context_id != gl_gpu_device(gpu)->context_id ||
      gl_device_was_reset(gl_gpu_device(gpu)))
    return;
  GL_VISIT(gl_gpu_device(gpu)->context);
  for (uint32_t i = 0; i <= GL_LAUNCH_CHANNEL; i++)
    if (notes->channels[i])
      gl_cu.MemHostUnregister(channel_of(gpu, i));
  if (notes->aside)
    gl_cu.StreamDestroy(notes->aside);
}

gl_note_call gl_confirmation_of(gl_note_call first) {
  first.words.channel += offsetof(gl_launch_channel, confirmations);
  first.words.mask = GL_CONFIRMATIONS - 1;
  first.words.kind = AFTER_LAUNCH;
  return first;
}

gl_note_call gl_enclosure_of(gl_note_call replay, bool after) {
  gl_note_call call = gl_confirmation_of(replay);
  call.words.channel += (gl_place_of_graph((uint32_t)replay.words.value) + after) * sizeof(gl_u64);
  call.words.mask = 0;
  return call;
}

static int launch(gl_note_call call, CUstream stream) {
  void *arguments[] = {&call.words.session, &call.words.state, &call.words.channel,
                       &call.words.mask,    &call.words.value, &call.words.kind};
  return (int)gl_cu.LaunchKernel((CUfunction)call.kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments,
                                 NULL);
}

int gl_note_launch_on(const gl_note_call *call, CUstream stream) {
  if (call->context == gl_current_context())
    return launch(*call, stream);
  GL_VISIT(call->context);
  return launch(*call, stream);
}

CUcontext gl_context_of_stream(CUstream stream, int *ordinal) {
  CUcontext own = gl_stream_context(stream);
  *ordinal = gl_current_device();
  if (own && own != gl_current_context()) {
    GL_VISIT(own);
    *ordinal = gl_current_device();
  }
  return own;
}

const char *gl_function_name(CUfunction function) {
  const char *name = NULL;
  return function && !GL_CU(FuncGetName)(&name, function) ? name : NULL;
}
