#include "deliver/rate.h"

#include "base/now.h"

#define LEAST_BETWEEN_NOTICES_NS (10 * GL_SECOND)

/* A site's period starts with its first record, by the time at which that was logged. */
typedef struct gl_budget {
  const gl_site *site; /* NULL until its first record */
  int64_t start_ns;    /* of its period */
  uint64_t left;
  uint64_t untold;
  int64_t told_ns;
  int32_t device; /* of the last that was skipped */
} budget;

uint32_t gl_limiter_allow(gl_limiter *limiter, gl_rate limit, const gl_site *site,
                          const gl_group *group) {
  const uint32_t count = gl_count_lanes(group->lanes);
  if (!gl_extend(&limiter->budgets, site->index + 1))
    return count;
  budget *one = &limiter->budgets.at[site->index];
  if (!one->site || group->time_ns >= one->start_ns + limit.period_ns) {
    one->site = site;
    one->start_ns = group->time_ns;
    one->left = (uint64_t)limit.count;
  }
  const uint32_t allowed = (uint32_t)GL_MIN(count, one->left);
  one->left -= allowed;
  one->untold += count - allowed;
  one->device = allowed < count ? group->device : one->device;
  limiter->untold += count - allowed;
  return allowed;
}

void gl_limiter_tell(gl_limiter *limiter, gl_rate limit, gl_losses *out, bool last_round) {
  const int64_t pause = GL_MAX(limit.period_ns, LEAST_BETWEEN_NOTICES_NS);
  GL_EACH (one, &limiter->budgets) {
    if (!one->untold || (!last_round && one->told_ns && gl_now_ns() < one->told_ns + pause))
      continue;
    gl_queue_over_rate(out, one->device, one->site, one->untold);
    limiter->untold -= one->untold;
    one->untold = 0;
    one->told_ns = gl_now_ns();
  }
}
