/* Finds the sound chunks of a file or pipe, and accounts for all that lies between them. */
#ifndef GL_SCANNER_H
#define GL_SCANNER_H

#include "file/chunk.h"

typedef enum gl_damage {
  GL_DAMAGE_OTHER,
  GL_DAMAGE_CUT,  /* a log has no end */
  GL_DAMAGE_STRAY /* bytes outside any log, so no log lacks anything */
} gl_damage;

typedef struct gl_scanner {
  int descriptor;
  gl_buffer problem; /* what the last failure was, without the file's name */
  gl_damage damage;  /* what the last call met */
  bool growing;      /* at GPULOG_END: a writer holds the file, so a later call may find more */
  bool impatient;    /* the caller may set it: a pipe that has gone quiet counts as growing */
  bool open_log;     /* chunks of a log have been seen, but not its end */

  gl_buffer bytes;
  size_t position;    /* in `bytes`, of the first one not accounted for */
  uint64_t offset;    /* of that byte in the file */
  uint64_t skipped;   /* bytes before it that belong to no sound chunk and are yet to be reported */
  uint64_t rechecked; /* bytes of payloads that failed their check */
  bool torn;          /* the skipped bytes hold the beginning of a header */
  bool recognized;    /* the file is a log, if perhaps a damaged one */
  const char *guess;  /* what else it looks like */
  int error;
  gl_header expected; /* the log_id, sequence and records_before of the next chunk */
  gl_history history;
  uint8_t inflated[sizeof((gl_history *)0)->bytes];
} gl_scanner;

/* "-" is standard input. Close the scanner whatever this returns. */
gpulog_status gl_scanner_open(gl_scanner *scanner, const char *path);

/* Reads from the descriptor's current offset, and takes it over. */
void gl_scanner_adopt(gl_scanner *scanner, int descriptor);
void gl_scanner_close(gl_scanner *scanner);

/* GPULOG_OK gives a start, record or end chunk, whose payload lasts until the next call. After
 * GPULOG_ERROR_DAMAGED, call again; other errors are final. */
gpulog_status gl_scanner_next(gl_scanner *scanner, gl_chunk *chunk);

#endif
