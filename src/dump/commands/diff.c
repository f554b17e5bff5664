/* --diff. Both runs are sorted by warp and then by format, which an edit that moves a call leaves
 * alone, and walked side by side. Times are not compared, so each group's time is replaced by its
 * position in its log: that survives the sort, and unlike a time it has no ties. A host
 * thread may get its partner's number, so its own goes in grid_size[0], which it does not use. */
#include "dump/commands/commands.h"
#include "dump/input/sorter.h"
#include "dump/pairing/launches.h"
#include "dump/pairing/pairing.h"

#include <inttypes.h>

enum { DEFAULT_SHOWN = 10, NOWHERE = -1 };

typedef struct run {
  reading input;
  sorter *groups;
  bundle current;
  uint64_t lost;
} run;

typedef struct finding {
  bool found;
  int64_t positions[2]; /* in each log, or NOWHERE */
  uint32_t launch, lane;
  char *text; /* NULL if it is too late to be shown */
} finding;

typedef struct diff {
  const options *settings;
  run runs[2];
  launch_list launches[2];
  own_numbers *own_launches; /* NULL unless the groups have been given common numbers */
  thread_list threads[2];
  bool threads_moved;
  pairing sites;
  finding firsts[32]; /* of each thread in the warp at hand */
  bool has_firsts;
  GL_VECTOR(finding) findings; /* the earliest of those so far, up to twice `shown` */
  finding latest;              /* once found, nothing after it can be shown */
  uint64_t shown, parted_threads;
} diff;

static int order_by_warp_and_format(const gl_group *a, const gl_group *b) {
  int order = order_by_warp(a, b);
  return order || a->site == b->site ? order : strcmp(a->site->is.format, b->site->is.format);
}

static void read_run(diff *state, int side, gl_pool *pool) {
  const options *settings = state->settings;
  run *one = &state->runs[side];
  merge *files = open_files(&one->input, settings, pool, &settings->paths[side], 1);
  one->input.launches = &state->launches[side];
  one->groups = sorter_create(&one->input, order_by_warp_and_format, settings->sort_memory);
  int64_t position = 0;
  do {
    for (const gl_group *group; (group = merge_next(files));) {
      /* A rate or a file limit leaves out other records in each run. Their notices name them. */
      const gl_site_definition *site = &group->site->is;
      if (site->kind == GPULOG_KIND_LOSS ||
          (site->kind == GPULOG_KIND_SKIPPED && strstr(site->format, "GPULOG_"))) {
        one->lost += counted_records(group);
        one->input.incomplete = true; /* some losses have no count */
      }
      if (is_notice(group))
        continue;
      gl_group placed = *group;
      placed.time_ns = position++;
      if (group->device == GPULOG_HOST) {
        threads_observe(&state->threads[side], group);
        placed.grid_size[0] = group->block[0];
      }
      sorter_put(one->groups, &placed);
    }
  } while (await_growth(files));
  merge_destroy(files);
  require_a_log(&one->input);
  sorter_start(one->groups);
}

static void renumber(diff *state, int side) {
  run *one = &state->runs[side];
  sorter *again =
      sorter_create(&one->input, order_by_warp_and_format, state->settings->sort_memory);
  for (; sorter_head(one->groups); sorter_advance(one->groups)) {
    gl_group group = *sorter_head(one->groups);
    if (state->own_launches)
      group.launch = launches_common_number(state->launches, side, &group);
    if (side && state->threads_moved && group.device == GPULOG_HOST)
      group.block[0] = threads_common_number(&state->threads[1], &group);
    sorter_put(again, &group);
  }
  sorter_destroy(one->groups);
  sorter_start(one->groups = again);
}

static int compare_findings(const void *first, const void *second) {
  const finding *a = first;
  const finding *b = second;
  int64_t a_position = a->positions[a->positions[0] == NOWHERE];
  int64_t b_position = b->positions[b->positions[0] == NOWHERE];
  if (a->launch != b->launch)
    return GL_ORDER(a->launch, b->launch);
  return a_position != b_position ? GL_ORDER(a_position, b_position) : GL_ORDER(a->lane, b->lane);
}

/* Within a thread, positions tell the order only where both records are in the same log. */
static bool earlier_in_thread(const finding *a, const finding *b) {
  for (int side = 0; side < 2; side++)
    if (a->positions[side] != NOWHERE && b->positions[side] != NOWHERE)
      return a->positions[side] < b->positions[side];
  return a->positions[0] != NOWHERE;
}

