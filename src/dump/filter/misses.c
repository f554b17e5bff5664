/* A filter that names nothing in the log gives no records, which looks like a clean result. */
#include "dump/filter/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

typedef struct site_list {
  const gl_site **sites;
  size_t count;
  const gl_labels **labels;
  size_t label_count;
  const bool *is_mark; /* for each operand of the condition, anywhere in the log */
  bool is_whole;       /* the log is sound, and has been read to its end */
} site_list;

static void explain_site(const gl_site_rule *rule, site_list all) {
  suggestion file = {.typed = rule->base_name};
  const gl_site *nearest = NULL;
  for (size_t i = 0; i < all.count; i++) {
    const gl_site *site = all.sites[i];
    suggestion_consider(&file, site->base_name);
    if (strcmp(site->base_name, rule->base_name) != 0)
      continue;
    if (site->is.line >= rule->first_line && site->is.line <= rule->last_line)
      return;
    if (!nearest || llabs((int64_t)site->is.line - rule->first_line) <
                        llabs((int64_t)nearest->is.line - rule->first_line))
      nearest = site;
  }
  if (nearest)
    console_note("--site: nothing was logged at %s:%" PRIu32 "; did you mean %s:%" PRIu32 "?",
                 rule->base_name, rule->first_line, rule->base_name, nearest->is.line);
  else if (file.best)
    console_note("--site: nothing was logged in %s; did you mean %s?", rule->base_name, file.best);
  else
    console_note("--site: nothing was logged in %s; --stats lists the sites", rule->base_name);
}

static void explain_functions(const gl_glob_list *functions, site_list all) {
  suggestion name = {.typed = functions->text};
  for (size_t i = 0; i < all.count; i++) {
    if (function_matches(functions, all.sites[i]))
      return;
    suggestion_consider(&name, all.sites[i]->is.function);
  }
  if (name.best)
    console_note("--function: nothing was logged in such a function; did you mean %s?", name.best);
  else
    console_note("--function: nothing was logged in such a function; --pattern '{function}' shows "
                 "each record's");
}

static void explain_kernels(const gl_glob_list *kernels, site_list all) {
  bool named = false;
  for (size_t i = 0; i < all.label_count; i++) {
    if (gl_globs_match(kernels, all.labels[i]->kernel))
      return;
    named |= *all.labels[i]->kernel != '\0';
  }
  if (named)
    console_note("--kernel: no such kernel logged; --stats --by kernel lists those that did");
  else
    console_note("--kernel: the log names no kernel, which takes gpulog-run or gpulog_launch; try "
                 "--function");
}

static void explain_dtype(const dtype *asked, site_list all) {
  element_format format;
  for (size_t i = 0; i < all.count; i++)
    if (dtype_means(asked, &all.sites[i]->is, &format))
      return;
  console_note("--dtype: no print of integers is named '%.*s'; --stats lists the prints",
               (int)asked->name.size, asked->name.text);
  console_raise_status(EXIT_UNUSABLE);
}

static bool is_mark(gl_word name, site_list all) {
  for (size_t i = 0; i < all.label_count; i++)
    if (gl_find_mark(all.labels[i], name.text, name.size) >= 0)
      return true;
  return false;
}

/* As if the site's records had every mark of the log. */
static void bind_site(const where *condition, site_list all, size_t site, where_binding *binding) {
  where_bind(condition, &(gl_group){.site = all.sites[site]}, binding);
  for (size_t i = 0; i < condition->operand_count; i++)
    if (all.is_mark[i] && !where_is_named(binding, i))
      binding->places[i].fact = 0;
}

typedef enum operand_type { IS_ABSENT, IS_NUMBER, IS_STRING } operand_type;

static operand_type type_at(const where *condition, const where_binding *binding, size_t index) {
  int argument = binding->places[index].argument;
  if (condition->operands[index].kind != OPERAND_ARGUMENT)
    return condition->operands[index].kind == OPERAND_STRING ? IS_STRING : IS_NUMBER;
  if (argument < 0)
    return where_is_named(binding, index) ? IS_NUMBER : IS_ABSENT;
  return binding->site->is.types[argument] == GPULOG_TYPE_STRING ? IS_STRING : IS_NUMBER;
}

