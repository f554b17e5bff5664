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

static int find_label(const gl_site *site, gl_word typed) {
  if (!typed.size || !memmem(site->is.format, strlen(site->is.format), typed.text, typed.size))
    return -1;
  const char *labels[GPULOG_MAX_ARGUMENTS + 1];
  char *format = must_have(strdup(site->is.format));
  gl_names_from_format(format, labels, site->is.argument_count);
  uint32_t i = 0;
  while (i < site->is.argument_count && !(labels[i] && same_but_for_spaces(typed, labels[i])))
    i++;
  free(format);
  return i < site->is.argument_count ? (int)i : -1;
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
  return find_label(site, typed);
}

/* Those from the block on are a GPU's alone. */
static int find_fact(const gl_group *group, gl_word name) {
  static const char *const places[PLACES] = {"thread", "rank", "device", "block",
                                             "warp",   "sm",   "launch"};
  const int mark = gl_find_mark(group->labels, name.text, name.size);
  for (int i = 0; mark < 0 && i < (group->device == GPULOG_HOST ? PLACE_BLOCK : PLACES); i++)
    if (gl_word_is(name, places[i]))
      return GPULOG_MAX_MARKS + i;
  return mark;
}

static struct where_place find_place(const gl_group *group, const where_operand *operand) {
  const gl_site *site = group->site;
  int argument = find_argument(site, operand->text);
  if (argument >= 0)
    return (struct where_place){argument, -1, -1};
  argument = find_argument(site, operand->stem);
  bool divisible = argument >= 0 && site->is.types[argument] > GPULOG_TYPE_STRING;
  if (divisible)
    return (struct where_place){argument, operand->element, -1};
  return (struct where_place){-1, -1, find_fact(group, operand->text)};
}

bool where_is_named(const where_binding *binding, size_t operand) {
  return binding->places[operand].argument >= 0 || binding->places[operand].fact >= 0;
}

static bool operand_present(const where *condition, const where_binding *binding, size_t index) {
  const where_operand *operand = &condition->operands[index];
  if (operand->operation && !where_is_named(binding, index))
    return operand_present(condition, binding, operand->left) &&
           (operand->right == operand->left || operand_present(condition, binding, operand->right));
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
    return operand_present(condition, binding, node->left) &&
           (node->kind == NODE_CLASS || operand_present(condition, binding, node->right));
  }
}

bool where_bind(const where *condition, const gl_group *group, where_binding *binding) {
  const int64_t place[PLACES] = {
      0,           group->rank, group->device, (int64_t)gl_linear_block(group),
      group->warp, group->sm,   group->launch};
  for (uint32_t i = 0; i < gl_mark_count(group); i++)
    binding->facts[i] = (gpulog_argument){.type = GPULOG_TYPE_INT64, .value.i = group->marks[i]};
  for (uint32_t i = 0; condition->node_count && i < PLACES; i++)
    binding->facts[GPULOG_MAX_MARKS + i] =
        (gpulog_argument){.type = GPULOG_TYPE_INT64, .value.i = place[i]};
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
