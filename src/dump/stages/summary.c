#include "dump/stages/summary.h"

#include "dump/common/console.h"
#include "tensor/sites.h"

#include <math.h>

enum { BARS = 16, SLICES = 8, FINEST_EXPONENT = 1000, INDEX_BITS = 50 };

static int64_t bin_index(double number, double scale) {
  double scaled = number * scale;
  int64_t whole = (int64_t)scaled;
  return whole - ((double)whole > scaled);
}

static void widen(summary *numbers, long double minimum, long double maximum) {
  double largest = (double)GL_MAX(-minimum, maximum);
  double scale = numbers->finite ? numbers->scale : ldexp(1, FINEST_EXPONENT);
  if (largest * scale > (double)(1ULL << INDEX_BITS))
    scale = ldexp(1, INDEX_BITS - 1 - ilogb(largest));
  while (bin_index((double)maximum, scale) - bin_index((double)minimum, scale) >= SUMMARY_BINS)
    scale /= 2;
  if (numbers->finite && scale != numbers->scale) {
    uint64_t joined[SUMMARY_BINS] = {0};
    int shift = GL_MIN(ilogb(numbers->scale) - ilogb(scale), 62);
    int64_t last = bin_index((double)numbers->maximum, numbers->scale);
    for (int64_t i = bin_index((double)numbers->minimum, numbers->scale); i <= last; i++)
      joined[(uint64_t)(i >> shift) % SUMMARY_BINS] += numbers->bins[(uint64_t)i % SUMMARY_BINS];
    memcpy(numbers->bins, joined, sizeof joined);
  }
  numbers->scale = scale;
  numbers->low = (double)(numbers->minimum = minimum);
  numbers->high = (double)(numbers->maximum = maximum);
}

void summary_add(summary *numbers, long double number) {
  if (!isfinite(number)) {
    ++*(isnan(number) ? &numbers->nans : &numbers->infinities);
    numbers->negative_infinities += number < 0;
    return;
  }
  if (!numbers->finite)
    widen(numbers, number, number);
  else if (number < numbers->minimum || number > numbers->maximum)
    widen(numbers, GL_MIN(number, numbers->minimum), GL_MAX(number, numbers->maximum));
  numbers->finite++;
  numbers->sum += number;
  numbers->bins[(uint64_t)bin_index((double)number, numbers->scale) % SUMMARY_BINS]++;
}

void summary_add_column(summary *numbers, const double *column, size_t count) {
  double sum = 0; /* of 32nds, which cannot overflow */
  size_t inside = 0;
  for (size_t i = 0; i < count; i++) {
    if (column[i] >= numbers->low && column[i] <= numbers->high && numbers->finite) {
      inside++;
      sum += column[i] / 32;
      numbers->bins[(uint64_t)bin_index(column[i], numbers->scale) % SUMMARY_BINS]++;
    } else {
      summary_add(numbers, column[i]);
    }
  }
  numbers->finite += inside;
  numbers->sum += 32.0L * sum;
}

const char *const figure_names[FIGURES] = {"minimum", "mean", "maximum"};

void summary_append_figure(const summary *numbers, figure which, uint8_t code, bool exact,
                           gl_buffer *out) {
  const long double mean = numbers->sum / (long double)numbers->finite;
  const long double figures[FIGURES] = {
      numbers->minimum, GL_MAX(GL_MIN(mean, numbers->maximum), numbers->minimum), numbers->maximum};
  const gpulog_type type = gl_type_scalar(code);
  if (!is_float(type) && (which != MEAN || type == GPULOG_TYPE_POINTER))
    append_number(out, type, figures[which]);
  else if (exact)
    append_number(out, GPULOG_TYPE_FLOAT64, figures[which]);
  else
    gl_buffer_printf(out, "%.7Lg", figures[which]);
}

void summary_append_histogram(const summary *numbers, gl_buffer *out) {
  static const char *const heights[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  double bars[BARS] = {0};
  double tallest = 0;
  int64_t first = bin_index((double)numbers->minimum, numbers->scale);
  int64_t count = bin_index((double)numbers->maximum, numbers->scale) - first + 1;
  /* A bin may straddle two bars, so it is dealt out in slices. */
  for (int64_t i = 0; i < count * SLICES; i++) {
    double *bar = &bars[count == 1 ? 0 : i * BARS / (count * SLICES)];
    *bar += (double)numbers->bins[(uint64_t)(first + i / SLICES) % SUMMARY_BINS];
    tallest = GL_MAX(tallest, *bar);
  }
  for (size_t i = 0; i < (count == 1 ? 1 : BARS); i++)
    append_text(out, heights[bars[i] > 0 ? GL_MAX(lround(bars[i] / tallest * 8), 1) : 0]);
}

void summary_go_by_counts(summary *all, const gl_group *group) {
  argument_list arguments;
  read_lane(group, (uint32_t)__builtin_ctz(group->selected), arguments);
  for (uint32_t i = GL_SUMMARY_MIN; i <= GL_SUMMARY_RMS; i++)
    all[i].nans = 0;
  all[GL_SUMMARY_NANS].nans += arguments[GL_SUMMARY_NANS].value.u;
  for (uint32_t i = GL_SUMMARY_INFS; i <= GL_SUMMARY_NEG_INFS; i++)
    all[i].infinities += arguments[i].value.u;
  all[GL_SUMMARY_NEG_INFS].negative_infinities = all[GL_SUMMARY_NEG_INFS].infinities;
}
