/* While a sink stands still, packets go from the ring to a temporary file, so that kernels can go
 * on. The reader takes them from there. These calls need the ring's lock. */
#ifndef GL_SPOOL_H
#define GL_SPOOL_H

#include "ring/state.h"

/* Past this many bytes, kernels wait for the sink. */
#define GL_SPOOL_LIMIT (4ULL << 30)

/* Frees the space of these committed packets, which start at the tail. If they cannot be written,
 * they are dropped and counted. Returns whether it has just made the file. */
bool gl_spool_take(gl_ring *ring, uint64_t tail, const char *packets, size_t size);

/* Frees the space from the tail to `end`, in which no packet was ever finished. */
void gl_spool_give_up(gl_ring *ring, uint64_t tail, uint64_t end);

/* How many bytes the file holds. It is emptied once they have all been delivered. */
uint64_t gl_spool_size(gl_ring *ring);

/* For positions that it holds. What cannot be read comes as zeros. */
void gl_spool_read(const gl_ring *ring, uint64_t position, char *out, size_t size);

#endif
