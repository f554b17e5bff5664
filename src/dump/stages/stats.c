#include "dump/stages/stats_output.h"

enum { MOST_ARGUMENTS = 100000 };

typedef struct stats {
  stage base;
  const options *settings;
  stats_split by;
  gl_word name;
  GL_VECTOR(int) named; /* for each site: 2 + the argument that --by names, or 0 if not yet known */
  gl_map entries;
  gl_buffer key;
  site_stats *recent[256]; /* by their sites' indices */
  size_t argument_count;
  bool uncounted_loss, any_value;
} stats;

static int compare_entries(const void *first, const void *second) {
  const site_stats *a = first;
  const site_stats *b = second;
  int order = a->site == b->site ? 0 : compare_sites(a->site, b->site);
  if (order || (order = GL_ORDER(a->site->index, b->site->index)) ||
      (order = GL_ORDER(a->has_value, b->has_value)) || (order = GL_ORDER(a->rank, b->rank)) ||
      (order = GL_ORDER(a->device, b->device)) || (order = GL_ORDER(a->value, b->value)))
    return order;
  return a->kernel == b->kernel ? 0 : strcmp(a->kernel, b->kernel);
}

static site_stats *stats_for(stats *state, const site_stats *key) {
  site_stats **recent = &state->recent[key->site->index % GL_COUNT(state->recent)];
  if (*recent && (state->by ? !compare_entries(*recent, key) : (*recent)->site == key->site))
    return *recent;
  /* A site's values are all signed or all unsigned, so their bits tell them apart. */
  const uint64_t value = key->value < 0 ? (uint64_t)(int64_t)key->value : (uint64_t)key->value;
  const uint32_t numbers[] = {key->site->index, key->has_value, (uint32_t)key->rank,
                              (uint32_t)key->device};
  state->key.size = 0;
  gl_buffer_append(&state->key, &value, sizeof value);
  gl_buffer_append(&state->key, numbers, sizeof numbers);
  append_text(&state->key, key->kernel);
  uint32_t count = key->site->is.argument_count;
  site_stats *entry = *recent =
      must_put(&state->entries, (gl_key){must_hold(&state->key), state->key.size},
               sizeof *entry + count * sizeof(summary));
  if (entry->site)
    return entry;
  if ((state->argument_count += GL_MAX(count, key->has_value)) > MOST_ARGUMENTS)
    console_fail("--stats takes at most %d arguments over all sites%s", MOST_ARGUMENTS,
                 state->by ? " and values; choose some with --site, --launch or --where"
                           : "; choose some with --site");
  *entry = *key;
  entry->arguments = (summary *)(entry + 1);
  state->any_value |= key->has_value;
  return entry;
}

static site_stats key_of(const stats *state, const gl_group *group) {
  site_stats key = {.site = group->site, .kernel = ""};
  if (is_notice(group))
    return key;
  if (state->by == BY_NAME) {
    int mark = gl_find_mark(group->labels, state->name.text, state->name.size);
    const int part = find_part_of_place(group, state->name);
    key.has_value = mark >= 0 || part >= 0;
    if (key.has_value)
      key.value = (long double)(mark >= 0 ? group->marks[mark] : part_of_place(group, part, 0));
  } else if (state->by == BY_KERNEL) {
    key.kernel = gl_kernel_of(group);
    key.has_value = *key.kernel != '\0';
  } else if (state->by == BY_LAUNCH && group->device != GPULOG_HOST) {
    key = (site_stats){.site = group->site,
                       .has_value = true,
                       .rank = group->rank,
                       .device = group->device,
                       .value = group->launch,
                       .kernel = gl_kernel_of(group)};
  }
  return key;
}

static void add_records(site_stats *entry, const gl_group *group) {
  entry->records += gl_count_lanes(group->selected);
  summarize(entry->arguments, group, 0);
}

/* Unlike a mark, an argument may differ from lane to lane. So does the thread, which is -1 here. */
static void add_by_lane(stats *state, const gl_group *group, int index) {
  argument_list arguments;
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    site_stats key = {.site = group->site,
                      .has_value = true,
                      .value = index < 0 ? gl_linear_thread(group, cursor.lane)
                                         : number_of(&arguments[index]),
                      .kernel = ""};
    const gl_group one = record_of(group, cursor.lane);
    add_records(stats_for(state, &key), &one);
  }
}

