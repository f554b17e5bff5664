#include "dump/html/tally.h"

#include "dump/html/json.h"

/* False for a NaN or an infinity. */
static bool add_number(tally *numbers, double number) {
  if (!isfinite(number)) {
    ++*(isnan(number) ? &numbers->nans : &numbers->infinities);
    return false;
  }
  tally one = tally_of(number);
  tally_join(numbers, &one);
  return true;
}

static bool is_column(const gl_group *group, uint32_t index) {
  uint8_t code = group->site->is.types[index];
  return group->selected == group->lanes && !gl_type_has_tail(code) &&
         (gl_scalar_words(code) == 1 || code == GPULOG_TYPE_FLOAT64);
}

static void read_column(const gl_group *group, uint32_t index, size_t count, double column[32]) {
  uint8_t code = group->site->is.types[index];
  const uint32_t *words = group->words + group->site->first_column[index] * count;
  for (size_t i = 0; i < count; i++) {
    if (code == GPULOG_TYPE_FLOAT64) {
      uint64_t bits = words[i] | (uint64_t)words[count + i] << 32;
      memcpy(&column[i], &bits, sizeof bits);
    } else if (code == GPULOG_TYPE_FLOAT32) {
      float narrow;
      memcpy(&narrow, &words[i], sizeof narrow);
      column[i] = narrow;
    } else {
      column[i] = code == GPULOG_TYPE_INT32 ? (double)(int32_t)words[i] : (double)words[i];
    }
  }
}

/* False if the column's sum is not finite, and its numbers have to be looked at one by one. */
static bool add_column(tally *numbers, summary *whole, const gl_group *group, uint32_t index,
                       size_t count) {
  double column[32];
  tally found = EMPTY_TALLY;
  read_column(group, index, count, column);
  for (size_t i = 0; i < count; i++) {
    found.minimum = GL_MIN(found.minimum, column[i]);
    found.maximum = GL_MAX(found.maximum, column[i]);
    found.sum += column[i];
  }
  if (!isfinite(found.sum))
    return false;
  found.sum *= TALLY_SCALE;
  found.finite = count;
  *numbers = found;
  if (whole)
    summary_add_column(whole, column, count);
  return true;
}

static void add_records(measured *result, uint32_t first, summary *summaries, const bool *done) {
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(result->group); gl_cursor_next(&cursor, arguments);) {
    for (uint32_t i = 0; first + i < result->group->site->is.argument_count; i++) {
      for (uint32_t j = 0; !done[i] && j < element_count(&arguments[first + i]); j++) {
        gpulog_argument element = element_at(&arguments[first + i], j);
        long double number = number_of(&element);
        if (!add_number(&result->tallies[i],
                        is_float(element.type) ? element.value.f : (double)number))
          result->nonfinite |= 1U << cursor.lane;
        if (summaries)
          summary_add(&summaries[i], number);
      }
    }
  }
}

void measure(measured *result, const gl_group *group, uint32_t first, summary *summaries) {
  const gl_site_definition *site = &group->site->is;
  bool done[GL_COUNT(result->tallies)];
  bool all_done = true;
  result->group = group;
  result->records = gl_count_lanes(group->selected);
  result->nonfinite = 0;
  for (uint32_t i = 0; first + i < site->argument_count; i++) {
    result->tallies[i] = EMPTY_TALLY;
    done[i] = site->types[first + i] == GPULOG_TYPE_STRING ||
              (is_column(group, first + i) &&
               add_column(&result->tallies[i], summaries ? &summaries[i] : NULL, group, first + i,
                          result->records));
    all_done &= done[i];
  }
  if (!all_done)
    add_records(result, first, summaries, done);
}

void tally_write(gl_buffer *out, const tally *numbers, uint64_t records) {
  bool plain = numbers->finite == records && !numbers->nans && !numbers->infinities;
  if (plain && numbers->minimum == numbers->maximum) {
    json_number(out, ",", numbers->minimum);
    return;
  }
  if (numbers->finite) {
    double mean = numbers->sum / (double)numbers->finite / TALLY_SCALE;
    json_number(out, ",[", numbers->minimum);
    json_number(out, ",", fmin(fmax(mean, numbers->minimum), numbers->maximum));
    json_number(out, ",", numbers->maximum);
  } else {
    append_text(out, ",[0,0,0");
  }
  if (!plain) {
    json_integer(out, ",", (int64_t)numbers->finite);
    json_integer(out, ",", (int64_t)numbers->nans);
    json_integer(out, ",", (int64_t)numbers->infinities);
  }
  append_text(out, "]");
}