static void note_difference(diff *state, const record_pair *records) {
  finding next = {.found = true, .lane = records->lane};
  for (int side = 0; side < 2; side++) {
    const gl_group *group = records->groups[side];
    next.positions[side] = group ? group->time_ns : NOWHERE;
    next.launch = group ? group->launch : next.launch;
  }
  finding *first = &state->firsts[records->lane];
  if (first->found && !earlier_in_thread(&next, first))
    return;
  if (state->shown && (!state->latest.found || compare_findings(&next, &state->latest) < 0)) {
    SCOPED gl_buffer text = {0};
    describe_difference(&text, records,
                        state->own_launches ? state->own_launches[next.launch]
                                            : (own_numbers){next.launch, next.launch});
    /* A message may hold a NUL, which has to be escaped before the text is a C string. */
    gl_buffer escaped = {0};
    gl_text_escape(&escaped, must_hold(&text), text.size);
    gl_buffer_append(&escaped, "", 1);
    next.text = must_hold(&escaped);
  }
  free(first->text);
  *first = next;
  state->has_firsts = true;
}

/* Sorts the findings, and keeps those that will be shown. */
static void trim_findings(diff *state) {
  const uint64_t kept = state->shown;
  gl_sort(&state->findings, compare_findings);
  if (state->findings.count > kept)
    state->latest = state->findings.at[kept];
  while (state->findings.count > kept)
    free(state->findings.at[--state->findings.count].text);
}

static void close_warp(diff *state) {
  for (finding *first = state->firsts; first < state->firsts + 32; first++) {
    if (!first->found)
      continue;
    state->parted_threads++;
    if (first->text)
      must_fit(gl_push(&state->findings, *first));
    *first = (finding){0};
  }
  state->has_firsts = false;
  if (state->findings.count > 2 * state->shown)
    trim_findings(state);
}

static const gl_group *next_at_site(bundle *groups, const gl_site *site, uint32_t lane) {
  const gl_group *group;
  do
    group = bundle_next(groups, lane);
  while (group && group->site != site);
  return group;
}

static void compare_thread(diff *state, site_pair *pair, uint32_t lane) {
  record_pair records;
  records.lane = lane;
  bundle_rewind(&state->runs[0].current);
  bundle_rewind(&state->runs[1].current);
  for (records.occurrence = 1;; records.occurrence++) {
    for (int side = 0; side < 2; side++)
      records.groups[side] = next_at_site(&state->runs[side].current, pair->sites[side], lane);
    bool both = records.groups[0] && records.groups[1];
    if (!records.groups[0] && !records.groups[1])
      return;
    ++*(both ? &pair->matched : &pair->only[!records.groups[0]]);
    if (records_differ(state->settings, &records)) {
      pair->different += both;
      note_difference(state, &records);
    }
  }
}

/* Most warps do just what they did before, which shows without reading any record. */
static bool count_if_identical(diff *state) {
  const bundle *first = &state->runs[0].current;
  const bundle *second = &state->runs[1].current;
  if (first->spilled || second->spilled || first->batch.count != second->batch.count)
    return false;
  for (size_t i = 0; i < first->batch.count; i++) {
    const gl_group *a = &first->batch.groups[i];
    const gl_group *b = &second->batch.groups[i];
    if (state->sites.by_index[0][a->site->index]->sites[1] != b->site || a->lanes != b->lanes ||
        a->word_count != b->word_count ||
        memcmp(a->site->is.types, b->site->is.types, a->site->is.argument_count) != 0 ||
        memcmp(a->words, b->words, a->word_count * sizeof(uint32_t)) != 0)
      return false;
  }
  for (const gl_group *a = first->batch.groups; a < first->batch.groups + first->batch.count; a++)
    state->sites.by_index[0][a->site->index]->matched += gl_count_lanes(a->lanes);
  return true;
}

static void compare_bundles(diff *state) {
  const bundle *first = &state->runs[0].current;
  uint32_t all_lanes = first->lanes | state->runs[1].current.lanes;
  for (int side = 0; side < 2; side++) {
    const bundle *groups = &state->runs[side].current;
    for (size_t i = 0; i < groups->sites.count; i++) {
      site_pair *pair = state->sites.by_index[side][groups->sites.at[i]->index];
      if (side && bundle_has_site(first, pair->sites[0]))
        continue;
      for (uint32_t lanes = all_lanes; lanes; lanes &= lanes - 1)
        compare_thread(state, pair, (uint32_t)__builtin_ctz(lanes));
    }
  }
}

/* Sets only what the orders look at. */
static void take_place(const diff *state, gl_group *place, const gl_group *group) {
  const gpu_place common = launches_common_place(state->launches, group->rank, group->device);
  memcpy(place, group, offsetof(gl_group, labels));
  place->rank = common.rank;
  place->device = common.device;
}

