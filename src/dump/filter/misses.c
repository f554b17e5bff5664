/* A filter that names nothing in the log gives no records, which looks like a clean result. */
#include "base/vector.h"
#include "dump/common/console.h"
#include "dump/common/suggest.h"
#include "dump/filter/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct site_list {
  const gl_site **sites;
  size_t count;
  const gl_labels **labels;
  size_t label_count;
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

static bool is_mark(gl_word name, site_list all) {
  for (size_t i = 0; i < all.label_count; i++)
    if (gl_find_mark(all.labels[i], name.text, name.size) >= 0)
      return true;
  return false;
}

static void explain_operand(const where *condition, size_t index, site_list all) {
  gl_word text = condition->operands[index].text;
  char *typed = must_have(strndup(text.text, text.size));
  suggestion name = {.typed = typed};
  where_binding binding = {0};
  bool found = is_mark(text, all);
  for (size_t i = 0; i < all.label_count; i++)
    for (uint32_t j = 0; j < all.labels[i]->mark_count; j++)
      suggestion_consider(&name, all.labels[i]->mark_names[j]);
  for (size_t i = 0; i < all.count && !found; i++) {
    where_bind(condition, &(gl_group){.site = all.sites[i]}, &binding);
    found = binding.places[index].argument >= 0;
    for (uint32_t j = 0; j < all.sites[i]->is.argument_count && *typed != '$'; j++)
      suggestion_consider(&name, all.sites[i]->is.names[j]);
  }
  if (!found && name.best)
    console_note("--where: no site has an argument '%s'; did you mean '%s'?", typed, name.best);
  else if (!found)
    console_note("--where: no site has an argument '%s'; --stats lists the arguments, and a "
                 "string goes in quotes",
                 typed);
  free(typed);
}

static bool named_earlier(const where *condition, size_t index) {
  const where_operand *operand = &condition->operands[index];
  for (const where_operand *other = condition->operands; other < operand; other++)
    if (other->kind == operand->kind && other->text.size == operand->text.size &&
        memcmp(other->text.text, operand->text.text, operand->text.size) == 0)
      return true;
  return false;
}

typedef enum operand_type { IS_ABSENT, IS_NUMBER, IS_STRING } operand_type;

static operand_type type_at(const where *condition, const where_binding *binding, size_t index,
                            bool marked) {
  int argument = binding->places[index].argument;
  if (condition->operands[index].kind != OPERAND_ARGUMENT)
    return condition->operands[index].kind == OPERAND_STRING ? IS_STRING : IS_NUMBER;
  if (argument < 0)
    return marked ? IS_NUMBER : IS_ABSENT;
  return binding->site->is.types[argument] == GPULOG_TYPE_STRING ? IS_STRING : IS_NUMBER;
}

static void explain_types(const where *condition, const where_node *comparison, site_list all) {
  operand_type unmatched = IS_ABSENT; /* the left side's */
  where_binding binding = {0};
  bool left_mark = is_mark(condition->operands[comparison->left].text, all);
  bool right_mark = is_mark(condition->operands[comparison->right].text, all);
  for (size_t i = 0; i < all.count; i++) {
    where_bind(condition, &(gl_group){.site = all.sites[i]}, &binding);
    operand_type left = type_at(condition, &binding, comparison->left, left_mark);
    operand_type right = type_at(condition, &binding, comparison->right, right_mark);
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
  gl_buffer advice = {0};
  if (string->kind != OPERAND_STRING)
    append_text(&advice, "a string goes in quotes");
  else if (text.size == 1 && !isdigit((unsigned char)*text.text))
    gl_buffer_printf(&advice, "give the character as its code, %d", *text.text);
  else
    append_text(&advice, "a number goes without quotes");
  console_note("--where: '%.*s' is a number and '%.*s' a string, so the comparison is false; %s",
               (int)number.size, number.text, (int)text.size, text.text, gl_buffer_text(&advice));
  gl_buffer_free(&advice);
}

static void explain_condition(const where *condition, site_list all) {
  for (size_t i = 0; i < condition->operand_count; i++)
    if (condition->operands[i].kind == OPERAND_ARGUMENT && !named_earlier(condition, i))
      explain_operand(condition, i, all);
  for (size_t i = 0; i < condition->node_count; i++)
    if (condition->nodes[i].kind == NODE_COMPARE)
      explain_types(condition, &condition->nodes[i], all);
}

void selection_explain_misses(const selection *filters, const gl_site_table *const *tables,
                              size_t table_count) {
  GL_VECTOR(const gl_site *) sites = {0};
  GL_VECTOR(const gl_labels *) labels = {0};
  for (size_t i = 0; i < table_count; i++) {
    GL_EACH_VALUE (gl_site, site, &tables[i]->sites)
      if (site->is.kind != GPULOG_KIND_REPORT)
        must_fit(gl_push(&sites, site));
    for (const gl_labels *each = NULL; (each = gl_map_previous(&tables[i]->labels, each));)
      must_fit(gl_push(&labels, each));
  }
  site_list all = {sites.at, sites.count, labels.at, labels.count};
  if (filters->functions.size)
    explain_functions(&filters->functions, all);
  if (filters->kernels.size)
    explain_kernels(&filters->kernels, all);
  for (size_t i = 0; i < filters->sites.count; i++)
    explain_site(&filters->sites.items[i], all);
  explain_condition(&filters->condition, all);
  gl_vector_free(&sites);
  gl_vector_free(&labels);
}
