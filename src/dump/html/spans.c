#include "dump/html/parts.h"

#include "dump/html/json.h"

enum { MOST_LAUNCHES = 100000, LISTED = 2000, DETAILED = 8, MOST_SHEETS = 64 };

typedef struct span_launch {
  struct launch_key {
    int32_t rank, device;
    uint32_t launch;
  } key;
  double start, end;
  uint64_t count, recent_count;
  bool is_detailed;
} span_launch;

typedef struct detail {
  const span_launch *launch;
  uint32_t site;
  sheet *map;
} detail;

bool is_gpu_span(const gl_group *group) {
  return is_span(group) && group->device != GPULOG_HOST;
}

static void add_times(int64_t origin, measured *values) {
  const double end = (double)(int64_t)((uint64_t)values->group->time_ns - (uint64_t)origin);
  values->tallies[1] = tally_of(fmin(fmax(end - values->tallies[0].maximum, -0x1p62), 0x1p62));
  values->tallies[2] = tally_of(end);
}

static span_launch *find_launch(spans *all, const gl_group *group, bool may_add) {
  const struct launch_key key = {group->rank, group->device, group->launch};
  if (!all->latest || memcmp(&all->latest->key, &key, sizeof key) != 0)
    all->latest = gl_map_find(&all->launches, GL_KEY(key));
  if (!all->latest && may_add) {
    all->latest = must_put(&all->launches, GL_KEY(key), sizeof(span_launch));
    *all->latest = (span_launch){key, INFINITY, .end = -INFINITY};
  }
  return all->latest;
}

void spans_add(spans *all, int64_t origin, measured *values) {
  add_times(origin, values);
  span_launch *own = find_launch(all, values->group, all->launches.count < MOST_LAUNCHES);
  all->overflowed |= !own;
  if (!own)
    return;
  own->start = fmin(own->start, values->tallies[1].minimum);
  own->end = fmax(own->end, values->tallies[2].maximum);
  own->count += values->records;
}

sheet *span_sheet_create(atlas *owner) {
  return sheet_create(owner,
                      (sheet_shape){{1 << 15, 1 << 15, 1 << 15}, .tallies = 3, .samples = 1});
}

void span_sheet_add(sheet *map, const measured *values) {
  const gl_group *group = values->group;
  sheet_add(map, (int64_t[]){(int64_t)values->tallies[1].minimum, group->sm, source_place(group)},
            values);
}

static void write_details(spans *all, int64_t origin, const history *past, gl_buffer *out,
                          size_t room) {
  gl_map details = {0};
  for (size_t i = 0; i < past->count; i++) {
    const gl_group *group = history_at(past, i);
    const span_launch *own = is_gpu_span(group) ? find_launch(all, group, false) : NULL;
    if (!own || !own->is_detailed)
      continue;
    const void *const key[] = {own, group->site};
    detail *one = must_put(&details, GL_KEY(key), sizeof *one);
    if (!one->map)
      *one = (detail){own, group->site->index, span_sheet_create(&all->details)};
    measured values;
    measure(&values, group, 0);
    add_times(origin, &values);
    span_sheet_add(one->map, &values);
  }
  const size_t share = room / GL_MAX(details.count, 1);
  for (detail *one = NULL; details.count <= MOST_SHEETS && (one = gl_map_next(&details, one));) {
    gl_buffer_printf(out, "%s{\"site\":%u,", json_comma(out), one->site);
    sheet_write(out, one->map, share);
    append_text(out, "}");
  }
  gl_map_free(&details);
}

static int longest_first(const void *first, const void *second) {
  const span_launch *a = *(span_launch *const *)first;
  const span_launch *b = *(span_launch *const *)second;
  const int order = GL_ORDER(b->end - b->start, a->end - a->start);
  return order ? order : GL_ORDER(a->start, b->start);
}

void spans_finish(spans *all, int64_t origin, recent *kept, gl_buffer *out, size_t room) {
  const history past = recent_history(kept);
  for (size_t i = 0; all->launches.count && i < past.count; i++) {
    const gl_group *group = history_at(&past, i);
    span_launch *own = is_gpu_span(group) ? find_launch(all, group, false) : NULL;
    if (own)
      own->recent_count += gl_count_lanes(group->selected);
  }
  SCOPED GL_VECTOR(span_launch *) sorted = {0};
  GL_EACH_VALUE (span_launch, one, &all->launches)
    must_fit(gl_push(&sorted, one));
  gl_sort(&sorted, longest_first);
  append_integer(out, ",\"spanLaunchCount\":", (int64_t)sorted.count);
  append_integer(out, ",\"moreSpanLaunches\":", all->overflowed);
  append_text(out, ",\"spanLaunches\":[");
  size_t detailed = 0;
  for (size_t i = 0; i < sorted.count; i++) {
    span_launch *one = sorted.at[i];
    one->is_detailed = sorted.count > 1 && detailed < DETAILED && one->recent_count == one->count;
    detailed += one->is_detailed;
    if (i >= LISTED && !one->is_detailed)
      continue;
    gl_buffer_printf(out, "%s[%d,%d,%u", json_comma(out), one->key.rank, one->key.device,
                     one->key.launch);
    json_number(out, ",", one->end - one->start);
    json_integer(out, ",", (int64_t)one->count);
    append_text(out, "]");
  }
  append_text(out, "],\"spanDetails\":[");
  if (detailed)
    write_details(all, origin, &past, out, room);
  append_text(out, "]");
}
