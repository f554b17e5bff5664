/* The times that --since and --until take. */
#ifndef DUMP_MOMENT_H
#define DUMP_MOMENT_H

#include "base/buffer.h"

#include <stdint.h>

typedef struct moment {
  bool given;
  bool relative; /* to a file's first record, rather than to 1970 */
  int64_t nanoseconds;
} moment;

/* On failure appends what is allowed to `problem`. */
bool moment_parse(const char *text, moment *result, gl_buffer *problem);

/* Nanoseconds since 1970, or `otherwise` if no moment was given. */
int64_t moment_resolve(const moment *when, int64_t origin, int64_t otherwise);

#endif
