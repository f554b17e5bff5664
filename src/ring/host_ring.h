/* Writes host records. They have a ring like a device's, so that one reader serves both and
 * gpulog-rescue finds them after a crash. The caller serializes these calls. */
#ifndef GL_HOST_RING_H
#define GL_HOST_RING_H

#include "ring/ring.h"

#define GL_HOST_SHAPE ((gl_shape){8 << 20, 8 << 20, GPULOG_HOST, GL_HOST_STORE | GL_DROP})

/* GL_NO_CELL if there is none. */
uint32_t gl_host_ring_cell(gl_ring *ring, const char *description);

/* False if the ring has no room now. */
bool gl_host_ring_write(gl_ring *ring, uint32_t cell, const char *description,
                        const uint32_t *words, uint32_t count, uint32_t thread, int64_t time_ns);

/* Records what gpulog told the user. */
void gl_host_ring_report(gl_ring *ring, gpulog_level level, const char *text, int cuda_error,
                         uint32_t thread);

void gl_host_ring_count_lost(gl_ring *ring, uint32_t cell, uint32_t word_count);

/* Whether this is among the site's first `wanted` records. If not, it is counted. */
bool gl_host_ring_among_first(gl_ring *ring, uint32_t cell, uint64_t wanted);

#endif
