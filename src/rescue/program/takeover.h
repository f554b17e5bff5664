/* What gpulog-rescue holds for a program, and what it does with that when the program has ended. */
#ifndef GL_TAKEOVER_H
#define GL_TAKEOVER_H

#include "cuda/import.h"
#include "deliver/collector.h"
#include "rescue/channel.h"

typedef struct gl_held_ring {
  gl_ring ring;
  gl_import memory;
  int error; /* of the last read */
} gl_held_ring;

typedef struct gl_takeover {
  gl_request farewell; /* GL_HELLO if the program died */
  int text;            /* a descriptor, or -1 */
  char *log, *pattern;
  gl_collector collector;
  gl_log_sink programs_log;
  gl_held_ring rings[GL_MAX_RINGS]; /* the host's first */
  size_t count;
} gl_takeover;

/* Writes what is left in the rings to the program's text and to FILE.rescued. */
void gl_take_over(gl_takeover *held);

#endif
