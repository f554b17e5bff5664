#include "dump/findings/findings.h"

#include "dump/names/element.h"

enum { BEFORE = 4, AFTER = 2, LAST_RECORDS = 4 };

/* A half overflows below -65504, and a value that is on its way there passes this. */
#define FAR_BELOW (-1e4)

static void add_example(examples *list, const gl_group *group, uint32_t lane) {
  const gl_group one = record_of(group, lane);
  if (++list->count <= MOST_EXAMPLES)
    store_add(&list->first, &one);
}

static void recall_last_records(examples *list, recent *kept, int32_t rank) {
  history past = recent_history(kept);
  for (size_t i = past.count; i-- && list->count < LAST_RECORDS;) {
    const gl_group *group = history_at(&past, i);
    for (uint32_t lane = 32; group->rank == rank && lane-- && list->count < LAST_RECORDS;)
      if (group->lanes >> lane & 1)
        add_example(list, group, lane);
  }
}

bool findings_add_notice(findings *found, const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  uint64_t count = counted_records(group);
  if (site->kind == GPULOG_KIND_SKIPPED) {
    found->skipped += count;
    return false;
  }
  examples *list = site->level >= GPULOG_LEVEL_ERROR ? &found->failures : &found->cautions;
  if (site->kind == GPULOG_KIND_LOSS) {
    list = &found->losses;
    found->lost += count;
    found->uncounted_loss |= !count;
  }
  if (list == &found->failures && !list->count)
    recall_last_records(&found->last_records, &found->kept, group->rank);
  bool hang = false;
  SCOPED gl_buffer message = {0};
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    gpulog_record record = format_lane(&message, group, cursor.lane, arguments);
    hang |= strstr(record.message, "timeout: the GPU is still busy") ||
            strstr(record.message, "Where each warp last logged");
    add_example(list, group, cursor.lane);
  }
  found->hang |= hang;
  return hang;
}

/* The same thread in that launch, or at that site in other launches, which shows a value grow. */
static bool is_neighbour(const story *told, const gl_group *group) {
  const gl_group *first = &told->first;
  return group->warp == first->warp && same_block(group, first) && group->rank == first->rank &&
         group->device == first->device && group->lanes & first->selected &&
         (group->launch == first->launch || group->site == first->site);
}

static void add_neighbour(story *told, const gl_group *group) {
  if (!is_neighbour(told, group))
    return;
  const gl_group one = record_of(group, lane_of(&told->first));
  store_add(&told->records, &one);
}

/* The first record in which that argument has that trouble. There must be one. */
static uint32_t first_lane_with(const measured *values, uint32_t argument, trouble kind) {
  for (uint32_t lanes = values->lanes_with[kind];; lanes &= lanes - 1) {
    const gl_group one = record_of(values->group, (uint32_t)__builtin_ctz(lanes));
    measured alone;
    measure(&alone, &one, first_value(one.site));
    if (alone.tallies[argument].troubles[kind])
      return (uint32_t)__builtin_ctz(lanes);
  }
}

static void add_trouble(findings *found, story *told, const measured *values, uint32_t argument,
                        trouble kind) {
  told->count += values->tallies[argument].troubles[kind];
  if (!values->tallies[argument].troubles[kind] || !onset_moves(&told->start, values->group))
    return;
  told->first = record_of(values->group, first_lane_with(values, argument, kind));
  told->argument = argument;
  told->is_negative = kind == NEGATIVE_INFINITY;
  told->follows_a_nan = found->nan.count;
  store_clear(&told->records);
  history past = recent_history(&found->kept);
  size_t start = past.count;
  for (told->before = 0; start && told->before < BEFORE;)
    told->before += is_neighbour(told, history_at(&past, --start));
  for (size_t i = start; i < past.count; i++)
    add_neighbour(told, history_at(&past, i));
}

/* A kernel applies its mask from its first launch on, and to values of an ordinary size. */
static void judge_first_negative(findings *found, watched_site *site, const measured *values,
                                 uint32_t argument) {
  const gl_group *group = values->group;
  watched_value *value = &site->values[argument];
  value->is_no_mask = group->device == GPULOG_HOST || group->launch > site->first.launch ||
                      value->all.minimum < FAR_BELOW;
  if (value->is_no_mask)
    return;
  if (found->negatives.count < MOST_EXAMPLES)
    found->negative_arguments[found->negatives.count] = argument;
  add_example(&found->negatives, group, first_lane_with(values, argument, NEGATIVE_INFINITY));
}

static watched_site *watch(findings *found, const gl_group *group) {
  const gl_site *site = group->site;
  must_fit(gl_extend(&found->sites, site->index + 1));
  watched_site **known = &found->sites.at[site->index];
  if (*known)
    return *known;
  *known = allocate(sizeof **known + site->is.argument_count * sizeof(watched_value));
  (*known)->first = *group;
  (*known)->first_value = first_value(site);
  for (uint32_t i = 0; i < site->is.argument_count; i++)
    (*known)->values[i].all = EMPTY_TALLY;
  if (site->is.level >= GPULOG_LEVEL_WARN)
    add_example(site->is.level == GPULOG_LEVEL_WARN ? &found->warnings : &found->errors, group,
                lane_of(group));
  return *known;
}

void findings_add(findings *found, const measured *values) {
  const gl_group *group = values->group;
  watched_site *site = watch(found, group);
  site->records += values->records;
  found->records += values->records;
  found->several_ranks |= group->rank != 0;
  if (gl_is_summary(group->site)) {
    const tally all = elements_of(group);
    /* The masks of a model's many layers must leave room for a -inf that is none. */
    if (tensors_add(&found->tensors, &found->kept, group) &&
        (!is_mask(group->site, &all) || found->negatives.count < MOST_EXAMPLES / 2))
      add_example(&found->negatives, group, (uint32_t)__builtin_ctz(group->selected));
    return;
  }
  const bool has_trouble = nonfinite_lanes(values);
  for (uint32_t i = 0; site->first_value + i < group->site->is.argument_count; i++) {
    watched_value *value = &site->values[i];
    if (values->tallies[i].troubles[NEGATIVE_INFINITY] && !value->all.troubles[NEGATIVE_INFINITY])
      judge_first_negative(found, site, values, i);
    tally_join(&value->all, &values->tallies[i]);
    if (!has_trouble)
      continue;
    add_trouble(found, &found->overflow, values, i, POSITIVE_INFINITY);
    if (value->is_no_mask)
      add_trouble(found, &found->overflow, values, i, NEGATIVE_INFINITY);
    add_trouble(found, &found->nan, values, i, NOT_A_NUMBER);
  }
}

void findings_remember(findings *found, const gl_group *group, uint32_t repeats) {
  story *const stories[] = {&found->nan, &found->overflow};
  for (size_t i = 0; i < GL_COUNT(stories); i++)
    if (stories[i]->count && stories[i]->records.records <= stories[i]->before + AFTER &&
        group->selected & stories[i]->first.selected)
      add_neighbour(stories[i], group);
  recent_add(&found->kept, group, repeats);
}
