/* What the files of this part share. */
#ifndef GL_CALLER_H
#define GL_CALLER_H

#include "run/origin/origin.h"

#include <limits.h>
#include <stdint.h>

enum { GL_NATIVE_FRAMES = 20, GL_SHOWN_FRAMES = 3 };

/* A program or library, with enough to tell whether its file is still the one that was loaded. */
typedef struct gl_binary {
  int64_t modified_ns;
  uint64_t build_id, build_id_offset; /* its first word and where the file has it, or zeros */
  char path[PATH_MAX];                /* kept only up to its end */
} gl_binary;

typedef struct gl_native_frame {
  const gl_binary *binary;
  uintptr_t address; /* within the call instruction, as the file has it */
} gl_native_frame;

struct gl_caller {
  const char *text; /* Python's frames, which are put into words while they still exist */
  size_t count;
  gl_native_frame frames[GL_NATIVE_FRAMES]; /* the innermost first */
};

const gl_caller *gl_native_caller(const void *return_address);

#endif
