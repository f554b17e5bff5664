/* Records that kernels wrote into an early buffer, on their way into a ring's rounds. There they
 * are merged by time with the ring's own. */
#ifndef GL_EARLY_H
#define GL_EARLY_H

#include "ring/state.h"

/* Takes over the entries' words, unless memory ran out. Their sites must outlast the ring, their
 * times are the GPU's, and their `order` is a time that never falls. Any thread may call it. */
bool gl_ring_add_early(gl_ring *ring, const gl_entry *entries, size_t count, uint64_t lost,
                       uint64_t skipped);

/* The rest are for ring.c. What is added after a round's beginning waits for the next. */
void gl_early_begin(gl_ring *ring);
/* The next early entry if it comes before `next`, which may be NULL. Otherwise `next`. */
gl_entry *gl_early_before(gl_ring *ring, gl_entry *next);
void gl_early_free(gl_early_queue *queue);

#endif
