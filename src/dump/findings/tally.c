#include "dump/findings/tally.h"

#include "tensor/sites.h"

static void add_number(measured *result, tally *numbers, uint32_t lane, double number) {
  if (isfinite(number)) {
    tally one = tally_of(number);
    tally_join(numbers, &one);
    return;
  }
  const trouble kind = isnan(number) ? NOT_A_NUMBER
                       : number > 0  ? POSITIVE_INFINITY
                                     : NEGATIVE_INFINITY;
  numbers->troubles[kind]++;
  result->lanes_with[kind] |= 1U << lane;
}

static void add_column(measured *result, tally *numbers, uint32_t index) {
  double column[32];
  size_t count = result->records;
  tally found = EMPTY_TALLY;
  read_column(result->group, index, count, column);
  for (size_t i = 0; i < count; i++) {
    found.minimum = GL_MIN(found.minimum, column[i]);
    found.maximum = GL_MAX(found.maximum, column[i]);
    found.sum += column[i];
  }
  /* A finite sum vouches for all its numbers. */
  if (isfinite(found.sum)) {
    found.sum *= TALLY_SCALE;
    found.finite = count;
    *numbers = found;
    return;
  }
  uint32_t lanes = result->group->lanes;
  for (size_t i = 0; i < count; i++, lanes &= lanes - 1)
    add_number(result, numbers, (uint32_t)__builtin_ctz(lanes), column[i]);
}

static void add_records(measured *result, uint32_t first, const bool *done) {
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(result->group); gl_cursor_next(&cursor, arguments);) {
    for (uint32_t i = 0; first + i < result->group->site->is.argument_count; i++) {
      for (uint32_t j = 0; !done[i] && j < element_count(&arguments[first + i]); j++) {
        gpulog_argument element = element_at(&arguments[first + i], j);
        add_number(result, &result->tallies[i], cursor.lane,
                   is_float(element.type) ? element.value.f : (double)number_of(&element));
      }
    }
  }
}

void measure(measured *result, const gl_group *group, uint32_t first) {
  const gl_site_definition *site = &group->site->is;
  bool done[GL_COUNT(result->tallies)];
  bool all_done = true;
  result->group = group;
  result->records = gl_count_lanes(group->selected);
  memset(result->lanes_with, 0, sizeof result->lanes_with);
  for (uint32_t i = 0; first + i < site->argument_count; i++) {
    result->tallies[i] = EMPTY_TALLY;
    done[i] = is_column(group, first + i);
    if (done[i])
      add_column(result, &result->tallies[i], first + i);
    done[i] |= site->types[first + i] == GPULOG_TYPE_STRING;
    all_done &= done[i];
  }
  if (!all_done)
    add_records(result, first, done);
  if (!gl_is_summary(group->site))
    return;
  /* A NaN among its figures only says that no element is finite. */
  result->lanes_with[NOT_A_NUMBER] = 0;
  for (uint32_t i = GL_SUMMARY_MIN; i <= GL_SUMMARY_RMS; i++)
    result->tallies[i].troubles[NOT_A_NUMBER] = 0;
}
