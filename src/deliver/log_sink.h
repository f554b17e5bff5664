/* Appends batches to the log. It keeps the log within GPULOG_FILE_LIMIT, and takes it up again
 * after a failure. The caller serializes its use. */
#ifndef GL_LOG_SINK_H
#define GL_LOG_SINK_H

#include "file/parts.h"

/* Of a part that is being made. */
#define GL_NEXT_SUFFIX ".part-next"

typedef void gl_log_holder(void *holder, int descriptor);

/* The caller zeroes it, and may set the first five. */
typedef struct gl_log_sink {
  uint64_t limit;      /* in bytes, or 0 */
  int32_t rank;        /* for its own notices */
  gl_log_holder *hold; /* gets each new part, before that takes the log's name */
  void *holder;
  struct gl_log_sink *elder; /* shares the limit, and its older parts go first; or NULL */

  gl_writer writer;
  char *path; /* NULL for a log that is neither rotated nor taken up again */
  gl_part part;
  uint64_t part_size;                   /* at which it is rotated */
  uint64_t size_before, records_before; /* what earlier sessions and runs put in that part */
  uint64_t oldest, older_size;          /* of the other parts */
  gl_buffer unwritten;                  /* the rest of a chunk that failed */
  uint64_t missed;                      /* records that no notice has counted yet */
} gl_log_sink;

/* These return 0 or an errno. `path` is that of a regular file whose lock the descriptor has, or
 * NULL. */
int gl_log_sink_start(gl_log_sink *log, int descriptor, const char *path);
/* The encoder holds the batch, and may be used again here. */
int gl_log_sink_append(gl_log_sink *log, gl_encoder *encoder, gl_batch batch);
/* After a failure, nothing may be appended until this has succeeded. */
int gl_log_sink_resume(gl_log_sink *log);
/* A log that has failed gets no end mark, so readers see it as cut. Without `unlock`, it stays
 * taken for as long as gpulog-rescue has it. */
int gl_close_part(gl_log_sink *log, bool sound, bool unlock);

/* Makes an elder of the log that a program has left, and clears up a rotation that was cut off. */
void gl_log_sink_inherit(gl_log_sink *log, const char *path);

/* Counts a batch that cannot be appended. */
void gl_log_sink_miss(gl_log_sink *log, gl_batch batch);
void gl_log_sink_free(gl_log_sink *log);

gl_part_name gl_with_suffix(const char *path, const char *suffix);
bool gl_is_at(gl_kept file, const char *path);

#endif
