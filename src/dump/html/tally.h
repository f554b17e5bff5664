/* A group's numbers, reduced once so that each map that takes them pays little. */
#ifndef DUMP_HTML_TALLY_H
#define DUMP_HTML_TALLY_H

#include "dump/common/value.h"
#include "dump/html/onset.h"
#include "dump/stages/summary.h"

#include <math.h>

/* Sums are scaled by this, so that no sum of finite numbers overflows. */
#define TALLY_SCALE 0x1p-64

typedef struct tally {
  double minimum, maximum, sum; /* of the finite numbers */
  uint64_t finite, nans, infinities;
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
  into->nans += other->nans;
  into->infinities += other->infinities;
}

typedef struct measured {
  const gl_group *group;
  uint32_t records;
  uint32_t lanes_with[TROUBLES];
  tally tallies[GPULOG_MAX_ARGUMENTS + 1];
} measured;

/* Takes the selected records' arguments from `first` on. Adds them to `summaries` too, if given. */
void measure(measured *result, const gl_group *group, uint32_t first, summary *summaries);

/* Appends a comma and the shortest of: value; [minimum, mean, maximum]; and those three with the
 * counts of finite numbers, NaNs and infinities. The first two have a number for each record. */
void tally_write(gl_buffer *out, const tally *numbers, uint64_t records);

#endif
