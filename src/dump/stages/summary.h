/* What --stats knows of one argument's numbers, in fixed memory and one pass. */
#ifndef DUMP_SUMMARY_H
#define DUMP_SUMMARY_H

#include "dump/common/value.h"

enum { SUMMARY_BINS = 128 };

/* Zeroed, it is empty. Only finite numbers count toward the range, sum and histogram. */
typedef struct summary {
  uint64_t finite, nans, infinities, negative_infinities; /* the last are among the others */
  long double minimum, maximum, sum;
  /* A double is quicker. These are the minimum and maximum again, and the few numbers that are not
   * in the sum yet, scaled down so that they cannot overflow. */
  double low, high, recent_sum;
  uint64_t recent_count;
  /* A number x is in bins[floor(x * scale) mod SUMMARY_BINS]. The scale is a power of two, so when
   * the range grows whole bins join, and the result does not depend on the numbers' order. */
  double scale;
  uint64_t bins[SUMMARY_BINS];
} summary;

/* Adds the selected records' arguments from `first` on, each to its own summary. */
void summarize(summary *all, const gl_group *group, uint32_t first);

/* Spells the minimum, mean or maximum. A float gets 7 digits, or with `exact` all that it needs. */
typedef enum figure { MINIMUM, MEAN, MAXIMUM, FIGURES } figure;
extern const char *const figure_names[FIGURES];
void summary_append_figure(const summary *numbers, figure which, uint8_t code, bool exact,
                           gl_buffer *out);

/* Bars from the minimum to the maximum. Needs a finite number. */
void summary_append_histogram(const summary *numbers, gl_buffer *out);

#endif
