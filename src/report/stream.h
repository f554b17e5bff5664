/* Writes to one of the program's streams, whatever the program does meanwhile. stdio alone will not
 * do: it drops its buffer when a signal interrupts it, and the stream's lock may be held by a
 * thread that is waiting for this write. */
#ifndef GL_STREAM_H
#define GL_STREAM_H

#include <stdio.h>

/* After what the stream has buffered. Returns 0 or an errno. */
int gl_stream_write(FILE *stream, const char *bytes, size_t size);

/* For a stream with no descriptor. Some thread must hold its lock on the caller's behalf. */
int gl_stream_write_unlocked(FILE *stream, const char *bytes, size_t size);

#endif
