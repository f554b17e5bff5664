/* A group's numbers, reduced once so that each map that takes them pays little. */
#ifndef DUMP_TALLY_H
#define DUMP_TALLY_H

#include "dump/common/value.h"

#include <math.h>

typedef enum trouble { NOT_A_NUMBER, POSITIVE_INFINITY, NEGATIVE_INFINITY, TROUBLES } trouble;

/* Where a site's or a log's first NaN or infinity is. Ranks need not keep pace, so between them the
 * step decides. Zeroed, it has met nothing. */
typedef struct onset {
  bool met;
  int32_t rank;
  int64_t step;
} onset;

/* Takes a group that has the trouble. True if that is now the first. */
static inline bool onset_moves(onset *first, const gl_group *group) {
  if (first->met && first->rank == group->rank)
    return false;
  int mark = gl_find_mark(group->labels, "step", strlen("step"));
  if (first->met && (mark < 0 || group->marks[mark] >= first->step))
    return false;
  *first = (onset){true, group->rank, mark < 0 ? INT64_MIN : group->marks[mark]};
  return true;
}

/* Sums are scaled by this, so that no sum of finite numbers overflows. */
#define TALLY_SCALE 0x1p-64

typedef struct tally {
  double minimum, maximum, sum; /* of the finite numbers */
  uint64_t finite, troubles[TROUBLES];
} tally;

#define EMPTY_TALLY ((tally){.minimum = INFINITY, .maximum = -INFINITY})

static inline tally tally_of(double finite) {
  return (tally){.minimum = finite, .maximum = finite, .sum = finite * TALLY_SCALE, .finite = 1};
}

static inline void tally_join(tally *into, const tally *other) {
  into->minimum = GL_MIN(into->minimum, other->minimum);
  into->maximum = GL_MAX(into->maximum, other->maximum);
  into->sum += other->sum;
  into->finite += other->finite;
  for (trouble kind = 0; kind < TROUBLES; kind++)
    into->troubles[kind] += other->troubles[kind];
}

static inline uint64_t nonfinite_count(const tally *numbers) {
  const uint64_t *counts = numbers->troubles;
  return counts[NOT_A_NUMBER] + counts[POSITIVE_INFINITY] + counts[NEGATIVE_INFINITY];
}

/* A mask covers many values, and leaves some. */
static inline bool is_mask(const gl_site *site, const tally *all) {
  const uint64_t count = all->troubles[NEGATIVE_INFINITY];
  return count > 1 && count >= all->finite / 1000 && all->finite &&
         !all->troubles[POSITIVE_INFINITY] && site->is.level < GPULOG_LEVEL_WARN;
}

typedef struct measured {
  const gl_group *group;
  uint32_t records;
  uint32_t lanes_with[TROUBLES];
  tally tallies[GPULOG_MAX_ARGUMENTS + 1];
} measured;

/* A -inf is left out, since it is mostly a mask's. */
static inline uint32_t bad_lanes(const measured *values) {
  return values->lanes_with[NOT_A_NUMBER] | values->lanes_with[POSITIVE_INFINITY];
}

static inline uint32_t nonfinite_lanes(const measured *values) {
  return bad_lanes(values) | values->lanes_with[NEGATIVE_INFINITY];
}

/* Takes the selected records' arguments from `first` on. */
void measure(measured *result, const gl_group *group, uint32_t first);

#endif
