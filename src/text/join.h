/* Joins the pieces that each thread prints into whole lines, for GPULOG_JOIN and --join. */
#ifndef GL_JOIN_H
#define GL_JOIN_H

#include "record/maker.h"

/* The caller zeroes it, and sets up the maker, which gets the lines. */
typedef struct gl_joiner {
  gl_maker maker;
  uint64_t run;  /* the caller may change it: pieces of two runs are never joined */
  uint64_t open; /* lines that are unfinished */
  size_t open_bytes;
  struct gl_line **buckets, *oldest, *newest;
  gl_buffer piece;
} gl_joiner;

/* False if the group needs no joining, and so is left to the caller. A line is selected if any of
 * its pieces is. */
bool gl_join(gl_joiner *joiner, const gl_group *group);

/* Gives out the unfinished lines whose first piece had come by that time, oldest first. */
void gl_joiner_flush(gl_joiner *joiner, int64_t taken_ns);

void gl_joiner_free(gl_joiner *joiner);

#endif
