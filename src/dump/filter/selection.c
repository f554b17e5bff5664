#include "dump/filter/selection.h"

#include <ctype.h>

/* Lines spell a device "gpu0" and a rank "rank3", and PyTorch spells a device "cuda:0". */
static gl_word without_label(gl_word item, const char *label) {
  size_t size = strlen(label);
  if (item.size <= size || !gl_word_is((gl_word){item.text, size}, label))
    return item;
  gl_word rest = gl_word_between(item.text + size, item.text + item.size);
  return isdigit((unsigned char)*rest.text) ? rest : item;
}

bool selection_add_numbers(selection *filters, place_list list, const char *text,
                           gl_buffer *problem) {
  SCOPED gl_buffer numbers = {0};
  gl_word rest = gl_word_of(text);
  gl_word item;
  for (bool more = true; more;) {
    more = gl_word_split(&rest, ',', &item);
    item = list == RANKS ? without_label(item, "rank")
                         : without_label(without_label(item, "gpu"), "cuda:");
    if (list == DEVICES && (gl_word_is(item, "host") || gl_word_is(item, "-1")))
      filters->host = true;
    else
      gl_buffer_printf(&numbers, "%s%.*s", numbers.size ? "," : "", (int)item.size, item.text);
  }
  return gl_parse_numbers(gl_buffer_text(&numbers), &filters->places[list],
                          list == RANKS ? "numbers (3 or rank3) or ranges (0-7)"
                                        : "CUDA ordinals (0 or gpu0), ranges (0-3) or host",
                          problem);
}

static bool number_matches(const gl_range_list *list, uint32_t number) {
  return !list->count || gl_ranges_match(list, number, (uint32_t[3]){number});
}

static uint32_t matching_threads(const selection *filters, const gl_group *group) {
  uint32_t matching = group->lanes;
  for (uint32_t lanes = filters->places[THREADS].count ? group->lanes : 0; lanes;
       lanes &= lanes - 1) {
    uint32_t lane = (uint32_t)__builtin_ctz(lanes);
    uint32_t coordinates[3];
    gl_thread_coordinates(group, lane, coordinates);
    if (!gl_ranges_match(&filters->places[THREADS], gl_linear_thread(group, lane), coordinates))
      matching &= ~(1U << lane);
  }
  return matching;
}

static uint32_t matching_lanes(const selection *filters, const gl_group *group) {
  if (!number_matches(&filters->places[RANKS], (uint32_t)group->rank) ||
      !number_matches(&filters->places[LAUNCHES], group->launch))
    return 0;
  bool any_device = !filters->host && !filters->places[DEVICES].count;
  if (group->device == GPULOG_HOST)
    return filters->host
               ? number_matches(&filters->places[THREADS], group->block[0])
               : any_device && !filters->places[BLOCKS].count && !filters->places[THREADS].count;
  if (!any_device && !(filters->places[DEVICES].count &&
                       number_matches(&filters->places[DEVICES], (uint32_t)group->device)))
    return 0;
  if (filters->places[BLOCKS].count &&
      !gl_ranges_match(&filters->places[BLOCKS], gl_linear_block(group), group->block))
    return 0;
  return filters->picks_tiles ? group->lanes : matching_threads(filters, group);
}

bool function_matches(const gl_glob_list *functions, const gl_site *site) {
  if (!functions->size)
    return true;
  SCOPED gl_buffer name = {0};
  append_function(&name, site);
  return gl_globs_match(functions, gl_buffer_text(&name));
}

static bool call_matches(const selection *filters, const gl_group *group) {
  const gl_site *site = group->site;
  return site->is.level >= filters->level && gl_sites_match(&filters->sites, site) &&
         function_matches(&filters->functions, site) &&
         gl_globs_match(&filters->kernels, gl_kernel_of(group));
}

static inline struct known_call *know_call(const selection *filters, selector *own,
                                           const gl_group *group) {
  struct known_call *known = &own->calls[group->site->index % KNOWN_CALLS];
  if (!where_is_bound(&known->binding, group)) {
    known->matches = call_matches(filters, group);
    where_bind(&filters->condition, group, &known->binding);
  }
  return known;
}

