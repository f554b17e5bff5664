/* What the names in a condition mean at a site. */
#include "dump/filter/where.h"

#include "dump/names/element.h"

#include <math.h>

static bool is_divisible(const gl_site *site, int argument) {
  return argument >= 0 && site->is.types[argument] > GPULOG_TYPE_STRING;
}

/* An element's pid[0] is pid, and its idx.y is idx[1]. */
static int find_axis(const gl_site *site, int first, int axis) {
  element_format format;
  if (!element_format_of(&site->is, &format))
    return -1;
  const int axes = first == (int)format.first_index           ? (int)format.axes
                   : first == 0 && format.framework == TRITON ? PID_AXES
                                                              : 0;
  return axis >= 0 && axis < axes ? first + axis : -1;
}

static struct where_place find_place(const gl_group *group, const value_names *names,
                                     const where_operand *operand) {
  const gl_site *site = group->site;
  int argument = find_argument(&site->is, operand->text);
  if (argument >= 0)
    return (struct where_place){argument, -1, -1};
  if (is_divisible(site, argument = find_argument(&site->is, operand->stem)))
    return (struct where_place){argument, operand->element, -1};
  const int mark = gl_find_mark(group->labels, operand->text.text, operand->text.size);
  if (mark >= 0)
    return (struct where_place){-1, -1, mark};
  const int whole = find_named(names, operand->stem);
  if ((argument = find_named(names, operand->text)) >= 0 ||
      (argument = find_axis(site, whole, operand->element)) >= 0)
    return (struct where_place){argument, -1, -1};
  if (is_divisible(site, whole))
    return (struct where_place){whole, operand->element, -1};
  const int part = find_part_of_place(group, operand->text);
  return (struct where_place){-1, -1, part >= 0 ? GPULOG_MAX_MARKS + part : -1};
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

static double limit_of(const where *condition, const where_binding *binding, where_node node) {
  if (node.kind != NODE_COMPARE || condition->operands[node.right].kind != OPERAND_NUMBER)
    return NAN;
  const int argument = binding->places[node.left].argument;
  if (argument < 0 || !fits_a_double(binding->site->is.types[argument]))
    return NAN;
  const long double limit =
      where_round(condition->operands[node.right].number, binding->site->is.types[argument]);
  return fabsl(limit) <= DBL_MAX && (double)limit == limit ? (double)limit : NAN;
}

void where_bind(const where *condition, const gl_group *group, where_binding *binding) {
  binding->on_host = group->device == GPULOG_HOST;
  binding->site = group->site;
  binding->labels = group->labels;
  SCOPED value_names names = {0};
  must_fit(!condition->node_count || name_values(&names, &group->site->is));
  for (size_t i = 0; i < condition->operand_count; i++)
    binding->places[i] = condition->operands[i].kind == OPERAND_ARGUMENT
                             ? find_place(group, &names, &condition->operands[i])
                             : (struct where_place){-1, -1, -1};
  binding->possible =
      !condition->node_count || possible(condition, binding, condition->node_count - 1);
  for (size_t i = 0; i < condition->node_count; i++)
    binding->limits[i] = limit_of(condition, binding, condition->nodes[i]);
}
