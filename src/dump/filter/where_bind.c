/* What the names in a condition mean at a site. */
#include "dump/filter/where.h"

#include "dump/common/console.h"
#include "ring/names.h"

#include <ctype.h>
#include <stdlib.h>

static bool same_but_for_spaces(gl_word typed, const char *name) {
  for (size_t i = 0;; i++, name++) {
    while (i < typed.size && isspace((unsigned char)typed.text[i]))
      i++;
    while (isspace((unsigned char)*name))
      name++;
    if (i == typed.size || *name != typed.text[i])
      return i == typed.size && !*name;
  }
}

/* Whether the format has the argument's own source text in front of it, as gpulog_print's does. */
static bool ends_with_source(const gl_site *site, uint32_t index, const char *end) {
  const size_t size = strlen(site->is.names[index]);
  return size && size <= (size_t)(end - site->is.format) &&
         memcmp(end - size, site->is.names[index], size) == 0;
}

void find_labels(const gl_site *site, gl_word labels[GPULOG_MAX_ARGUMENTS + 1]) {
  const char *words[GPULOG_MAX_ARGUMENTS + 1];
  char *copy = must_have(strdup(site->is.format));
  gl_names_from_format(copy, words, site->is.argument_count);
  for (uint32_t i = 0; i < site->is.argument_count; i++) {
    labels[i] = (gl_word){0};
    if (!words[i])
      continue;
    const char *start = site->is.format + (words[i] - copy);
    const char *end = start + strlen(words[i]);
    const char *bracket = *end == '[' ? strpbrk(end, "%]") : NULL;
    end = bracket && *bracket == ']' ? bracket + 1 : end;
    const bool is_fragment = start > site->is.format && strchr("+-*/&^>", start[-1]);
    if (!is_fragment && !ends_with_source(site, i, end))
      labels[i] = (gl_word){start, (size_t)(end - start)};
  }
  free(copy);
}

/* -1 unless just one argument has that label. With `only_equals`, it must have a = behind it. */
static int find_label(const gl_site *site, gl_word typed, bool only_equals) {
  if (!typed.size || !memmem(site->is.format, strlen(site->is.format), typed.text, typed.size))
    return -1;
  gl_word labels[GPULOG_MAX_ARGUMENTS + 1];
  find_labels(site, labels);
  int found = -1;
  for (uint32_t i = 0; i < site->is.argument_count; i++) {
    if (labels[i].size != typed.size || memcmp(labels[i].text, typed.text, typed.size) != 0)
      continue;
    if (found >= 0 || (only_equals && *strpbrk(labels[i].text + typed.size, "=:") != '='))
      return -1;
    found = (int)i;
  }
  return found;
}

int find_argument(const gl_site *site, gl_word typed) {
  if (typed.size && typed.text[0] == '$') {
    char *end;
    long position = strtol(typed.text + 1, &end, 10);
    bool exists = position >= 1 && position <= (long)site->is.argument_count;
    return exists && end == typed.text + typed.size ? (int)position - 1 : -1;
  }
  for (uint32_t i = 0; typed.size && i < site->is.argument_count; i++)
    if (same_but_for_spaces(typed, site->is.names[i]))
      return (int)i;
  return -1;
}

const char *const place_names[PLACES] = {"thread", "rank", "device", "block",
                                         "warp",   "sm",   "launch"};

/* Those from the block on are a GPU's alone. */
static int find_part_of_place(const gl_group *group, gl_word name) {
  for (int i = 0; i < (group->device == GPULOG_HOST ? PLACE_BLOCK : PLACES); i++)
    if (gl_word_is(name, place_names[i]))
      return i;
  return -1;
}

static bool is_divisible(const gl_site *site, int argument) {
  return argument >= 0 && site->is.types[argument] > GPULOG_TYPE_STRING;
}

/* A label with a colon may be the end of a sentence, as in "the sum for this block: %f". */
static struct where_place find_place(const gl_group *group, const where_operand *operand) {
  const gl_site *site = group->site;
  int argument = find_argument(site, operand->text);
  if (argument >= 0)
    return (struct where_place){argument, -1, -1};
  if (is_divisible(site, argument = find_argument(site, operand->stem)))
    return (struct where_place){argument, operand->element, -1};
  const int mark = gl_find_mark(group->labels, operand->text.text, operand->text.size);
  const int part = find_part_of_place(group, operand->text);
  if (mark < 0 && (argument = find_label(site, operand->text, part >= 0)) >= 0)
    return (struct where_place){argument, -1, -1};
  if (mark < 0 && is_divisible(site, argument = find_label(site, operand->stem, false)))
    return (struct where_place){argument, operand->element, -1};
  return (struct where_place){-1, -1, mark < 0 && part >= 0 ? GPULOG_MAX_MARKS + part : mark};
}

bool where_is_named(const where_binding *binding, size_t operand) {
  return binding->places[operand].argument >= 0 || binding->places[operand].fact >= 0;
}

bool where_is_present(const where *condition, const where_binding *binding, size_t index) {
  const where_operand *operand = &condition->operands[index];
  if (operand->operation && !where_is_named(binding, index))
    return where_is_present(condition, binding, operand->left) &&
           (operand->right == operand->left ||
            where_is_present(condition, binding, operand->right));
  if (operand->kind != OPERAND_EVERY_ARGUMENT)
    return operand->kind != OPERAND_ARGUMENT || where_is_named(binding, index);
  for (uint32_t i = 0; i < binding->site->is.argument_count; i++)
    if (is_float(gl_type_scalar(binding->site->is.types[i])))
      return true;
  return false;
}

static bool possible(const where *condition, const where_binding *binding, size_t index) {
  const where_node *node = &condition->nodes[index];
  switch (node->kind) {
  case NODE_OR:
    return possible(condition, binding, node->left) || possible(condition, binding, node->right);
  case NODE_AND:
    return possible(condition, binding, node->left) && possible(condition, binding, node->right);
  case NODE_NOT:
    return true;
  default:
    return where_is_present(condition, binding, node->left) &&
           (node->kind == NODE_CLASS || where_is_present(condition, binding, node->right));
  }
}

static void set_facts(const gl_group *group, gpulog_argument *facts) {
  const int64_t place[PLACES] = {
      0,           group->rank, group->device, (int64_t)gl_linear_block(group),
      group->warp, group->sm,   group->launch};
  for (uint32_t i = 0; i < gl_mark_count(group); i++)
    facts[i] = (gpulog_argument){.type = GPULOG_TYPE_INT64, .value.i = group->marks[i]};
  for (uint32_t i = 0; i < PLACES; i++)
    facts[GPULOG_MAX_MARKS + i] = (gpulog_argument){.type = GPULOG_TYPE_INT64, .value.i = place[i]};
}

bool where_bind(const where *condition, const gl_group *group, where_binding *binding) {
  if (condition->node_count)
    set_facts(group, binding->facts);
  const bool on_host = group->device == GPULOG_HOST;
  if (binding->site == group->site && binding->labels == group->labels &&
      binding->on_host == on_host)
    return false;
  binding->on_host = on_host;
  binding->site = group->site;
  binding->labels = group->labels;
  for (size_t i = 0; i < condition->operand_count; i++)
    binding->places[i] = condition->operands[i].kind == OPERAND_ARGUMENT
                             ? find_place(group, &condition->operands[i])
                             : (struct where_place){-1, -1, -1};
  binding->possible =
      !condition->node_count || possible(condition, binding, condition->node_count - 1);
  return true;
}
