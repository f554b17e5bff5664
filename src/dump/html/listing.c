#include "dump/html/parts.h"

#include "dump/findings/places.h"
#include "dump/html/json.h"

enum { END_BYTES = 240 << 10, NOTABLE_BYTES = 48 << 10, LONGEST_MESSAGE = 1000 };

/* `number` is that of the group's first record. */
static void add_rows(gl_buffer *out, size_t most, const gl_group *group, uint32_t lanes,
                     uint64_t number) {
  for (; lanes && out->size < most; lanes &= lanes - 1) {
    const uint32_t lane = (uint32_t)__builtin_ctz(lanes);
    SCOPED gl_buffer text = {0};
    json_integer(out, ",[", (int64_t)number + gl_count_lanes(group->selected & ((1U << lane) - 1)));
    json_name(out, ",", gl_level_name(group->site->is.level));
    append_record_place(&text, group, lane);
    json_text(out, ",", must_hold(&text), text.size, SIZE_MAX);
    text.size = 0;
    append_message(&text, group, lane, LONGEST_MESSAGE);
    json_text(out, ",", must_hold(&text), text.size, SIZE_MAX);
    append_text(out, "]");
  }
}

void listing_add(listing *all, const measured *values) {
  const gl_group *group = values->group;
  const gpulog_level level = group->site->is.level;
  const uint32_t lanes[LISTS] = {group->selected, level == GPULOG_LEVEL_ERROR ? group->selected : 0,
                                 level == GPULOG_LEVEL_WARN ? group->selected : 0,
                                 bad_lanes(values)};
  for (size_t i = 0; i < LISTS; i++)
    add_rows(&all->rows[i], i == LIST_FIRST ? END_BYTES : NOTABLE_BYTES, group, lanes[i],
             all->count);
  all->count += values->records;
}

void listing_finish(listing *all, recent *kept, gl_buffer *out) {
  const history past = recent_history(kept);
  const bool has_all = all->rows[LIST_FIRST].size < END_BYTES;
  gl_buffer *rows = &all->rows[LIST_FIRST];
  for (size_t i = 1; !has_all && i < LISTS; i++)
    gl_buffer_append(rows, must_hold(&all->rows[i]), all->rows[i].size);
  const size_t end = rows->size + END_BYTES;
  for (size_t i = past.count; !has_all && i-- && rows->size < end;) {
    const gl_group *group = history_at(&past, i);
    all->count -= gl_count_lanes(group->selected);
    add_rows(rows, end, group, group->selected, all->count);
  }
  append_text(out, ",\"listed\":[");
  if (rows->size)
    gl_buffer_append(out, must_hold(rows) + 1, rows->size - 1);
  append_text(out, "]");
}
