#include "session/marks.h"

#include "base/now.h"
#include "base/words.h"
#include "cuda/capture.h"
#include "cuda/diagnosis.h"
#include "report/host_log.h"
#include "report/kernels.h"
#include "report/report.h"
#include "session/round.h"
#include "session/start.h"

static bool is_valid(gl_word name) {
  static const char allowed[] = "0123456789.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
  return name.size && name.size <= GPULOG_MAX_MARK_NAME &&
         strspn(name.text, allowed) == name.size &&
         strchr(allowed, *name.text) >= strchr(allowed, 'a');
}

/* With no context, a default stream is that of the device that the runtime would choose. */
static int mark_device(const gl_session *session, CUstream stream, gl_note_wish wish) {
  if (!gl_devices_attached(session->devices))
    return 0;
  int ordinal = 0;
  CUcontext context = gl_context_of_stream(stream, &ordinal);
  gl_note_call note;
  int error = stream && !context && stream != CU_STREAM_PER_THREAD && stream != CU_STREAM_LEGACY
                  ? CUDA_ERROR_INVALID_HANDLE
                  : gl_devices_prepare_note(session->devices, ordinal, context, wish, &note);
  if (!error && note.kernel)
    error = gl_note_launch_on(&note, stream);
  return error;
}

static gpulog_status mark(const gl_session *session, CUstream stream, gl_word name, int64_t value) {
  char text[GPULOG_MAX_MARK_NAME + 1];
  snprintf(text, sizeof text, "%.*s", (int)name.size, name.text);
  gl_buffer taken = {0};
  const int channel = gl_host_log_name_mark(text, &taken);
  if (channel < 0) {
    gl_fail(GPULOG_ERROR_USAGE, "gpulog_mark: \"%s\" would be a ninth name, beside %s", text,
            gl_buffer_text(&taken));
    gl_buffer_free(&taken);
    return GPULOG_ERROR_USAGE;
  }
  gl_save_labels(session, 1U << channel);
  /* The host first, since a ring that comes later starts from its marks. */
  gl_host_log_mark((uint32_t)channel, value);
  const int error =
      mark_device(session, stream, (gl_note_wish){(uint32_t)channel, text, (uint64_t)value});
  return error ? gl_diagnose_own(error, -1, "gpulog_mark cannot mark the stream") : GPULOG_OK;
}

gpulog_status(gpulog_mark)(struct CUstream_st *stream, const char *name, int64_t value) {
  const gl_word word = gl_word_of(name ? name : "");
  if (!is_valid(word))
    return gl_fail(GPULOG_ERROR_USAGE,
                   "gpulog_mark: \"%.100s\" is no name: use a letter or _, then letters, digits, _ "
                   "or ., and %d bytes at most",
                   name ? name : "", GPULOG_MAX_MARK_NAME);
  gl_session *session = NULL;
  gpulog_status status = gl_require_or_start(&session, "gpulog_mark");
  if (status)
    return status;
  status = mark(session, stream, word, value);
  gl_session_release();
  return status;
}

/* ---- Launches. Whatever fails here only leaves a name empty. ---- */

bool gl_note_for_launch(CUstream stream, uint32_t value, gl_note_call *note) {
  gl_session *session = gl_session_acquire_from_outside();
  if (!session)
    return false;
  gl_save_labels(session, 1U << GL_LAUNCH_CHANNEL);
  int ordinal = 0;
  CUcontext context =
      gl_devices_attached(session->devices) ? gl_context_of_stream(stream, &ordinal) : NULL;
  const gl_note_wish wish = {GL_LAUNCH_CHANNEL, NULL, value};
  const bool ready =
      context && !gl_devices_prepare_note(session->devices, ordinal, context, wish, note);
  gl_session_release();
  return ready && note->kernel;
}

static void doubt_names(void) {
  gl_session *session = gl_session_acquire();
  if (!session)
    return;
  GL_EACH_GPU (gpu, session->devices)
    gl_journal_doubt(gl_gpu_ring(gpu)->memory.journal);
  gl_session_release();
}

/* From its first note to its second a thread holds this, so that no other's notes come between. */
static pthread_mutex_t *lock_of(CUcontext context) {
  static pthread_mutex_t locks[251]; /* zero is unlocked */
  return &locks[(uintptr_t)context % GL_COUNT(locks)];
}

/* The holder's launch may block on a full queue, behind a kernel that waits for this launch. */
static bool lock_launches(CUcontext context) {
  static atomic_bool gave_up;
  const struct timespec deadline =
      gl_timespec(gl_clock_ns(CLOCK_REALTIME) + (gave_up ? 0 : 10 * GL_SECOND));
  if (!pthread_mutex_timedlock(lock_of(context), &deadline))
    return true;
  gave_up = true;
  doubt_names();
  return false;
}

/* Another thread's launch may come between a note and gpulog_launch's kernel. The second note rules
 * that out. It goes to another stream, so as to run even if the kernel never ends. */
static _Thread_local gl_note_call first_note;

void gpulog_private_note_launch(struct CUfunc_st *function, struct CUstream_st *stream) {
  static atomic_uint serial;
  /* Under gpulog-run each kernel knows its own name. A note in a capture would add a node. */
  const bool wanted = gl_session_number() && !gl_session_has_hooks() && gl_driver_loaded();
  const char *symbol = wanted ? gl_function_name(function) : NULL;
  gl_kernel *kernel = symbol && !gl_stream_is_capturing(stream) ? gl_kernel_called(symbol) : NULL;
  gl_note_call note;
  if (!kernel ||
      !gl_note_for_launch(stream, ++serial << GL_KERNEL_BITS | gl_kernel_number(kernel), &note) ||
      !note.aside || !lock_launches(note.context))
    return;
  first_note = note;
  gl_note_launch_on(&note, stream);
}

void gpulog_private_confirm_launch(void) {
  if (!first_note.kernel)
    return;
  const gl_note_call second = gl_confirmation_of(first_note);
  gl_note_launch_on(&second, second.aside);
  first_note.kernel = NULL;
  pthread_mutex_unlock(lock_of(second.context));
}
