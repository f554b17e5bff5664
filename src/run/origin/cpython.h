/* Reads the calling thread's Python frames from CPython's own structures, with no GIL. That is safe
 * because they stand still during its call, and keep alive all that is read, which is immutable. */
#ifndef GL_CPYTHON_H
#define GL_CPYTHON_H

#include "base/buffer.h"
#include "base/map.h"

#include <stdint.h>

/* A str as Python holds it. */
typedef struct gl_str {
  const char *bytes;
  uint32_t size, width; /* in bytes: of all, and of a character */
} gl_str;

typedef struct gl_python_frame {
  const char *code;
  int64_t offset; /* of the instruction, in bytes */
} gl_python_frame;

typedef struct gl_python_code {
  gl_str name;
  int first_line;
  gl_key line_table;
} gl_python_code;

/* Where a walk starts. NULL if there are no frames, or the version is unknown. */
const char *gl_python_stack(void);

/* The next frame outwards that a traceback would show. After the last, it has no code. */
gl_python_frame gl_python_next(const char **stack);

gl_str gl_python_file(const char *code);
gl_python_code gl_python_code_of(const char *code);
void gl_str_append_utf8(gl_buffer *out, gl_str text);

/* The line, or 0. Cuts the code's table down to the bytes that decide it. */
int gl_python_line(gl_python_code *code, int64_t offset);

#endif
