/* Appends chunks to a log file, from one thread at a time. */
#ifndef GL_WRITER_H
#define GL_WRITER_H

#include "base/descriptor.h"
#include "file/encoder.h"

/* A file's place in a log that has been rotated. */
typedef struct gl_part {
  uint64_t number;  /* from 1 */
  uint64_t series;  /* the log id that the first part starts with */
  uint64_t earlier; /* records in the parts before it */
} gl_part;

typedef struct gl_writer {
  gl_kept file; /* the caller opens and closes it */
  bool abridge; /* the caller may set it, to have small batches written as short chunks */
  /* The caller may set it. It gets the rest of a chunk that fails, with which the log can go on. */
  gl_buffer *unwritten;
  uint64_t size; /* of the chunks, in bytes */
  gl_history history;
  uint64_t log_id;
  uint64_t sequence;
  uint64_t records;
} gl_writer;

/* These return 0 or an errno. A log may start where an earlier one finished, in the same file.
 * While the caller holds an exclusive flock on the file, readers take the log as still growing
 * rather than cut short. */
int gl_writer_start(gl_writer *writer, int descriptor);
int gl_writer_start_part(gl_writer *writer, int descriptor, gl_part part);
int gl_writer_append(gl_writer *writer, const gl_encoder *encoder);
int gl_writer_finish(gl_writer *writer);

/* Completes the header of the next chunk, for a caller that stores it by other means. */
void gl_writer_number(gl_writer *writer, gl_header *header);

#endif
