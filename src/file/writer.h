/* Appends chunks to a log file, from one thread at a time. */
#ifndef GL_WRITER_H
#define GL_WRITER_H

#include "base/descriptor.h"
#include "file/encoder.h"

typedef struct gl_writer {
  gl_kept file; /* the caller opens and closes it */
  bool abridge; /* the caller may set it, to have small batches written as short chunks */
  gl_history history;
  uint64_t log_id;
  uint64_t sequence;
  uint64_t records;
} gl_writer;

/* These return 0 or an errno. A log may start where an earlier one finished, in the same file.
 * While the caller holds an exclusive flock on the file, readers take the log as still growing
 * rather than cut short. */
int gl_writer_start(gl_writer *writer, int descriptor);
int gl_writer_append(gl_writer *writer, const gl_encoder *encoder);
int gl_writer_finish(gl_writer *writer);

#endif
