#include "report/history.h"

#include "base/map.h"
#include "base/thread.h"
#include "ring/memory.h"

enum { NAME = 64, MOST_KEPT = 1024, MOST_SHOWN = 100 };

/* Launches with the same origin share an entry. Names are copied, since their library may be
 * unloaded. */
typedef struct origin {
  gl_kernel *kernel;
  const void *stream;
  int ordinal;
  int line; /* 0 unless it is a gpulog_launch, and then the key ends here */
  char file[NAME], call[NAME];
} origin;

typedef struct launches {
  uint64_t last_number, count;
  gpulog_private_launch last;
} launches;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_map running; /* launches by origin, in the order of their last ones */
static atomic_uint_least64_t launched;
static uint64_t last_forgotten[GL_MAX_DEVICES]; /* the number of one that may still be running */

static _Thread_local struct {
  char file[NAME];
  int line;
} last_check;

static void copy_name(char to[NAME], const char *from) {
  size_t length = strnlen(from, NAME - 1);
  memcpy(to, from, length);
  to[length] = '\0';
}

void gl_remember_check(const char *file, int line) {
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

static void forget(launches *gone) {
  last_forgotten[(unsigned)((const origin *)gl_map_key(gone))->ordinal % GL_MAX_DEVICES] =
      gone->last_number;
  gl_map_remove(&running, gone);
}

static void add(const origin *from, const gpulog_private_launch *checked) {
  const gl_key key = {from, checked ? sizeof *from : offsetof(origin, file)};
  gl_lock(&lock);
  launches *entry = gl_map_find(&running, key);
  if (!entry && running.count == MOST_KEPT)
    forget(gl_map_next(&running, NULL));
  if (entry || (entry = gl_map_put(&running, key, sizeof *entry))) {
    gl_map_renew(&running, entry);
    entry->last_number = ++launched;
    entry->count++;
    if (checked)
      entry->last = *checked;
  }
  gl_unlock(&lock);
}

void gl_history_add_checked(int ordinal, const gpulog_private_launch *launch) {
  origin from = {.ordinal = ordinal, .line = GL_MAX(launch->line, 1)};
  copy_name(from.file, basename(launch->file));
  copy_name(from.call, launch->call);
  add(&from, launch);
}

void gl_history_add_kernel(int ordinal, gl_kernel *kernel, const void *stream) {
  add(&(origin){kernel, stream, .ordinal = ordinal}, NULL);
}

uint64_t gl_history_count(void) {
  return launched;
}

void gl_history_clear(int ordinal, const void *stream, uint64_t count) {
  if (!count)
    return;
  gl_lock(&lock);
  GL_EACH_VALUE (launches, entry, &running) {
    const origin *from = gl_map_key(entry);
    if (entry->last_number <= count && from->ordinal == ordinal &&
        (!stream || from->stream == stream))
      gl_map_remove(&running, entry);
  }
  if (!stream && last_forgotten[(unsigned)ordinal % GL_MAX_DEVICES] <= count)
    last_forgotten[(unsigned)ordinal % GL_MAX_DEVICES] = 0;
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

/* One line of a report. */
typedef struct suspect {
  origin from;
  launches made;
  bool in_graph;
} suspect;

typedef GL_VECTOR(suspect) suspects;

static suspect take_out(suspects *all, size_t place) {
  const suspect taken = all->at[place];
  memmove(all->at + place, all->at + place + 1, (--all->count - place) * sizeof taken);
  return taken;
}

/* A kernel has one line for all its streams. So have all graphs together. */
static void add_suspect_kernel(suspects *all, gl_kernel *kernel, uint64_t count) {
  for (size_t i = all->count; i--;)
    if (!all->at[i].from.line && all->at[i].from.kernel == kernel)
      count += take_out(all, i).made.count;
  (void)gl_push(all, (suspect){.from.kernel = kernel, .made.count = count});
}

/* Any graph may hold any of these kernels. */
static void replace_graph(suspects *all, size_t place) {
  gl_kernels kernels = gl_kernels_in_graphs();
  take_out(all, place);
  if (kernels.count && gl_reserve(all, all->count + kernels.count)) {
    memmove(all->at + place + kernels.count, all->at + place,
            (all->count - place) * sizeof *all->at);
    all->count += kernels.count;
    GL_EACH (kernel, &kernels)
      all->at[place++] = (suspect){.from.kernel = *kernel, .in_graph = true};
  }
  gl_vector_free(&kernels);
}

/* Returns whether there are earlier ones too. */
static bool find_suspects(suspects *all, int ordinal) {
  gl_lock(&lock);
  GL_EACH_VALUE (launches, entry, &running) {
    const origin *from = gl_map_key(entry);
    if (from->ordinal == ordinal && from->line)
      (void)gl_push(all, (suspect){*from, .made = *entry});
    else if (from->ordinal == ordinal)
      add_suspect_kernel(all, from->kernel, entry->count);
  }
  const bool has_more = last_forgotten[(unsigned)ordinal % GL_MAX_DEVICES];
  gl_unlock(&lock);
  for (size_t i = all->count; i--;)
    if (!all->at[i].from.line && !all->at[i].from.kernel)
      replace_graph(all, i);
  return has_more || all->failed;
}

static void name_suspect(gl_buffer *out, suspect *one) {
  one->made.last.file = one->from.file;
  one->made.last.call = one->from.call;
  if (one->from.line)
    gl_name_launch(out, &one->made.last);
  else
    gl_buffer_printf(out, "%.200s%s", gl_kernel_name(one->from.kernel),
                     one->in_graph ? ", in some graph" : "");
  if (one->made.count > 1)
    gl_buffer_printf(out, ", the last of %llu%s", (unsigned long long)one->made.count,
                     one->from.line ? " from there" : "");
}

void gl_describe_launches(gl_buffer *out, int ordinal, const char *device) {
  suspects all = {0};
  const bool has_more = find_suspects(&all, ordinal);
  gl_buffer_printf(out, "\n  suspects: any work on %s since the last good drain%s", device,
                   all.count ? ", with these launches, the latest last:"
                             : "; launches made with gpulog_launch would be listed here");
  if (has_more || all.count > MOST_SHOWN)
    gl_buffer_printf(out, "\n    earlier ones, which are not shown");
  for (size_t i = all.count - GL_MIN(all.count, MOST_SHOWN); i < all.count; i++) {
    gl_buffer_printf(out, "\n    ");
    name_suspect(out, &all.at[i]);
  }
  gl_vector_free(&all);
}
