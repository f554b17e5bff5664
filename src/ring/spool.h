/* While a sink stands still, packets go from the ring to a temporary file, so that kernels can go
 * on. The reader takes them from there. These calls need the ring's lock. */
#ifndef GL_SPOOL_H
#define GL_SPOOL_H

#include "ring/state.h"

/* Past this many bytes, kernels wait for the sink. */
#define GL_SPOOL_LIMIT (4ULL << 30)

/* These two free the space of committed packets that start at the tail. The first returns 0, or an
 * errno if it has not. The second counts them as lost, for that reason. */
int gl_spool_append(gl_ring *ring, uint64_t tail, const char *packets, size_t size);
void gl_spool_drop(gl_ring *ring, uint64_t tail, const char *packets, size_t size, int error);

/* Frees the space from the tail to `end`, in which no packet was ever finished. */
void gl_spool_give_up(gl_ring *ring, uint64_t tail, uint64_t end);

/* How many bytes the file holds. It is emptied once they have all been delivered. */
uint64_t gl_spool_size(gl_ring *ring);

/* For positions that it holds. What cannot be read comes as zeros. */
void gl_spool_read(const gl_ring *ring, uint64_t position, char *out, size_t size);

#endif
