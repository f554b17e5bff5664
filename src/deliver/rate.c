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

typedef struct thinning {
  gl_limiter *limiter;
  const gl_site *site;
  uint64_t skipped;
} thinning;

static uint32_t allow(void *context, const gl_group *group) {
  thinning *work = context;
  const gl_rate *limit = &work->limiter->limit;
  const gl_site *site = work->site ? work->site : group->site;
  const uint32_t count = gl_count_lanes(group->lanes);
  if (!gl_extend(&work->limiter->budgets, site->index + 1))
    return count;
  budget *one = &work->limiter->budgets.at[site->index];
  if (!one->site || group->time_ns >= one->start_ns + limit->period_ns) {
    one->site = site;
    one->start_ns = group->time_ns;
    one->left = (uint64_t)limit->count;
  }
  const uint32_t allowed = (uint32_t)GL_MIN(count, one->left);
  one->left -= allowed;
  one->untold += count - allowed;
  one->device = allowed < count ? group->device : one->device;
  work->skipped += count - allowed;
  return allowed;
}

uint64_t gl_limiter_apply(gl_limiter *limiter, gl_queue *queue, size_t first, const gl_site *site) {
  thinning work = {limiter, site, 0};
  gl_queue_thin(queue, first, allow, &work);
  limiter->untold += work.skipped;
  return work.skipped;
}

void gl_limiter_tell(gl_limiter *limiter, const gl_losses *out, bool last_round) {
  const int64_t pause = GL_MAX(limiter->limit.period_ns, LEAST_BETWEEN_NOTICES_NS);
  GL_EACH (one, &limiter->budgets) {
    if (!one->untold || (!last_round && one->told_ns && gl_now_ns() < one->told_ns + pause))
      continue;
    gl_queue_over_rate(out, one->device, one->site, one->untold);
    limiter->untold -= one->untold;
    one->untold = 0;
    one->told_ns = gl_now_ns();
  }
}

void gl_limiter_free(gl_limiter *limiter) {
  gl_vector_free(&limiter->budgets);
}
