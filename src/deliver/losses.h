/* Turns a ring's counters into records that say what is missing. */
#ifndef GL_LOSSES_H
#define GL_LOSSES_H

#include "record/maker.h"
#include "ring/ring.h"

#include <gpulog/gpulog.h>

/* Where notices go, and the counts that they add to. */
typedef struct gl_losses {
  gl_maker maker;
  int32_t rank;
  gpulog_stats stats;
  uint64_t skipped[GL_MAX_RINGS]; /* by device, the host first */
} gl_losses;

/* At the end of a round. */
void gl_queue_losses(gl_losses *out, const gl_source *source, bool last_round);

void gl_queue_over_rate(gl_losses *out, int32_t device, const gl_site *site, uint64_t count);

/* For lines that died with the program. */
void gl_queue_lost_lines(gl_losses *out, uint64_t count);

#endif
