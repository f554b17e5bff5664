#include "dump/filter/where.h"

#include <ctype.h>
#include <math.h>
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

static struct where_place find_place(const gl_group *group, const where_operand *operand) {
  const gl_site *site = group->site;
  int argument = find_argument(site, operand->text);
  if (argument >= 0)
    return (struct where_place){argument, -1, -1};
  argument = find_argument(site, operand->stem);
  bool divisible = argument >= 0 && site->is.types[argument] > GPULOG_TYPE_STRING;
  if (divisible)
    return (struct where_place){argument, operand->element, -1};
  return (struct where_place){-1, -1,
                              gl_find_mark(group->labels, operand->text.text, operand->text.size)};
}

static bool operand_present(const where *condition, const where_binding *binding, size_t index) {
  if (condition->operands[index].kind != OPERAND_EVERY_ARGUMENT)
    return condition->operands[index].kind != OPERAND_ARGUMENT ||
           binding->places[index].argument >= 0 || binding->places[index].mark >= 0;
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
  for (uint32_t i = 0; i < gl_mark_count(group); i++)
    binding->marks[i] = (gpulog_argument){.type = GPULOG_TYPE_INT64, .value.i = group->marks[i]};
  if (binding->site == group->site && binding->labels == group->labels)
    return false;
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

/* One side of a comparison in one record: a literal, or some elements of an argument. */
typedef struct side {
  const where_operand *operand;
  const gpulog_argument *argument;
  uint32_t first, end, step;
} side;

static side side_of(const where *condition, const where_binding *binding, size_t index,
                    const gpulog_argument *arguments) {
  side result = {.operand = &condition->operands[index], .step = 1};
  struct where_place place = binding->places[index];
  if (place.argument < 0 && place.mark < 0) {
    result.end = result.operand->kind != OPERAND_ARGUMENT;
    return result;
  }
  result.argument = place.mark < 0 ? &arguments[place.argument] : &binding->marks[place.mark];
  result.end = element_count(result.argument);
  if (place.element >= 0) {
    /* In an array of vectors, [2] is a whole vector and .z is a part of each. */
    gl_word text = result.operand->text;
    uint32_t width = result.argument->width;
    bool array = result.argument->flags & GPULOG_ARGUMENT_ARRAY;
    if (text.text[text.size - 1] == ']') {
      uint32_t size = array && width ? width : 1;
      result.first = (uint32_t)place.element * size;
      result.end = GL_MIN(result.end, result.first + size);
    } else {
      result.first = (uint32_t)place.element < width ? (uint32_t)place.element : result.end;
      result.step = width;
    }
  }
  return result;
}

static bool is_string(const side *one) {
  return one->argument ? one->argument->type == GPULOG_TYPE_STRING
                       : one->operand->kind == OPERAND_STRING;
}

static gl_word string_of(const side *one) {
  return one->argument ? (gl_word){one->argument->value.s, one->argument->length}
                       : one->operand->text;
}

/* A literal takes the other side's precision, so that 0.1 equals a float that was set to 0.1. */
static long double number_at(const side *one, uint32_t index, const side *other) {
  if (one->argument) {
    gpulog_argument element = element_at(one->argument, index);
    return number_of(&element);
  }
  long double number = one->operand->number;
  gpulog_type type = other->argument ? other->argument->type : GPULOG_TYPE_INT64;
  if (type == GPULOG_TYPE_FLOAT32 && fabsl(number) <= FLT_MAX)
    return (float)number;
  return is_float(type) && fabsl(number) <= DBL_MAX ? (double)number : number;
}

static unsigned outcome_of(int order) {
  return order < 0 ? OUTCOME_LESS : order ? OUTCOME_GREATER : OUTCOME_EQUAL;
}

static bool comparison_holds(unsigned bits, const side *left, const side *right) {
  if (!left->end || !right->end || is_string(left) != is_string(right))
    return false;
  if (is_string(left)) {
    gl_word a = string_of(left);
    gl_word b = string_of(right);
    int order = memcmp(a.text, b.text, GL_MIN(a.size, b.size));
    return bits & outcome_of(order ? order : COMPARE(a.size, b.size));
  }
  for (uint32_t i = left->first; i < left->end; i += left->step) {
    long double a = number_at(left, i, right);
    for (uint32_t j = right->first; j < right->end; j += right->step) {
      long double b = number_at(right, j, left);
      /* Whoever types "== nan" is looking for NaNs. */
      bool asked = isnan(a) && isnan(b) && (!left->argument || !right->argument);
      if (bits & (!asked && isunordered(a, b) ? OUTCOME_UNORDERED : outcome_of(COMPARE(a, b))))
        return true;
    }
  }
  return false;
}

static bool class_holds(unsigned bits, side one) {
  if (!one.argument || !is_float(one.argument->type))
    return false;
  for (uint32_t i = one.first; i < one.end; i += one.step) {
    double number = element_at(one.argument, i).value.f;
    if (!isfinite(number) && bits & (isnan(number) ? CLASS_NAN : CLASS_INFINITE))
      return true;
  }
  return false;
}

static bool holds(const where *condition, const where_binding *binding, size_t index,
                  const gpulog_argument *arguments) {
  const where_node *node = &condition->nodes[index];
  if (node->kind <= NODE_NOT) {
    bool left = holds(condition, binding, node->left, arguments);
    if (node->kind == NODE_NOT)
      return !left;
    return left == (node->kind == NODE_OR) ? left
                                           : holds(condition, binding, node->right, arguments);
  }
  side left = side_of(condition, binding, node->left, arguments);
  if (node->kind == NODE_COMPARE) {
    side right = side_of(condition, binding, node->right, arguments);
    return comparison_holds(node->bits, &left, &right);
  }
  if (left.operand->kind != OPERAND_EVERY_ARGUMENT)
    return class_holds(node->bits, left);
  for (uint32_t i = 0; i < binding->site->is.argument_count; i++)
    if (class_holds(
            node->bits,
            (side){.argument = &arguments[i], .end = element_count(&arguments[i]), .step = 1}))
      return true;
  return false;
}

bool where_holds(const where *condition, const where_binding *binding,
                 const gpulog_argument *arguments) {
  return !condition->node_count || holds(condition, binding, condition->node_count - 1, arguments);
}
