/* Which kernels or functions the user asked for. */
#ifndef GL_GLOB_H
#define GL_GLOB_H

#include "base/buffer.h"

/* Zeroed, it takes everything. */
typedef struct gl_glob_list {
  size_t size;
  char text[4096]; /* each glob without its spaces, and a NUL */
} gl_glob_list;

/* Adds the globs of a list, whose commas are those outside brackets; "" and "all" add none. On
 * failure appends the cause to `problem`, and adds nothing. */
bool gl_parse_globs(const char *text, gl_glob_list *list, gl_buffer *problem);

/* Case and spaces do not matter, and a glob may leave out the name's return type, namespaces,
 * template arguments and parameters. No glob matches an empty name. */
bool gl_globs_match(const gl_glob_list *list, const char *name);

#endif