/* By its whole text, at any site. A number wins. */
static operand_type type_in_log(const where *condition, size_t index, site_list all) {
  where_binding binding = {0};
  operand_type found = all.is_mark[index] ? IS_NUMBER : IS_ABSENT;
  for (size_t i = 0; i < all.count && found != IS_NUMBER; i++) {
    bind_site(condition, all, i, &binding);
    const operand_type here = type_at(condition, &binding, index);
    found = here == IS_ABSENT ? found : here;
  }
  return found;
}

/* What was not read may have the answer. */
static void cannot_answer(site_list all) {
  if (all.is_whole)
    console_raise_status(EXIT_UNUSABLE);
}

static void explain_name(gl_word text, site_list all) {
  char *typed = must_have(strndup(text.text, text.size));
  suggestion name = {.typed = typed};
  for (size_t i = 0; i < all.label_count; i++)
    for (uint32_t j = 0; j < all.labels[i]->mark_count; j++)
      suggestion_consider(&name, all.labels[i]->mark_names[j]);
  gl_map kept = {0};
  SCOPED value_names names = {0};
  for (size_t i = 0; i < all.count && *typed != '$'; i++) {
    must_fit(name_values(&names, &all.sites[i]->is));
    for (uint32_t j = 0; j < names.count; j++) {
      suggestion_consider(&name, all.sites[i]->is.names[j]);
      suggestion_consider(&name,
                          gl_map_key(must_put(&kept, gl_text_key(value_name(&names, j)), 0)));
    }
  }
  for (size_t i = 0; i < PLACES; i++)
    suggestion_consider(&name, place_names[i]);
  const char *sites = all.is_whole ? "no site" : "no site that was read";
  if (name.best)
    console_note("--where: %s has an argument '%s'; did you mean '%s'?", sites, typed, name.best);
  else
    console_note(
        "--where: %s has an argument '%s', or one value with that label. --stats lists the "
        "arguments; a string goes in quotes; arithmetic has + - * / %% and abs",
        sites, typed);
  gl_map_free(&kept);
  free(typed);
}

/* `told` has the names that have been explained. */
static void explain_operand(const where *condition, size_t index, bool in_arithmetic, site_list all,
                            gl_map *told) {
  const where_operand *operand = &condition->operands[index];
  const gl_key name = {operand->text.text, operand->text.size};
  const operand_type type = type_in_log(condition, index, all);
  if (type == IS_ABSENT && operand->operation) {
    explain_operand(condition, operand->left, true, all, told);
    if (operand->right != operand->left)
      explain_operand(condition, operand->right, true, all, told);
  } else if ((type == IS_ABSENT || (type == IS_STRING && in_arithmetic)) &&
             !gl_map_find(told, name)) {
    must_put(told, name, 0);
    cannot_answer(all);
    if (type == IS_ABSENT)
      explain_name(operand->text, all);
    else
      console_note("--where: '%.*s' is a string, and arithmetic needs numbers",
                   (int)operand->text.size, operand->text.text);
  }
}

static void explain_types(const where *condition, const where_node *comparison, site_list all) {
  operand_type unmatched = IS_ABSENT; /* the left side's */
  where_binding binding = {0};
  for (size_t i = 0; i < all.count; i++) {
    bind_site(condition, all, i, &binding);
    operand_type left = type_at(condition, &binding, comparison->left);
    operand_type right = type_at(condition, &binding, comparison->right);
    if (left == IS_ABSENT || right == IS_ABSENT || all.sites[i]->is.kind >= GPULOG_KIND_LOSS)
      continue;
    if (left == right)
      return;
    unmatched = left;
  }
  if (unmatched == IS_ABSENT)
    return;
  bool number_first = unmatched == IS_NUMBER;
  gl_word number = condition->operands[number_first ? comparison->left : comparison->right].text;
  const where_operand *string =
      &condition->operands[number_first ? comparison->right : comparison->left];
  gl_word text = string->text;
  SCOPED gl_buffer advice = {0};
  if (string->kind != OPERAND_STRING)
    append_text(&advice, "a string goes in quotes");
  else if (text.size == 1 && !isdigit((unsigned char)*text.text))
    gl_buffer_printf(&advice, "give the character as its code, %d", *text.text);
  else
    append_text(&advice, "a number goes without quotes");
  console_note("--where: '%.*s' is a number and '%.*s' a string, so the comparison is false; %s",
               (int)number.size, number.text, (int)text.size, text.text, gl_buffer_text(&advice));
  cannot_answer(all);
}

