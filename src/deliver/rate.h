/* GPULOG_RATE: lets so many records of each site through in a period, by their own times. */
#ifndef GL_RATE_H
#define GL_RATE_H

#include "deliver/losses.h"
#include "settings/settings.h"

/* Zeroed, it is ready. */
typedef struct gl_limiter {
  GL_VECTOR(struct gl_budget) budgets; /* by the site's index */
  uint64_t untold;                     /* skipped records that no notice has counted yet */
} gl_limiter;

/* Charges the group to `site`, and returns how many of its records may pass. */
uint32_t gl_limiter_allow(gl_limiter *limiter, gl_rate limit, const gl_site *site,
                          const gl_group *group);

/* At the end of a round, makes the notices that are due. */
void gl_limiter_tell(gl_limiter *limiter, gl_rate limit, gl_losses *out, bool last_round);

#endif
