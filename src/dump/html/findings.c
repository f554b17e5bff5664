#include "dump/html/findings.h"

#include "dump/html/closeups.h"
#include "dump/html/json.h"

enum {
  MOST_ITEMS = 8,
  MOST_BYTES = 64 << 10,
  LONGEST_REPORT = 6000,
  BEFORE = 4,
  AFTER = 2,
  LAST_RECORDS = 4
};

static bool has_room(excerpt *list) {
  return ++list->count <= MOST_ITEMS && list->items.size < MOST_BYTES;
}

static void add_record(excerpt *list, const gl_group *group, uint32_t lane) {
  if (has_room(list))
    json_record(&list->items, json_comma(&list->items), group, lane);
}

/* The latest first. */
static void recall_last_records(excerpt *list, recent *kept, int32_t rank) {
  history past = recent_history(kept);
  for (size_t i = past.count; i-- && list->count < LAST_RECORDS;) {
    const gl_group *group = history_at(&past, i);
    for (uint32_t lane = 32; group->rank == rank && lane-- && list->count < LAST_RECORDS;)
      if (group->selected >> lane & 1)
        add_record(list, group, lane);
  }
}

bool findings_add_notice(findings *found, recent *kept, const gl_group *group) {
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
  if (list == &found->failures && !list->count)
    recall_last_records(&found->last_records, kept, group->rank);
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
static bool is_neighbour(const story *told, const gl_group *group) {
  const gl_group *first = &told->first;
  return group->warp == first->warp && same_block(group, first) && group->rank == first->rank &&
         group->device == first->device && group->selected >> told->lane & 1 &&
         (group->launch == first->launch || group->site == first->site);
}

static void find_argument_at_fault(story *told, trouble kind) {
  gl_group alone = told->first;
  alone.selected = 1U << told->lane;
  measured values;
  measure(&values, &alone, first_value(alone.site), NULL);
  const tally *numbers = values.tallies;
  while (!numbers->nans && !(kind == NONFINITE && numbers->infinities))
    numbers++;
  told->argument = (uint32_t)(numbers - values.tallies);
  told->is_nan = numbers->nans;
}

static void begin_story(story *told, trouble kind, recent *kept, const measured *values) {
  told->first = *values->group;
  told->lane = (uint32_t)__builtin_ctz(values->lanes_with[kind]);
  told->records.items.size = told->records.count = told->before = 0;
  find_argument_at_fault(told, kind);
  history past = recent_history(kept);
  size_t start = past.count;
  while (start && told->before < BEFORE)
    told->before += is_neighbour(told, history_at(&past, --start));
  for (size_t i = start; i < past.count; i++)
    if (is_neighbour(told, history_at(&past, i)))
      add_record(&told->records, history_at(&past, i), told->lane);
}

void findings_add(findings *found, recent *kept, const measured *values) {
  const gl_group *group = values->group;
  for (trouble kind = 0; kind < TROUBLES; kind++) {
    story *told = &found->stories[kind];
    if (values->lanes_with[kind] && onset_moves(&told->start, group))
      begin_story(told, kind, kept, values);
    told->count += gl_count_lanes(values->lanes_with[kind]);
    if (told->count && told->records.count <= told->before + AFTER && is_neighbour(told, group))
      add_record(&told->records, group, told->lane);
  }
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
  write_excerpt(out, "lastRecords", &found->last_records);
  write_excerpt(out, "warnings", &found->warnings);
  write_excerpt(out, "losses", &found->losses);
  write_excerpt(out, "errors", &found->errors);
  json_integer(out, ",\"lost\":", (int64_t)found->lost);
  json_integer(out, ",\"skipped\":", (int64_t)found->skipped);
  append_integer(out, ",\"uncountedLoss\":", found->uncounted_loss);
  for (trouble kind = 0; kind < TROUBLES; kind++) {
    story *told = &found->stories[kind];
    append_text(out, kind == NONFINITE ? ",\"nonfinite\":" : ",\"nan\":");
    json_integer(out, "{\"count\":", (int64_t)told->count);
    append_integer(out, ",\"argument\":", told->argument);
    append_integer(out, ",\"isNan\":", told->is_nan);
    json_integer(out, ",\"before\":", (int64_t)told->before);
    json_list(out, ",\"story\":", &told->records.items);
    append_text(out, "}");
  }
}
