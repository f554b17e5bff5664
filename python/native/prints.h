/* A log in memory, of the chunks that have a printf in them. tensors() gives it to gpulog-dump, so
 * it needs no file, and a file that is written again does not change what was read. */
#ifndef GL_PRINTS_H
#define GL_PRINTS_H

#include "file/writer.h"

/* Zeroed, it is empty. */
typedef struct gl_prints {
  gl_writer numbering;
  gl_buffer bytes;
} gl_prints;

/* `bytes` is NULL if some were not kept. */
typedef void gl_prints_taker(const char *bytes, size_t size);

void gl_prints_add(gl_prints *prints, gl_chunk chunk);

/* Hands over what has been added since the last call. */
void gl_prints_take(gl_prints *prints, gl_prints_taker *take);

#endif
