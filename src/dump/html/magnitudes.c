#include "dump/html/parts.h"

#include "dump/html/json.h"

#include <math.h>

enum { COLUMNS = 128, MOST_ROWS = 2000, MOST_BYTES = 1300 << 10 };

/* In rising order of badness. */
typedef struct magnitude {
  enum { ABSENT, FINITE, INFINITE, HAS_NAN } state;
  double rms;
} magnitude;

typedef struct row {
  const gl_site *site;
  char name[GL_MAX_TENSOR_NAME + 1];
  magnitude cells[COLUMNS];
} row;

static magnitude worse(magnitude a, magnitude b) {
  return (magnitude){GL_MAX(a.state, b.state), fmax(a.rms, b.rms)};
}

static void halve(magnitudes *map) {
  GL_EACH_VALUE (row, own, &map->rows)
    for (size_t i = 0; i < COLUMNS; i++)
      own->cells[i] =
          i < COLUMNS / 2 ? worse(own->cells[2 * i], own->cells[2 * i + 1]) : (magnitude){0};
  map->shift++;
}

void magnitudes_add(magnitudes *map, const gl_group *group, tensor_step step) {
  if (!gl_is_summary(group->site))
    return;
  /* What came before the steps began, such as a look at the weights, stays in column 0. */
  if (!map->rows.count || step.is_known > map->first.is_known)
    map->first = step;
  row *own = find_by_tensor_name(&map->rows, group, 0, sizeof *own, MOST_ROWS);
  if (!own) {
    map->is_cut = true;
    return;
  }
  argument_list arguments;
  read_lane(group, lane_of(group), arguments);
  own->site = group->site;
  strncpy(own->name, arguments[GL_SUMMARY_NAME].value.s, GL_MAX_TENSOR_NAME);
  const uint64_t since =
      (uint64_t)GL_MAX(step.number, map->first.number) - (uint64_t)map->first.number;
  while (since >> map->shift >= COLUMNS)
    halve(map);
  const double rms = arguments[GL_SUMMARY_RMS].value.f;
  const bool is_infinite = arguments[GL_SUMMARY_INFS].value.u ||
                           (!isfinite(rms) && arguments[GL_SUMMARY_NEG_INFS].value.u);
  const magnitude added = {arguments[GL_SUMMARY_NANS].value.u ? HAS_NAN
                           : is_infinite                      ? INFINITE
                           : isfinite(rms)                    ? FINITE
                                                              : ABSENT,
                           rms};
  own->cells[since >> map->shift] = worse(own->cells[since >> map->shift], added);
}

static void write_row(gl_buffer *out, const row *own) {
  append_text(out, json_comma(out));
  json_name(out, "[", own->name);
  append_integer(out, ",", own->site->index);
  json_shell_word(out, ",", own->name);
  append_text(out, ",[");
  size_t count = COLUMNS;
  while (count && !own->cells[count - 1].state)
    count--;
  for (const magnitude *cell = own->cells; cell < own->cells + count; cell++) {
    static const char *const words[] = {"null", NULL, "\"inf\"", "\"nan\""};
    append_text(out, json_comma(out));
    if (cell->state == FINITE)
      gl_buffer_printf(out, "%.3g", GL_MIN(cell->rms, 1e308));
    else
      append_text(out, words[cell->state]);
  }
  append_text(out, "]]");
}

void magnitudes_finish(magnitudes *map, gl_buffer *out) {
  const size_t end = out->size + MOST_BYTES;
  json_integer(out, ",\"tensors\":{\"first\":", map->first.number);
  append_integer(out, ",\"hasSteps\":", map->first.is_known);
  append_integer(out, ",\"shift\":", map->shift);
  append_text(out, ",\"rows\":[");
  GL_EACH_VALUE (row, own, &map->rows) {
    map->is_cut |= out->size > end;
    if (out->size <= end)
      write_row(out, own);
  }
  append_integer(out, "],\"isCut\":", map->is_cut);
  append_text(out, "}");
}