/* As in --where, a mark gives way only to source text. */
static int argument_to_go_by(stats *state, const gl_group *group) {
  const gl_site *site = group->site;
  const int by_source = find_argument(&site->is, state->name);
  if (by_source >= 0 || gl_find_mark(group->labels, state->name.text, state->name.size) >= 0)
    return by_source;
  must_fit(gl_extend(&state->named, site->index + 1));
  if (!state->named.at[site->index]) {
    SCOPED value_names names = names_of(site);
    state->named.at[site->index] = 2 + find_named(&names, state->name);
  }
  return state->named.at[site->index] - 2;
}

static bool put(stage *self, const gl_group *group) {
  stats *state = (stats *)self;
  const gl_site_definition *site = &group->site->is;
  if (site->kind == GPULOG_KIND_REPORT)
    return true;
  int argument = state->by == BY_NAME ? argument_to_go_by(state, group) : -1;
  site_stats key = key_of(state, group);
  if (is_notice(group)) {
    site_stats *entry = stats_for(state, &key);
    state->uncounted_loss |= !counted_records(group);
    *(site->kind == GPULOG_KIND_LOSS ? &entry->lost : &entry->skipped) += counted_records(group);
  } else if (argument >= 0 && site->types[argument] <= GPULOG_TYPE_UINT64) {
    add_by_lane(state, group, argument);
  } else if (key.has_value && gl_word_is(state->name, place_names[PLACE_THREAD]) &&
             gl_find_mark(group->labels, state->name.text, state->name.size) < 0) {
    add_by_lane(state, group, -1);
  } else {
    add_records(stats_for(state, &key), group);
  }
  return true;
}

static int compare_pointed(const void *first, const void *second) {
  return compare_entries(*(site_stats *const *)first, *(site_stats *const *)second);
}

static bool same_line(const site_stats *a, const site_stats *b) {
  return a->site->is.line == b->site->is.line && strcmp(a->site->is.file, b->site->is.file) == 0;
}

/* A loss has a site of its own, at the place of the call that it is about and sorted after it. It
 * cannot be laid to one value, or to one of a template's instances. */
static bool takes_losses(site_stats *const *entries, size_t index) {
  const site_stats *entry = entries[index];
  return !entry->has_value &&
         !(index && *entry->site->is.template_arguments && same_line(entries[index - 1], entry));
}

static void explain_no_value(const stats *state) {
  if (state->by == BY_KERNEL)
    console_note("--by: no record names its kernel, which takes gpulog-run or gpulog_launch");
  else if (state->by == BY_NAME)
    console_note("--by: no record has a mark or an integer argument '%.*s'; --pattern '{marks}' "
                 "shows the marks",
                 (int)state->name.size, state->name.text);
  if (state->by >= BY_KERNEL)
    console_raise_status(EXIT_UNUSABLE);
}

static void finish(stage *self) {
  stats *state = (stats *)self;
  SCOPED GL_VECTOR(site_stats *) sorted = {0};
  GL_EACH_VALUE (site_stats, entry, &state->entries)
    must_fit(gl_push(&sorted, entry));
  gl_sort(&sorted, compare_pointed);
  site_stats **entries = sorted.at;
  size_t count = sorted.count;
  SCOPED GL_VECTOR(site_stats) rows = {0};
  bool any_record = false;
  for (size_t i = 0; i < count; i++) {
    site_stats entry = *entries[i];
    bool joins = takes_losses(entries, i);
    for (; joins && i + 1 < count && !entries[i + 1]->records && same_line(entries[i + 1], &entry);
         i++) {
      entry.lost += entries[i + 1]->lost;
      entry.skipped += entries[i + 1]->skipped;
    }
    if (entry.records || entry.lost || entry.skipped)
      must_fit(gl_push(&rows, entry));
    any_record |= entry.records != 0;
  }
  write_stats(state->settings, state->by, rows.at, rows.count, state->uncounted_loss);
  if (any_record && !state->any_value)
    explain_no_value(state);
}

stage *stats_stage(const options *settings) {
  const gl_word name = settings->by;
  const stats_split by = !name.size                   ? BY_NOTHING
                         : gl_word_is(name, "launch") ? BY_LAUNCH
                         : gl_word_is(name, "kernel") ? BY_KERNEL
                                                      : BY_NAME;
  return &NEW(stats, {.put = put, .finish = finish}, settings, by, .name = name)->base;
}
