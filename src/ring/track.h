/* Copies the next stretch of one track and finds the packets in it. */
#ifndef GL_TRACK_H
#define GL_TRACK_H

#include "ring/ring.h"

/* Sets ring->failed if it cannot. */
bool gl_ring_copy_store(gl_ring *ring, uint64_t offset, void *out, size_t size);

void gl_track_begin(gl_ring *ring, uint32_t index, const gl_look *look);

/* Replaces the track's entries. It may find none and yet not be done. */
void gl_track_refill(gl_ring *ring, uint32_t index);

#endif
