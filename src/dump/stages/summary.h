/* What --stats knows of one argument's numbers, in fixed memory and one pass. */
#ifndef DUMP_SUMMARY_H
#define DUMP_SUMMARY_H

#include "dump/common/value.h"

enum { SUMMARY_BINS = 128 };

/* Zeroed, it is empty. Only finite numbers count toward the range, sum and histogram. */
typedef struct summary {
  uint64_t finite, nans, infinities, negative_infinities; /* the last are among the others */
  long double minimum, maximum, sum;
  double low, high; /* the minimum and maximum, in a type that is quicker to load */
  /* A number x is in bins[floor(x * scale) mod SUMMARY_BINS]. The scale is a power of two, so when
   * the range grows whole bins join, and the result does not depend on the numbers' order. */
  double scale;
  uint64_t bins[SUMMARY_BINS];
} summary;

void summary_add(summary *numbers, long double number);

/* As summary_add for each, and several times faster. */
void summary_add_column(summary *numbers, const double *column, size_t count);

/* Follows the adding of a tensor's summary, so that the NaNs and infinities are the tensor's. They
 * go to the arguments that count them. */
void summary_go_by_counts(summary *all, const gl_group *group);

/* Spells the minimum, mean or maximum. A float gets 7 digits, or with `exact` all that it needs. */
typedef enum figure { MINIMUM, MEAN, MAXIMUM, FIGURES } figure;
extern const char *const figure_names[FIGURES];
void summary_append_figure(const summary *numbers, figure which, uint8_t code, bool exact,
                           gl_buffer *out);

/* Bars from the minimum to the maximum. Needs a finite number. */
void summary_append_histogram(const summary *numbers, gl_buffer *out);

#endif
