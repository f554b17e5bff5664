/* The process that wrote a log, as its start chunk names it. */
#ifndef GL_OWNER_H
#define GL_OWNER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct gl_owner {
  int id; /* 0 if it is not known, or is on another host and so cannot be asked about */
  int64_t begun_ns;
} gl_owner;

gl_owner gl_owner_of(int descriptor);
bool gl_owner_lives(gl_owner owner);

#endif
