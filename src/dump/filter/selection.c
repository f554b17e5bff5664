#include "dump/filter/selection.h"

#include "dump/common/console.h"

#include <ctype.h>

bool selection_set_expression(selection *filters, const char *text, gl_buffer *problem) {
  if (filters->has_expression) {
    append_text(problem, "it is given twice; write 'one|other' for either");
    return false;
  }
  for (size_t i = 0; i < GL_MAX_WORKERS; i++) {
    int error = regcomp(&filters->expressions[i], text, REG_EXTENDED | REG_NOSUB | REG_NEWLINE);
    if (error) {
      char cause[128];
      regerror(error, &filters->expressions[i], cause, sizeof cause);
      gl_buffer_printf(problem, "'%s' is not an extended regular expression: %s", text, cause);
      return false;
    }
  }
  return filters->has_expression = true;
}

/* Lines spell a device "gpu0" and a rank "rank3", and PyTorch spells a device "cuda:0". */
static gl_word without_label(gl_word item, const char *label) {
  size_t size = strlen(label);
  if (item.size <= size || !gl_word_is((gl_word){item.text, size}, label))
    return item;
  gl_word rest = gl_word_between(item.text + size, item.text + item.size);
  return isdigit((unsigned char)*rest.text) ? rest : item;
}

static void append_item(gl_buffer *list, gl_word item) {
  gl_buffer_printf(list, "%s%.*s", list->size ? "," : "", (int)item.size, item.text);
}

bool selection_add_devices(selection *filters, const char *text, gl_buffer *problem) {
  gl_buffer numbers = {0};
  gl_word rest = gl_word_of(text);
  gl_word item;
  for (bool more = true; more;) {
    more = gl_word_split(&rest, ',', &item);
    if (gl_word_is(item, "host") || gl_word_is(item, "-1"))
      filters->host = true;
    else
      append_item(&numbers, without_label(without_label(item, "gpu"), "cuda:"));
  }
  bool parsed = gl_parse_numbers(gl_buffer_text(&numbers), &filters->devices,
                                 "CUDA ordinals (0 or gpu0), ranges (0-3) or host", problem);
  gl_buffer_free(&numbers);
  return parsed;
}

bool selection_add_ranks(selection *filters, const char *text, gl_buffer *problem) {
  gl_buffer numbers = {0};
  gl_word rest = gl_word_of(text);
  gl_word item;
  for (bool more = true; more;) {
    more = gl_word_split(&rest, ',', &item);
    append_item(&numbers, without_label(item, "rank"));
  }
  bool parsed = gl_parse_numbers(gl_buffer_text(&numbers), &filters->ranks,
                                 "numbers (3 or rank3) or ranges (0-7)", problem);
  gl_buffer_free(&numbers);
  return parsed;
}

static bool number_matches(const gl_range_list *list, uint32_t number) {
  return !list->count || gl_ranges_match(list, number, (uint32_t[3]){number});
}

static uint32_t matching_lanes(const selection *filters, const gl_group *group) {
  if (!number_matches(&filters->ranks, (uint32_t)group->rank) ||
      !number_matches(&filters->launches, group->launch))
    return 0;
  bool any_device = !filters->host && !filters->devices.count;
  if (group->device == GPULOG_HOST)
    return filters->host ? number_matches(&filters->threads, group->block[0])
                         : any_device && !filters->blocks.count && !filters->threads.count;
  if (!any_device &&
      !(filters->devices.count && number_matches(&filters->devices, (uint32_t)group->device)))
    return 0;
  if (filters->blocks.count &&
      !gl_ranges_match(&filters->blocks, gl_linear_block(group), group->block))
    return 0;
  uint32_t matching = group->lanes;
  for (uint32_t lanes = filters->threads.count ? group->lanes : 0; lanes; lanes &= lanes - 1) {
    uint32_t lane = (uint32_t)__builtin_ctz(lanes);
    uint32_t thread = gl_linear_thread(group, lane);
    uint32_t row = thread / group->block_size[0];
    uint32_t coordinates[3] = {thread % group->block_size[0], row % group->block_size[1],
                               row / group->block_size[1]};
    if (!gl_ranges_match(&filters->threads, thread, coordinates))
      matching &= ~(1U << lane);
  }
  return matching;
}