static void explain_scattered(const where *condition, const where_node *node, site_list all) {
  where_binding binding = {0};
  /* A log with no floats has no NaN, which is an answer. */
  if (condition->operands[node->left].kind == OPERAND_EVERY_ARGUMENT)
    return;
  for (size_t i = 0; i < all.count; i++) {
    bind_site(condition, all, i, &binding);
    if (where_is_present(condition, &binding, node->left) &&
        (node->kind == NODE_CLASS || where_is_present(condition, &binding, node->right)))
      return;
  }
  const gl_word text = condition->operands[node->left].text;
  console_note("--where: no one site has all the values of the test of '%.*s'", (int)text.size,
               text.text);
  cannot_answer(all);
}

static void explain_condition(const where *condition, site_list all) {
  gl_map told = {0};
  bool marked[WHERE_MAX_OPERANDS];
  for (size_t i = 0; i < condition->operand_count; i++)
    marked[i] = condition->operands[i].kind == OPERAND_ARGUMENT &&
                is_mark(condition->operands[i].text, all);
  all.is_mark = marked;
  for (const where_node *node = condition->nodes; node < condition->nodes + condition->node_count;
       node++) {
    if (node->kind >= NODE_COMPARE)
      explain_operand(condition, node->left, false, all, &told);
    if (node->kind == NODE_COMPARE) {
      explain_operand(condition, node->right, false, all, &told);
      explain_types(condition, node, all);
    }
    if (node->kind >= NODE_COMPARE && !told.count && all.is_whole)
      explain_scattered(condition, node, all);
  }
  gl_map_free(&told);
}

static void explain_level(gpulog_level wanted, site_list all) {
  gpulog_level highest = GPULOG_LEVEL_TRACE;
  for (size_t i = 0; i < all.count; i++)
    if (all.sites[i]->is.kind < GPULOG_KIND_LOSS)
      highest = GL_MAX(highest, all.sites[i]->is.level);
  if (highest < wanted)
    console_note("--level: no record is above %s", gl_level_name(highest));
}

static void explain_outcome(const where *condition, const where_node *node, where_outcome best) {
  if (best.held || !best.has_value)
    return;
  const bool is_right = condition->operands[node->left].kind == OPERAND_NUMBER;
  const gl_word name = condition->operands[is_right ? node->right : node->left].text;
  const gl_word number = condition->operands[is_right ? node->left : node->right].text;
  SCOPED gl_buffer value = {0};
  append_number(&value, fabsl(best.value) < 0x1p63L ? best.type : GPULOG_TYPE_FLOAT64, best.value);
  console_note("--where: no record matches; the nearest that %.*s came to %.*s is %s",
               (int)name.size, name.text, (int)number.size, number.text, gl_buffer_text(&value));
}

/* Messages are gone by now, but most of their words are their formats'. */
static void explain_pattern(const char *pattern, site_list all) {
  SCOPED gl_buffer problem = {0};
  pcre2_match_data *scratch = NULL;
  static const unsigned flags[] = {GREP_ANY_CASE, GREP_FIXED, 0};
  bool matches[GL_COUNT(flags)] = {0};
  for (size_t i = 0; i < GL_COUNT(flags); i++) {
    pcre2_code *other = grep_compile(pattern, flags[i], &problem);
    for (size_t j = 0; other && j < all.count; j++)
      matches[i] |=
          grep_matches(other, &scratch, all.sites[j]->is.format, strlen(all.sites[j]->is.format));
    pcre2_code_free(other);
  }
  if (!matches[2] && (matches[0] || matches[1]))
    console_note("--grep: no message matches; some would with %s",
                 matches[0] ? "-i, in any letter case" : "-F, as plain text");
  pcre2_match_data_free(scratch);
}

