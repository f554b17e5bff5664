#include "report/report.h"

#include "base/thread.h"
#include "report/host_log.h"
#include "report/stream.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

_Thread_local bool gl_in_callback, gl_holds_reports;

typedef struct thread_texts {
  gl_buffer last_error, kept;
  int cuda_error;
} thread_texts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gpulog_handler *handler;
static void *handler_context;
static gl_buffer held; /* each text with its NUL */
static atomic_long reporting_rank = -1;
static pthread_key_t key;

static void free_texts(void *pointer) {
  thread_texts *texts = pointer;
  gl_buffer_free(&texts->last_error);
  gl_buffer_free(&texts->kept);
}

static void create_key(void) {
  pthread_key_create(&key, free_texts);
}

static thread_texts *my_texts(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static _Thread_local thread_texts texts;
  pthread_once(&once, create_key);
  pthread_setspecific(key, &texts);
  return &texts;
}

void gl_report_to(gpulog_handler *new_handler, void *context) {
  gl_lock(&lock);
  handler = new_handler;
  handler_context = context;
  gl_unlock(&lock);
}

void gl_report_rank(long rank) {
  reporting_rank = rank;
}

void gl_report_after_fork(void) {
  pthread_mutex_init(&lock, NULL);
  gl_report_to(NULL, NULL);
  gl_host_log_after_fork();
}

static void compose(gl_buffer *out, const char *text) {
  long rank = reporting_rank >= 0 ? reporting_rank : gl_job_from_environment().rank;
  gl_buffer_printf(out, "gpulog: ");
  if (rank >= 0)
    gl_buffer_printf(out, "rank %ld: ", rank);
  gl_buffer_printf(out, "%s", text);
}

gpulog_status gl_remember(gpulog_status status, int cuda_error, const char *text) {
  thread_texts *texts = my_texts();
  gl_buffer_free(&texts->last_error);
  compose(&texts->last_error, text);
  texts->cuda_error = cuda_error;
  return status;
}

/* In one write, so that the reports of several threads or ranks do not mix. */
static void print(const char *text) {
  gl_buffer out = {0};
  if (isatty(STDERR_FILENO))
    gl_text_escape(&out, text, strlen(text));
  else
    gl_buffer_printf(&out, "%s", text);
  gl_buffer_append(&out, "\n", 1);
  const char *line = gl_buffer_text(&out);
  gl_stream_write(stderr, line, strlen(line));
  gl_buffer_free(&out);
}

static bool has_any_variable(void) {
  bool any = false;
  for (gl_setting which = 0; which < GL_SETTINGS; which++)
    any |= getenv(gl_setting_variable(which)) != NULL;
  return any;
}

gpulog_status gl_report(gpulog_status status, int cuda_error, const char *text) {
  static _Thread_local bool in_handler;
  if (gl_holds_reports && !has_any_variable()) {
    gl_lock(&lock);
    gl_buffer_append(&held, text, strlen(text) + 1);
    gl_unlock(&lock);
    return status;
  }
  gl_buffer whole = {0};
  compose(&whole, text);
  if (status)
    gl_remember(status, cuda_error, text);
  gl_host_log_report(status ? GPULOG_LEVEL_ERROR : GPULOG_LEVEL_WARN, gl_buffer_text(&whole),
                     cuda_error);
  gl_lock(&lock);
  gpulog_handler *take = handler;
  void *context = handler_context;
  gl_unlock(&lock);
  if (take && !in_handler) {
    bool was_in_callback = gl_in_callback;
    in_handler = gl_in_callback = true;
    take(status, gl_buffer_text(&whole), context);
    in_handler = false;
    gl_in_callback = was_in_callback;
    /* Again, since a call in the handler may have failed too. */
    if (status)
      gl_remember(status, cuda_error, text);
  } else {
    print(gl_buffer_text(&whole));
  }
  gl_buffer_free(&whole);
  return status;
}

void gl_release_reports(bool tells) {
  gl_lock(&lock);
  gl_buffer texts = held;
  held = (gl_buffer){0};
  gl_unlock(&lock);
  for (size_t at = 0; tells && at < texts.size; at += strlen(texts.data + at) + 1)
    gl_report(GPULOG_OK, 0, texts.data + at);
  gl_buffer_free(&texts);
}

gpulog_status gl_fail(gpulog_status status, const char *format, ...) {
  gl_buffer text = {0};
  va_list list;
  va_start(list, format);
  gl_buffer_vprintf(&text, format, list);
  va_end(list);
  return gl_report_and_free(status, 0, &text);
}

gpulog_status gl_report_and_free(gpulog_status status, int cuda_error, gl_buffer *text) {
  if (text->size || text->failed)
    gl_report(status, cuda_error, gl_buffer_text(text));
  gl_buffer_free(text);
  return status;
}

bool gl_is_nested(void) {
  return gl_held || gl_in_callback;
}

gpulog_status gl_refuse_nested(const char *call) {
  if (gl_in_callback)
    return gl_fail(GPULOG_ERROR_USAGE, "%s cannot be called from a sink or a handler", call);
  /* A signal has interrupted gpulog, perhaps within a report. */
  return gl_held ? GPULOG_ERROR_USAGE : GPULOG_OK;
}

const char *gl_keep_for_thread(gl_buffer *text) {
  thread_texts *texts = my_texts();
  gl_buffer_free(&texts->kept);
  texts->kept = *text;
  return gl_buffer_text(&texts->kept);
}

const char *gpulog_last_error(void) {
  gl_buffer *text = &my_texts()->last_error;
  return text->size || text->failed ? gl_buffer_text(text) : "";
}

int gpulog_last_cuda_error(void) {
  return my_texts()->cuda_error;
}