static void compare_runs(diff *state) {
  gl_group warp = {0}, a = {0}, b = {0};
  for (;;) {
    const gl_group *heads[2] = {sorter_head(state->runs[0].groups),
                                sorter_head(state->runs[1].groups)};
    if (!heads[0] && !heads[1])
      break;
    take_place(state, &a, heads[0] ? heads[0] : heads[1]);
    take_place(state, &b, heads[1] ? heads[1] : heads[0]);
    int order = !heads[0] ? 1 : !heads[1] ? -1 : order_by_warp_and_format(&a, &b);
    if (state->has_firsts && order_by_warp(&warp, order <= 0 ? &a : &b) != 0)
      close_warp(state);
    for (int side = 0; side < 2; side++) {
      if (side ? order >= 0 : order <= 0)
        bundle_take(&state->runs[side].current, state->runs[side].groups);
      else
        bundle_clear(&state->runs[side].current);
    }
    if (count_if_identical(state))
      continue;
    warp = order <= 0 ? a : b;
    compare_bundles(state);
  }
  close_warp(state);
  trim_findings(state);
}

static bool any_record_seen(const pairing *sites) {
  GL_EACH (pair, &sites->pairs)
    if (pair->matched || pair->only[0] || pair->only[1])
      return true;
  return false;
}

/* A log describes only the sites that have records, so any site means that filters took them. */
static void report_nothing(const diff *state, gl_buffer *out) {
  const selection *filters = &state->settings->filters;
  if (!state->sites.pairs.count) {
    append_text(out, "Nothing was compared: neither log has a record.\n");
    return;
  }
  append_text(out, "Nothing was compared: the filters leave no record of either log.\n");
  if ((filters->places[BLOCKS].count || filters->places[THREADS].count) && !filters->host)
    append_text(out, "--block and --thread leave out host records unless --device names host.\n");
  console_raise_status(EXIT_UNUSABLE);
}

static void report_findings(const diff *state, gl_buffer *out) {
  size_t count = state->findings.count;
  uint64_t parted = state->parted_threads;
  if (parted)
    gl_buffer_printf(out, "The runs part in %" PRIu64 " thread%s.", parted, gl_plural(parted));
  else
    append_text(out, "No differences.");
  if (count && count < parted)
    gl_buffer_printf(out, " The first difference in each of the earliest %zu:\n", count);
  else if (count)
    append_text(out, " The first difference in each, earliest first:\n");
  append_text(out, "\n");
  GL_EACH (one, &state->findings)
    append_text(out, one->text);
  append_text(out, "\n");
  describe_pairs(out, &state->sites);
  if (state->launches[0].too_many || state->launches[1].too_many || state->threads[0].too_many ||
      state->threads[1].too_many)
    append_text(
        out,
        "\nThere are too many launches or host threads to pair, so they were matched by number.\n");
  if (state->launches[1].other_marks)
    gl_buffer_printf(
        out, "\nLaunches that were matched in order but have other marks in B: %" PRIu64 ".\n",
        state->launches[1].other_marks);
  console_raise_status(parted ? EXIT_DIFFERENT : 0);
}

static void report(diff *state) {
  SCOPED gl_buffer out = {0};
  gl_buffer_printf(&out, "A: %s\nB: %s\n\n", state->settings->paths[0], state->settings->paths[1]);
  if (any_record_seen(&state->sites))
    report_findings(state, &out);
  else
    report_nothing(state, &out);
  for (int side = 0; side < 2; side++) {
    const run *one = &state->runs[side];
    if (!one->input.incomplete)
      continue;
    gl_buffer_printf(&out, "\nThe answer is uncertain: %s ", side ? "B" : "A");
    if (one->lost)
      gl_buffer_printf(&out, "lost %" PRIu64 " record%s", one->lost, gl_plural(one->lost));
    else
      append_text(&out, "is incomplete");
    append_text(&out, ". A missing record can hide a difference,\nor shift a thread's later "
                      "records so that they seem to differ.\n");
  }
  console_write_report(&out);
}

void run_diff(const options *settings, gl_pool *pool) {
  static diff state;
  state.settings = settings;
  state.shown = settings->head == NO_LIMIT ? DEFAULT_SHOWN : settings->head;
  const gl_site_table *tables[2];
  for (int side = 0; side < 2; side++) {
    read_run(&state, side, pool);
    tables[side] = &state.runs[side].input.catalog.table;
  }
  state.sites = pair_sites(tables);
  state.own_launches = launches_match(state.launches, &state.sites, tables);
  state.threads_moved = threads_match(state.threads, !state.launches[0].several_ranks &&
                                                         !state.launches[1].several_ranks);
  for (int side = 0; side < 2; side++)
    if (state.own_launches || (side && state.threads_moved))
      renumber(&state, side);
  compare_runs(&state);
  report(&state);
  selection_explain_misses(&settings->filters, tables, 2, true);
}