static void explain_nothing_kept(const selection *filters, const selector *seen, site_list all) {
  const uint64_t notes = console_note_count();
  for (size_t i = 0; i < filters->condition.node_count; i++)
    explain_outcome(&filters->condition, &filters->condition.nodes[i], seen->outcomes[i]);
  if (filters->expression && !filters->inverted)
    explain_pattern(filters->pattern, all);
  if (notes != console_note_count())
    return;
  if (!seen->any_group_kept && (filters->since.given || filters->until.given))
    console_note("no record passes the filters; the log has time_ns from %" PRId64 " to %" PRId64
                 ", which is %g s",
                 seen->earliest, seen->latest,
                 ((double)seen->latest - (double)seen->earliest) / 1e9);
  else
    console_note("no record passes the filters");
}

/* Gathers what all workers saw in the first. */
static const selector *join_workers(selector *all) {
  for (const selector *other = all + 1; other < all + GL_MAX_WORKERS; other++) {
    if (!other->any_seen)
      continue;
    all->earliest = all->any_seen ? GL_MIN(all->earliest, other->earliest) : other->earliest;
    all->latest = all->any_seen ? GL_MAX(all->latest, other->latest) : other->latest;
    all->any_seen = true;
    all->any_group_kept |= other->any_group_kept;
    all->any_record_kept |= other->any_record_kept;
    nearest_join(&all->places, &other->places);
    for (size_t i = 0; i < WHERE_MAX_NODES; i++) {
      const where_outcome its = other->outcomes[i];
      where_outcome *best = &all->outcomes[i];
      if (!best->held &&
          (its.held || !best->has_value || (its.has_value && its.distance < best->distance)))
        *best = its;
    }
  }
  return all;
}

void selection_explain_misses(const selection *filters, const gl_site_table *const *tables,
                              size_t table_count, bool read_all) {
  SCOPED GL_VECTOR(const gl_site *) sites = {0};
  SCOPED GL_VECTOR(const gl_labels *) labels = {0};
  for (size_t i = 0; i < table_count; i++) {
    GL_EACH_VALUE (gl_site, site, &tables[i]->sites)
      if (site->is.kind != GPULOG_KIND_REPORT)
        must_fit(gl_push(&sites, site));
    for (const gl_labels *each = NULL; (each = gl_map_previous(&tables[i]->labels, each));)
      must_fit(gl_push(&labels, each));
  }
  site_list all = {sites.at, sites.count, labels.at, labels.count,
                   .is_whole = read_all && console_status() != EXIT_DAMAGED};
  const uint64_t notes = console_note_count();
  if (read_all && filters->retyping.name.text)
    explain_dtype(&filters->retyping, all);
  if (read_all && filters->functions.size)
    explain_functions(&filters->functions, all);
  if (read_all && filters->kernels.size)
    explain_kernels(&filters->kernels, all);
  for (size_t i = 0; read_all && i < filters->sites.count; i++)
    explain_site(&filters->sites.items[i], all);
  const selector *seen = join_workers(filters->workers);
  /* A log with no records answers every question. */
  if (seen->any_seen) {
    explain_condition(&filters->condition, all);
    nearest_explain(&seen->places, filters->places, read_all);
  }
  if (seen->any_seen && read_all)
    explain_level(filters->level, all);
  const bool by_record = filters->condition.node_count || filters->expression;
  if (seen->any_seen && read_all && notes == console_note_count() &&
      console_status() != EXIT_UNUSABLE &&
      !(by_record ? seen->any_record_kept : seen->any_group_kept))
    explain_nothing_kept(filters, seen, all);
}
