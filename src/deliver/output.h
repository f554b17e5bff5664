/* The sinks: text, a log file and callbacks. */
#ifndef GL_OUTPUT_H
#define GL_OUTPUT_H

#include "base/pool.h"
#include "deliver/log_sink.h"
#include "deliver/queue.h"
#include "text/text.h"

#include <gpulog/gpulog.h>

typedef struct gl_callback {
  gpulog_sink *sink;
  void *context;
  bool on_any_thread; /* the program's own expect the thread that drains */
  size_t last;        /* it needs only this many of the newest records; 0 for all */
  /* Or NULL. Gets each batch that has a printf, in order; with no payload if memory ran out. */
  void (*prints)(const gl_chunk *chunk);
} gl_callback;

typedef GL_VECTOR(gl_callback) gl_callbacks;

/* Text that has failed gets no more, since a gap would mislead. A log can state its gap. */
typedef struct gl_sink_state {
  int error; /* an errno */
  uint64_t unwritten;
  bool told; /* for the caller */
} gl_sink_state;

typedef struct gl_output {
  FILE *text; /* or NULL */
  gl_text_style style;
  bool has_file;
  gl_log_sink log;
  const gl_callbacks *callbacks; /* or NULL */
  gl_sink_state text_state, file_state;
  gl_pool *pool;
  struct gl_scratch {
    gl_buffer text;
    GL_VECTOR(gl_group) groups;
    gl_encoder *encoder;
  } scratch[GL_MAX_WORKERS];
  gl_buffer messages[GL_MAX_WORKERS]; /* for callbacks: each with its length before it */
  GL_VECTOR(gl_batch) batches;
} gl_output;

/* Sets the text's stream, with escapes and colour if it is a terminal. */
void gl_output_set_text(gl_output *output, FILE *stream);

typedef struct gl_sources {
  const gl_source *at;
  size_t count;
} gl_sources;

/* Writes, flushes and empties the queue, releasing ring space batch by batch. The calling thread
 * runs the callbacks, and with `read_ahead` refills the rings while workers write. False if memory
 * ran out. */
bool gl_output_write(gl_output *output, gl_queue *queue, gl_sources from, bool read_ahead);

/* Leaves the stream and the file open. */
void gl_output_free(gl_output *output);

#endif
