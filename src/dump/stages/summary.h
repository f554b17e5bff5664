/* What --stats knows of one argument's numbers, in fixed memory and one pass. */
#ifndef DUMP_SUMMARY_H
#define DUMP_SUMMARY_H

#include "base/buffer.h"

#include <stdint.h>

enum { SUMMARY_BINS = 128 };

/* Zeroed, it is empty. Only finite numbers count toward the range, sum and histogram. */
typedef struct summary {
  uint64_t finite, nans, infinities;
  long double minimum, maximum, sum;
  /* A number x is in bins[floor(x * scale) mod SUMMARY_BINS]. The scale is a power of two, so when
   * the range grows whole bins join, and the result does not depend on the numbers' order. */
  double scale;
  uint64_t bins[SUMMARY_BINS];
} summary;

void summary_add(summary *numbers, long double number);

/* The same for a warp's 32-bit numbers, several times faster. */
void summary_add_column(summary *numbers, const double *column, size_t count);

/* Bars from the minimum to the maximum. Needs a finite number. */
void summary_append_histogram(const summary *numbers, gl_buffer *out);

#endif