static bool has_places(const selection *filters) {
  size_t places = 0;
  for (place_list list = 0; list < PLACE_LISTS; list++)
    places += filters->places[list].count;
  return places || filters->host;
}

static bool has_filters(const selection *filters) {
  return has_places(filters) || filters->level || filters->sites.count || filters->kernels.size ||
         filters->functions.size || filters->condition.node_count || filters->expression;
}

static void observe(const selection *filters, selector *own, const gl_group *group) {
  own->earliest = own->any_seen ? GL_MIN(own->earliest, group->time_ns) : group->time_ns;
  own->latest = own->any_seen ? GL_MAX(own->latest, group->time_ns) : group->time_ns;
  own->any_seen = true;
  own->any_group_kept |= group->selected != 0;
  if (!own->all_places_seen)
    own->all_places_seen = !nearest_add(&own->places, filters->places, group);
}

bool select_groups(const selection *filters, unsigned worker, int64_t origin, gl_batch batch) {
  int64_t since = moment_resolve(&filters->since, origin, INT64_MIN);
  int64_t until = moment_resolve(&filters->until, origin, INT64_MAX);
  if (since == INT64_MIN && until == INT64_MAX && !has_filters(filters))
    return true;
  selector *own = &filters->workers[worker];
  const bool by_place = has_places(filters);
  bool any = false;
  for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    /* A count of skipped records has a site, but no thread or values to go by. */
    if (group->site->is.kind == GPULOG_KIND_SKIPPED &&
        !gl_sites_match(&filters->sites, group->site))
      group->selected = 0;
    if (!is_notice(group)) {
      const struct known_call *known = know_call(filters, own, group);
      const bool in_time = group->time_ns >= since && group->time_ns <= until;
      const bool possible = known->binding.possible || filters->picks_tiles;
      if (!known->matches || !possible || !in_time)
        group->selected = 0;
      else if (by_place)
        group->selected &= matching_lanes(filters, group);
      observe(filters, own, group);
    }
    any |= group->selected != 0;
  }
  return any;
}

static uint32_t found_lanes(const selection *filters, selector *own, const gl_group *group,
                            gl_buffer *message) {
  uint32_t found = 0;
  const gl_plan *plan = plan_for(own->plans, group->site);
  struct known_call *known = &own->calls[group->site->index % KNOWN_CALLS];
  if (known->searched != group->site)
    known->may_be_found = filters->any_case || grep_is_possible(filters->pattern, plan);
  known->searched = group->site;
  for (gl_cursor cursor = gl_cursor_at(group);
       known->may_be_found && next_message(&cursor, plan, message, NULL);)
    if (grep_matches(filters->expression, &own->scratch, must_hold(message), message->size))
      found |= 1U << cursor.lane;
  return found;
}

static void select_by(const selection *filters, selector *own, bool tests, bool searches,
                      gl_batch batch) {
  SCOPED gl_buffer message = {0};
  for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    if (!group->selected || is_notice(group))
      continue;
    if (tests)
      group->selected = where_lanes(&filters->condition, &know_call(filters, own, group)->binding,
                                    group, own->outcomes);
    if (searches)
      group->selected &= found_lanes(filters, own, group, &message) ^ (filters->inverted ? ~0U : 0);
    own->any_record_kept |= group->selected && (searches || !filters->expression);
  }
}

void select_records(const selection *filters, unsigned worker, gl_batch batch) {
  const bool tests = filters->condition.node_count;
  const bool searches = filters->expression && !filters->searches_later;
  if (tests || searches)
    select_by(filters, &filters->workers[worker], tests, searches, batch);
}

void select_within_tiles(const selection *filters, gl_batch batch) {
  for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++)
    group->selected = matching_threads(filters, group);
  select_records(filters, 0, batch);
}

void select_messages(const selection *filters, gl_group *group) {
  if (filters->expression)
    select_by(filters, filters->workers, false, true, (gl_batch){group, 1});
}
