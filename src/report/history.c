#include "report/history.h"

#include "base/thread.h"
#include "report/kernels.h"

#include <stdatomic.h>

enum { KEPT_LAUNCHES = 8, NAME = 64 };

/* Names are copied, since their library may be unloaded. */
typedef struct kept_launch {
  gpulog_private_launch facts;
  char file[NAME], call[NAME];
  unsigned long long number, count;
} kept_launch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device_history {
  atomic_ullong launched, cleared;
  kept_launch latest[KEPT_LAUNCHES];
  gl_buffer earlier; /* the last from each place, since any of them may be the culprit */
} devices[GL_MAX_DEVICES];

static _Thread_local struct {
  char file[NAME];
  int line;
} last_check;

static void copy_name(char to[NAME], const char *from) {
  size_t length = strnlen(from, NAME - 1);
  memcpy(to, from, length);
  to[length] = '\0';
}

void gl_note_check(const char *file, int line) {
  copy_name(last_check.file, file ? basename(file) : "");
  last_check.line = file ? line : -1;
}

void gl_describe_last_check(gl_buffer *out) {
  if (last_check.line > 0)
    gl_buffer_printf(out, "\n  since: this thread's last check, at %s:%d", last_check.file,
                     last_check.line);
  else
    gl_buffer_printf(out, "\n  since: %s",
                     last_check.line ? "this thread's last drain"
                                     : "the thread's start; gpulog has checked no line on it");
}

static struct device_history *history_of(int ordinal) {
  return &devices[(unsigned)ordinal % GL_MAX_DEVICES];
}

static void keep_place(struct device_history *history, const kept_launch *old) {
  kept_launch *places = (kept_launch *)history->earlier.data;
  for (size_t i = history->earlier.size / sizeof *places; i--;) {
    if (places[i].facts.line == old->facts.line && strcmp(places[i].file, old->file) == 0 &&
        strcmp(places[i].call, old->call) == 0) {
      const unsigned long long before = places[i].number >= history->cleared ? places[i].count : 0;
      places[i] = *old;
      places[i].count += before;
      return;
    }
  }
  gl_buffer_append(&history->earlier, old, sizeof *old);
}

static void add_launch(gl_buffer *out, kept_launch *kept) {
  kept->facts.file = kept->file;
  kept->facts.call = kept->call;
  gl_buffer_printf(out, "\n    ");
  gl_name_launch(out, &kept->facts);
}

void gl_note_launch(int ordinal, const gpulog_private_launch *launch) {
  struct device_history *history = history_of(ordinal);
  gl_lock(&lock);
  kept_launch *kept = &history->latest[history->launched % KEPT_LAUNCHES];
  if (kept->count && kept->number >= history->cleared)
    keep_place(history, kept);
  *kept = (kept_launch){*launch, .number = history->launched++, .count = 1};
  copy_name(kept->file, basename(launch->file));
  copy_name(kept->call, launch->call);
  gl_unlock(&lock);
}

unsigned long long gl_launch_mark(int ordinal) {
  return history_of(ordinal)->launched;
}

void gl_clear_launches(int ordinal, unsigned long long mark) {
  struct device_history *history = history_of(ordinal);
  if (history->cleared >= mark)
    return;
  gl_lock(&lock);
  history->cleared = GL_MAX(history->cleared, mark);
  gl_unlock(&lock);
}

void gl_name_launch(gl_buffer *out, const gpulog_private_launch *launch) {
  int length = 0;
  for (int depth = 0; launch->call[length] && (depth || launch->call[length] != ','); length++)
    depth += !!strchr("(<", launch->call[length]) - !!strchr(")>", launch->call[length]);
  gl_buffer_printf(out, "%.*s<<<(%u, %u, %u), (%u, %u, %u), %zu>>> at %s:%d", length, launch->call,
                   launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0],
                   launch->block[1], launch->block[2], launch->shared_bytes, basename(launch->file),
                   launch->line);
}

void gl_describe_launches(gl_buffer *out, int ordinal, const char *device) {
  struct device_history *history = history_of(ordinal);
  gl_lock(&lock);
  unsigned long long count = history->launched - history->cleared;
  unsigned long long shown = GL_MIN(count, KEPT_LAUNCHES);
  gl_buffer_printf(out, "\n  suspects: any work on %s since the last good drain", device);
  if (count)
    gl_buffer_printf(out, ", with these checked launches:");
  kept_launch *places = (kept_launch *)history->earlier.data;
  for (size_t i = 0; i < history->earlier.size / sizeof *places; i++) {
    if (places[i].number < history->cleared)
      continue;
    add_launch(out, &places[i]);
    if (places[i].count > 1)
      gl_buffer_printf(out, ", the last of %llu from there", places[i].count);
  }
  for (unsigned long long i = history->launched - shown; i < history->launched; i++)
    add_launch(out, &history->latest[i % KEPT_LAUNCHES]);
  gl_unlock(&lock);
  gl_buffer kernels = {0};
  if (gl_describe_kernels(&kernels, ordinal))
    gl_buffer_printf(out, "\n  in flight, the last launched last:%s", gl_buffer_text(&kernels));
  else if (!count)
    gl_buffer_printf(out, "; launches made with gpulog_launch would be listed here");
  gl_buffer_free(&kernels);
}
