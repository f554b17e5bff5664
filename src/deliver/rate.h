/* GPULOG_RATE: lets so many records of each site through in a period, by their own times. */
#ifndef GL_RATE_H
#define GL_RATE_H

#include "deliver/losses.h"
#include "settings/settings.h"

/* Zeroed, with its limit set, it is ready. */
typedef struct gl_limiter {
  gl_rate limit;
  GL_VECTOR(struct gl_budget) budgets; /* by the site's index */
  uint64_t untold;                     /* skipped records that no notice has counted yet */
} gl_limiter;

/* Thins the queue from `first` on, and returns how many records that skipped. They are charged to
 * `site`, or to their own if that is NULL. */
uint64_t gl_limiter_apply(gl_limiter *limiter, gl_queue *queue, size_t first, const gl_site *site);

/* At the end of a round, queues the notices that are due. */
void gl_limiter_tell(gl_limiter *limiter, const gl_losses *out, bool last_round);

void gl_limiter_free(gl_limiter *limiter);

#endif
