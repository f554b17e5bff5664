/* Turns a ring's counters into records that say what is missing. */
#ifndef GL_LOSSES_H
#define GL_LOSSES_H

#include "deliver/collector.h"

/* At the end of a round. Adds to the collector's queue and counts. */
void gl_queue_losses(gl_collector *collector, const gl_source *source, bool last_round);

/* For lines that died with the program. */
void gl_queue_lost_lines(gl_collector *collector, const gl_ring *ring, uint64_t count);

#endif
