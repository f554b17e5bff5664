#include "dump/common/console.h"

#include "base/now.h"
#include "text/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DEFERRED = 50 };

static struct {
  int status;
  gl_buffer deferred;
  uint64_t deferred_count, note_count;
  int terminal; /* for progress, since standard error may go to a pager; or -1 */
  bool progress_shown;
  int64_t next_progress;
} console = {.terminal = -1};

void console_start(void) {
  /* Workers block signals, so a closed pipe is met as EPIPE on every thread alike. */
  signal(SIGPIPE, SIG_IGN);
  console.terminal = isatty(STDERR_FILENO) ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
  console.next_progress = gl_now_ns() + GL_SECOND;
}

static void clear_progress(void) {
  if (console.progress_shown)
    dprintf(console.terminal, "\r\033[K");
  console.progress_shown = false;
}

/* Progress ends once a person may be reading output, directly or through a pager. */
static void give_way_to(int descriptor) {
  struct stat output;
  if (console.terminal >= 0 && ((descriptor == STDOUT_FILENO && isatty(descriptor)) ||
                                (!fstat(descriptor, &output) && S_ISFIFO(output.st_mode)))) {
    clear_progress();
    console.terminal = -1;
  }
}

void console_progress(const char *activity, uint64_t done, uint64_t total) {
  if (console.terminal < 0 || gl_now_ns() < console.next_progress)
    return;
  console.next_progress = gl_now_ns() + GL_SECOND / 5;
  console.progress_shown = true;
  dprintf(console.terminal, "\r\033[Kgpulog-dump: %s: %" PRIu64 " records", activity, done);
  if (total >= done && total)
    dprintf(console.terminal, " (%.0f%%)", 100 * (double)done / (double)total);
}

void console_fail_to_write(const char *name, int error) {
  if (error != EPIPE)
    console_fail("cannot write %s: %s", name, strerror(error));
  console_show_deferred();
  _exit(console.status);
}

void console_check_file_limit(int error) {
  if (error == EMFILE)
    console_fail("this takes more than the limit of %ld open files; raise it with ulimit -n",
                 sysconf(_SC_OPEN_MAX));
}

void console_write(gl_buffer *text) {
  const char *data = must_hold(text);
  if (text->size)
    give_way_to(STDOUT_FILENO);
  for (size_t done = 0; done < text->size;) {
    ssize_t written = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, data + done, text->size - done));
    if (written < 0)
      console_fail_to_write("the output", errno);
    done += (size_t)written;
  }
  text->size = 0;
}

void console_write_report(gl_buffer *text) {
  SCOPED gl_buffer escaped = {0};
  gl_text_escape(&escaped, must_hold(text), text->size);
  console_write(&escaped);
  text->size = 0;
}

void console_write_error(const char *text, size_t size) {
  SCOPED gl_buffer escaped = {0};
  gl_text_escape(&escaped, text, size);
  if (!size || text[size - 1] != '\n')
    append_text(&escaped, "\n");
  give_way_to(STDERR_FILENO);
  clear_progress();
  fputs(gl_buffer_text(&escaped), stderr);
}

void console_note(const char *format, ...) {
  SCOPED gl_buffer line = {0};
  va_list arguments;
  va_start(arguments, format);
  append_text(&line, "gpulog-dump: ");
  gl_buffer_vprintf(&line, format, arguments);
  va_end(arguments);
  const char *text = gl_buffer_text(&line);
  console_write_error(text, strlen(text));
  console.note_count++;
}

uint64_t console_note_count(void) {
  return console.note_count;
}

void console_defer(int status, const char *path, const char *problem) {
  console_raise_status(status);
  if (++console.deferred_count <= MOST_DEFERRED)
    gl_buffer_printf(&console.deferred, "gpulog-dump: %s: %s\n", path, problem);
}

void console_show_deferred(void) {
  clear_progress();
  if (console.deferred.size)
    console_write_error(console.deferred.data, console.deferred.size);
  if (console.deferred_count > MOST_DEFERRED)
    console_note("and %" PRIu64 " more; --check lists them all",
                 console.deferred_count - MOST_DEFERRED);
  console.deferred.size = console.deferred_count = 0;
}

const gl_buffer *console_deferred(void) {
  return &console.deferred;
}

void console_raise_status(int status) {
  if (console.status != EXIT_UNUSABLE)
    console.status = status == EXIT_UNUSABLE ? status : GL_MAX(status, console.status);
}

int console_status(void) {
  return console.status;
}

void *must_have(void *allocation) {
  must_fit(allocation);
  return allocation;
}

void *allocate(size_t size) {
  return must_have(calloc(1, GL_MAX(size, 1)));
}

char *must_hold(const gl_buffer *buffer) {
  static max_align_t nothing;
  return must_have(buffer->failed ? NULL : buffer->data ? buffer->data : (char *)&nothing);
}
