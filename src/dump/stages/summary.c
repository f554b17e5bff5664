#include "dump/stages/summary.h"

#include "tensor/sites.h"

#include <math.h>

enum { BARS = 16, SLICES = 8, FINEST_EXPONENT = 1000, INDEX_BITS = 50, MOST_RECENT = 64 };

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

static void add_number(summary *numbers, long double number) {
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

/* As add_number for each, and several times faster. */
static inline void add_column(summary *numbers, const double *column, size_t count) {
  double sum = numbers->recent_sum;
  uint64_t inside = 0;
  for (size_t i = 0; i < count; i++) {
    if (column[i] >= numbers->low && column[i] <= numbers->high && numbers->finite) {
      inside++;
      sum += column[i] / MOST_RECENT;
      numbers->bins[(uint64_t)bin_index(column[i], numbers->scale) % SUMMARY_BINS]++;
    } else {
      add_number(numbers, column[i]);
    }
  }
  numbers->finite += inside;
  numbers->recent_sum = sum;
  if ((numbers->recent_count += inside) < MOST_RECENT / 2)
    return;
  numbers->sum += (long double)sum * MOST_RECENT;
  numbers->recent_sum = 0;
  numbers->recent_count = 0;
}

/* The NaNs and infinities of a tensor's summary are the tensor's, and go to the arguments that
 * count them. */
static void go_by_counts(summary *all, const gpulog_argument *arguments) {
  for (uint32_t i = GL_SUMMARY_MIN; i <= GL_SUMMARY_RMS; i++)
    all[i].nans = 0;
  all[GL_SUMMARY_NANS].nans += arguments[GL_SUMMARY_NANS].value.u;
  for (uint32_t i = GL_SUMMARY_INFS; i <= GL_SUMMARY_NEG_INFS; i++)
    all[i].infinities += arguments[i].value.u;
  all[GL_SUMMARY_NEG_INFS].negative_infinities = all[GL_SUMMARY_NEG_INFS].infinities;
}

static void add_others(summary *all, const gl_group *group, uint32_t first) {
  const gl_site_definition *site = &group->site->is;
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    for (uint32_t i = first; i < site->argument_count; i++) {
      if (site->types[i] == GPULOG_TYPE_STRING || is_column(group, i))
        continue;
      for (uint32_t j = 0; j < element_count(&arguments[i]); j++) {
        gpulog_argument element = element_at(&arguments[i], j);
        add_number(&all[i - first], number_of(&element));
      }
    }
    if (gl_is_summary(group->site))
      go_by_counts(all, arguments);
  }
}

void summarize(summary *all, const gl_group *group, uint32_t first) {
  const gl_site_definition *site = &group->site->is;
  const size_t count = gl_count_lanes(group->selected);
  double column[32];
  bool others = false;
  for (uint32_t i = first; i < site->argument_count; i++) {
    if (!is_column(group, i))
      others |= site->types[i] != GPULOG_TYPE_STRING;
    else if (count == 1) /* for which the compiler makes a copy with no loops */
      add_column(&all[i - first], read_column(group, i, 1, column), 1);
    else
      add_column(&all[i - first], read_column(group, i, count, column), count);
  }
  if (others)
    add_others(all, group, first);
}

const char *const figure_names[FIGURES] = {"minimum", "mean", "maximum"};

void summary_append_figure(const summary *numbers, figure which, uint8_t code, bool exact,
                           gl_buffer *out) {
  const long double mean = (numbers->sum + (long double)numbers->recent_sum * MOST_RECENT) /
                           (long double)numbers->finite;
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
