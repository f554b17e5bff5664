/* Writes host records. They have a ring like a device's, so that one reader serves both and
 * gpulog-rescue finds them after a crash. As there, a writer takes its position with one atomic
 * addition and then fills it, so threads need no common lock and their records have one order. */
#ifndef GL_HOST_RING_H
#define GL_HOST_RING_H

#include "ring/ring.h"

#define GL_HOST_SHAPE ((gl_shape){8 << 20, 8 << 20, GPULOG_HOST, GL_HOST_STORE | GL_DROP})

typedef struct gl_host_record {
  const char *description;
  const uint32_t *words; /* NULL for want of memory */
  uint32_t count;
  uint32_t thread;
  uint64_t first; /* gpulog_first's limit, or ~0 */
  int64_t time_ns;
} gl_host_record;

typedef enum gl_fate { GL_WRITTEN, GL_COUNTED, GL_RING_FULL, GL_NO_RING } gl_fate;

/* `credit` is room that has been set aside for this writer. It starts at 0, and only one thread at
 * a time may use it. Without `can_retry`, a record that finds the ring full is counted as lost. */
gl_fate gl_host_ring_write(gl_ring *ring, uint32_t *credit, gl_host_record *record, bool can_retry);

/* The record of something that gpulog told the user. Its parts go into `memory`. */
gl_host_record gl_host_report(gl_buffer *memory, gpulog_level level, const char *text,
                              int cuda_error);

#endif
