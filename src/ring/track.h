/* Copies the next stretch of one track, and finds its packets. */
#ifndef GL_TRACK_H
#define GL_TRACK_H

#include "ring/state.h"

/* Out of the store if that is in host memory, or else the mirror. Any thread may call it. */
void gl_ring_copy_from_host(const gl_ring *ring, uint32_t track, uint64_t position, void *out,
                            size_t size);

/* NULL for GL_NO_CELL, or if the cell's description cannot be read. */
const gl_site *gl_ring_site(gl_ring *ring, uint32_t cell);

void gl_track_begin(gl_ring *ring, uint32_t index, const gl_snapshot *snapshot);

/* Replaces the track's entries. It may find none and yet not be done. */
void gl_track_refill(gl_ring *ring, uint32_t index);

#endif
