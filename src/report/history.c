#include "report/history.h"

#include "base/map.h"
#include "base/thread.h"

/* A stream's queue is less deep than KEPT, so the launches that it forgets have ended. */
enum { NAME = 64, KEPT = 4096, MOST_STREAMS = 256 };

typedef struct stream_key {
  const void *stream;
  int64_t ordinal;
} stream_key;

typedef struct queue {
  gl_launch_list launches;
  bool has_forgotten;
} queue;

/* Names are copied, since their library may be unloaded. */
typedef struct checked_line {
  int line;
  char file[NAME], call[NAME];
} checked_line;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_map queues; /* in the order of their last launches */
static gl_map checked_lines;
static atomic_uint_least64_t launched;
static bool has_forgotten_stream;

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

gl_graph *gl_graph_hold(gl_graph *graph) {
  if (graph)
    graph->references++;
  return graph;
}

void gl_graph_release(gl_graph *graph) {
  if (graph && !--graph->references) {
    gl_vector_free(&graph->nodes);
    free(graph);
  }
}

static void drop_oldest(gl_launch_list *list, size_t count) {
  if (!count)
    return;
  for (size_t i = 0; i < count; i++)
    gl_graph_release(list->at[i].graph);
  memmove(list->at, list->at + count, (list->count -= count) * sizeof *list->at);
}

void gl_launch_list_free(gl_launch_list *list) {
  drop_oldest(list, list->count);
  gl_vector_free(list);
}

static void add(stream_key key, const gl_launch *launch) {
  queue *own = gl_map_put(&queues, GL_KEY(key), sizeof *own);
  gl_launch *added = own ? gl_push(&own->launches, *launch) : NULL;
  if (!added) {
    gl_graph_release(launch->graph);
    return;
  }
  added->number = ++launched;
  gl_map_renew(&queues, own);
  if (own->launches.count == (size_t)2 * KEPT) {
    drop_oldest(&own->launches, KEPT);
    own->has_forgotten = true;
  }
  if (queues.count > MOST_STREAMS) {
    queue *oldest = gl_map_next(&queues, NULL);
    has_forgotten_stream |= oldest->launches.count > 0;
    gl_launch_list_free(&oldest->launches);
    gl_map_remove(&queues, oldest);
  }
}

void gl_history_add_launch(int ordinal, const void *stream, const gl_launch *launch) {
  gl_lock(&lock);
  add((stream_key){stream, ordinal}, launch);
  gl_unlock(&lock);
}

void gl_history_add_checked(int ordinal, const gpulog_private_launch *launch) {
  checked_line from = {.line = launch->line};
  copy_name(from.file, basename(launch->file));
  copy_name(from.call, launch->call);
  gl_lock(&lock);
  gpulog_private_launch *kept = gl_map_put(&checked_lines, GL_KEY(from), sizeof *kept);
  if (kept) {
    *kept = *launch;
    kept->file = ((const checked_line *)gl_map_key(kept))->file;
    kept->call = ((const checked_line *)gl_map_key(kept))->call;
    add((stream_key){NULL, ordinal}, &(gl_launch){.checked = kept});
  }
  gl_unlock(&lock);
}

uint64_t gl_history_count(void) {
  return launched;
}

void gl_history_clear(int ordinal, const void *stream, uint64_t count) {
  if (!count)
    return;
  gl_lock(&lock);
  GL_EACH_VALUE (queue, one, &queues) {
    const stream_key *key = gl_map_key(one);
    size_t ended =
        key->ordinal == ordinal && (!stream || key->stream == stream) ? one->launches.count : 0;
    while (ended && one->launches.at[ended - 1].number > count)
      ended--;
    drop_oldest(&one->launches, ended);
    one->has_forgotten &= !ended;
  }
  has_forgotten_stream &= stream != NULL;
  gl_unlock(&lock);
}

static int by_number(const void *left, const void *right) {
  return ((const gl_launch *)left)->number < ((const gl_launch *)right)->number ? -1 : 1;
}

bool gl_history_list(int ordinal, gl_launch_list *list) {
  gl_lock(&lock);
  bool has_more = has_forgotten_stream;
  GL_EACH_VALUE (queue, one, &queues) {
    if (ordinal >= 0 && ((const stream_key *)gl_map_key(one))->ordinal != ordinal)
      continue;
    has_more |= one->has_forgotten;
    GL_EACH (launch, &one->launches)
      if (gl_push(list, *launch))
        gl_graph_hold(launch->graph);
  }
  gl_unlock(&lock);
  gl_sort(list, by_number);
  return has_more || list->failed;
}
