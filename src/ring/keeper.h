/* Makes room in a ring whose writers wait. It makes no CUDA call, so none of the program's can
 * block it, and it only looks at one word until a writer has found the ring full. docs/ring.md has
 * the protocol. */
#ifndef GL_KEEPER_H
#define GL_KEEPER_H

#include "ring/state.h"

typedef struct gl_keeper gl_keeper;

typedef struct gl_keeper_hooks {
  /* Delivers what is in host memory. It gets a thread of its own, since a sink may block it.
   * NULL for a late keeper, which comes after the sinks have closed, and only spools. */
  void (*deliver)(void *context, bool spool_is_full);
  /* The ring has got a spool. This must not block for long. */
  void (*share)(void *context, const gl_ring *ring, int spool);
  void *context;
} gl_keeper_hooks;

/* Returns 0 or an errno. */
int gl_keeper_start(gl_keeper **made, gl_ring *ring, gl_keeper_hooks hooks);

/* Takes NULL. From now on writers do not wait. Without `join`, a delivery that is under way is left
 * to end by itself, and nothing may be freed. */
void gl_keeper_stop(gl_keeper *self, bool join);

#endif