bool function_matches(const gl_glob_list *functions, const gl_site *site) {
  if (!functions->size)
    return true;
  gl_buffer name = {0};
  append_function(&name, site);
  bool matches = gl_globs_match(functions, gl_buffer_text(&name));
  gl_buffer_free(&name);
  return matches;
}

static bool call_matches(const selection *filters, const gl_group *group) {
  const gl_site *site = group->site;
  return (gl_site_is_taken_over(site) ? GPULOG_LEVEL_ERROR : site->is.level) >= filters->level &&
         gl_sites_match(&filters->sites, site) && function_matches(&filters->functions, site) &&
         gl_globs_match(&filters->kernels, gl_kernel_of(group));
}

/* Globs are slow to match, and a kernel's sites take turns. */
typedef struct known_call {
  const gl_site *site;
  const gl_labels *labels;
  bool matches;
} known_call;

static bool known_call_matches(const selection *filters, const gl_group *group, known_call *known) {
  if (known->site != group->site || known->labels != group->labels)
    *known = (known_call){group->site, group->labels, call_matches(filters, group)};
  return known->matches;
}

static bool goes_by_groups(const selection *filters) {
  return filters->level || filters->sites.count || filters->kernels.size ||
         filters->functions.size || filters->blocks.count || filters->threads.count ||
         filters->devices.count || filters->host || filters->ranks.count ||
         filters->launches.count || filters->condition.node_count;
}

bool select_groups(const selection *filters, int64_t origin, gl_batch batch) {
  int64_t since = moment_resolve(&filters->since, origin, INT64_MIN);
  int64_t until = moment_resolve(&filters->until, origin, INT64_MAX);
  if (since == INT64_MIN && until == INT64_MAX && !goes_by_groups(filters))
    return true;
  where_binding binding = {0};
  known_call calls[32] = {0};
  bool site_matches = false;
  bool any = false;
  for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    gpulog_kind kind = group->site->is.kind;
    if (where_bind(&filters->condition, group, &binding))
      site_matches =
          known_call_matches(filters, group, &calls[group->site->index % GL_COUNT(calls)]);
    /* A count of skipped records has a site, but no thread or values to go by. */
    if (kind == GPULOG_KIND_SKIPPED && !gl_sites_match(&filters->sites, group->site))
      group->selected = 0;
    if (!is_notice(group))
      group->selected =
          site_matches && binding.possible && group->time_ns >= since && group->time_ns <= until
              ? matching_lanes(filters, group)
              : 0;
    any |= group->selected != 0;
  }
  return any;
}

static bool message_matches(const regex_t *expression, gl_buffer *message, const gl_cursor *cursor,
                            const gpulog_argument *arguments) {
  gpulog_record record = format_lane(message, cursor->group, cursor->lane, arguments);
  regmatch_t whole = {.rm_eo = (regoff_t)record.message_length};
  return regexec(expression, record.message, 1, &whole, REG_STARTEND) == 0;
}

/* `expression` may be NULL. */
static void select_by(const where *condition, const regex_t *expression, gl_batch batch) {
  if (!condition->node_count && !expression)
    return;
  where_binding binding = {0};
  gl_buffer message = {0};
  argument_list arguments;
  for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    if (!group->selected || is_notice(group))
      continue;
    where_bind(condition, group, &binding);
    uint32_t kept = 0;
    for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);)
      if (where_holds(condition, &binding, gl_linear_thread(group, cursor.lane), arguments) &&
          (!expression || message_matches(expression, &message, &cursor, arguments)))
        kept |= 1U << cursor.lane;
    group->selected = kept;
  }
  gl_buffer_free(&message);
}

void select_records(const selection *filters, unsigned worker, gl_batch batch) {
  const bool searches = filters->has_expression && !filters->searches_later;
  select_by(&filters->condition, searches ? &filters->expressions[worker] : NULL, batch);
}

void select_messages(const selection *filters, gl_group *group) {
  static const where any;
  select_by(&any, filters->has_expression ? filters->expressions : NULL, (gl_batch){group, 1});
}
