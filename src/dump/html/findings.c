#include "dump/html/findings.h"

#include "dump/html/closeups.h"
#include "dump/html/json.h"

enum { MOST_ITEMS = 8, MOST_BYTES = 48 << 10, LONGEST_REPORT = 6000, BEFORE = 4, AFTER = 2 };

static bool has_room(excerpt *list) {
  return ++list->count <= MOST_ITEMS && list->items.size < MOST_BYTES;
}

static void add_record(excerpt *list, const gl_group *group, uint32_t lane) {
  if (has_room(list))
    json_record(&list->items, json_comma(&list->items), group, lane);
}

bool findings_add_notice(findings *found, const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  uint64_t count = counted_records(group);
  if (site->kind == GPULOG_KIND_SKIPPED) {
    found->skipped += count;
    return false;
  }
  excerpt *list = site->level >= GPULOG_LEVEL_ERROR ? &found->failures : &found->warnings;
  if (site->kind == GPULOG_KIND_LOSS) {
    list = &found->losses;
    found->lost += count;
    found->uncounted_loss |= !count;
  }
  bool hang = false;
  gl_buffer message = {0};
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    gpulog_record record = format_lane(&message, group, cursor.lane, arguments);
    hang |= strstr(record.message, "timeout: the GPU is still busy") ||
            strstr(record.message, "Where each warp last logged");
    if (has_room(list))
      json_text(&list->items, json_comma(&list->items), record.message, record.message_length,
                LONGEST_REPORT);
  }
  gl_buffer_free(&message);
  return hang;
}

/* The same thread in that launch, or at that site in other launches, which shows a value grow. */
static bool is_neighbour(const findings *found, const gl_group *group) {
  const gl_group *first = &found->first;
  return group->warp == first->warp && same_block(group, first) && group->rank == first->rank &&
         group->device == first->device && group->selected >> found->lane & 1 &&
         (group->launch == first->launch || group->site == first->site);
}

static void find_argument_at_fault(findings *found, const gl_group *group) {
  gl_group alone = *group;
  alone.selected = 1U << found->lane;
  measured values;
  measure(&values, &alone, first_shown_argument(group->site), NULL);
  while (!values.tallies[found->argument].nans && !values.tallies[found->argument].infinities)
    found->argument++;
  found->is_nan = values.tallies[found->argument].nans;
}

static void begin_story(findings *found, recent *kept, const measured *values) {
  found->first = *values->group;
  found->lane = (uint32_t)__builtin_ctz(values->nonfinite);
  find_argument_at_fault(found, values->group);
  history past = recent_history(kept);
  size_t start = past.count;
  while (start && found->before < BEFORE)
    found->before += is_neighbour(found, history_at(&past, --start));
  for (size_t i = start; i < past.count; i++)
    if (is_neighbour(found, history_at(&past, i)))
      add_record(&found->story, history_at(&past, i), found->lane);
}

void findings_add(findings *found, recent *kept, const measured *values) {
  const gl_group *group = values->group;
  if (values->nonfinite && !found->nonfinite)
    begin_story(found, kept, values);
  found->nonfinite += gl_count_lanes(values->nonfinite);
  if (found->nonfinite && found->story.count <= found->before + AFTER && is_neighbour(found, group))
    add_record(&found->story, group, found->lane);
  if (group->site->is.level >= GPULOG_LEVEL_ERROR && !gl_site_is_taken_over(group->site))
    for (uint32_t lanes = group->selected; lanes; lanes &= lanes - 1)
      add_record(&found->errors, group, (uint32_t)__builtin_ctz(lanes));
}

static void write_excerpt(gl_buffer *out, const char *name, excerpt *list) {
  gl_buffer_printf(out, ",\"%s\":", name);
  json_integer(out, "{\"count\":", (int64_t)list->count);
  json_list(out, ",\"items\":", &list->items);
  append_text(out, "}");
}

void findings_finish(findings *found, gl_buffer *out) {
  write_excerpt(out, "failures", &found->failures);
  write_excerpt(out, "warnings", &found->warnings);
  write_excerpt(out, "losses", &found->losses);
  write_excerpt(out, "errors", &found->errors);
  json_integer(out, ",\"lost\":", (int64_t)found->lost);
  json_integer(out, ",\"skipped\":", (int64_t)found->skipped);
  append_integer(out, ",\"uncountedLoss\":", found->uncounted_loss);
  json_integer(out, ",\"nonfinite\":{\"count\":", (int64_t)found->nonfinite);
  append_integer(out, ",\"argument\":", found->argument);
  append_integer(out, ",\"isNan\":", found->is_nan);
  json_integer(out, ",\"before\":", (int64_t)found->before);
  json_list(out, ",\"story\":", &found->story.items);
  append_text(out, "}");
}
