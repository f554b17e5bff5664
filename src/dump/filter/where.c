#include "dump/filter/where.h"

#include "tensor/sites.h"

#include <math.h>

/* A group under test, and the one of its records that is at hand. */
typedef struct record {
  const where *condition;
  const where_binding *binding;
  const gl_group *group;
  where_outcome *outcomes;
  argument_list *rows; /* of each selected lane; read only if a test needs them */
  bool has_rows;
  uint32_t lane;
  gpulog_argument *facts;
} record;

/* An operand in one record: a literal, some elements of an argument, or the results of arithmetic.
 * It has none if the record lacks it. */
typedef struct side {
  const where_operand *operand;
  const gpulog_argument *argument;
  gpulog_type type;
  uint32_t first, end, step;
} side;

static side side_of(const record *in, size_t index);

static uint32_t count_of(const side *one) {
  return one->first < one->end ? (one->end - one->first + one->step - 1) / one->step : 0;
}

static bool is_literal(const side *one) {
  return one->operand->kind != OPERAND_ARGUMENT;
}

static bool is_result(const side *one) {
  return !one->argument && !is_literal(one);
}

/* As in C, but a literal takes a float's precision. A single value goes with each element. */
static side result_of(const record *in, const where_operand *operand) {
  const side a = side_of(in, operand->left);
  const side b = operand->right == operand->left ? a : side_of(in, operand->right);
  const bool is_wide = (a.type == GPULOG_TYPE_FLOAT64 && !is_literal(&a)) ||
                       (b.type == GPULOG_TYPE_FLOAT64 && !is_literal(&b));
  side result = {operand, .type = GPULOG_TYPE_INT64, .step = 1};
  if (!is_wide && (a.type == GPULOG_TYPE_FLOAT32 || b.type == GPULOG_TYPE_FLOAT32))
    result.type = GPULOG_TYPE_FLOAT32;
  else if (is_float(a.type) || is_float(b.type))
    result.type = GPULOG_TYPE_FLOAT64;
  if (a.type != GPULOG_TYPE_STRING && b.type != GPULOG_TYPE_STRING)
    result.end = count_of(&a) == 1   ? count_of(&b)
                 : count_of(&b) == 1 ? count_of(&a)
                                     : GL_MIN(count_of(&a), count_of(&b));
  return result;
}

static side side_of(const record *in, size_t index) {
  const where_operand *operand = &in->condition->operands[index];
  const struct where_place place = in->binding->places[index];
  side result = {.operand = operand, .step = 1};
  if (place.argument < 0 && place.fact < 0) {
    result.end = is_literal(&result);
    result.type = operand->kind == OPERAND_STRING ? GPULOG_TYPE_STRING
                  : operand->is_integer           ? GPULOG_TYPE_INT64
                                                  : GPULOG_TYPE_FLOAT64;
    return operand->operation ? result_of(in, operand) : result;
  }
  if (place.fact >= 0)
    in->facts[place.fact] = (gpulog_argument){
        .type = GPULOG_TYPE_INT64,
        .value.i = place.fact < GPULOG_MAX_MARKS
                       ? in->group->marks[place.fact]
                       : part_of_place(in->group, place.fact - GPULOG_MAX_MARKS, in->lane)};
  result.argument = place.fact < 0 ? &in->rows[in->lane][place.argument] : &in->facts[place.fact];
  result.type = result.argument->type;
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

static gl_word string_of(const side *one) {
  return one->argument ? (gl_word){one->argument->value.s, one->argument->length}
                       : one->operand->text;
}

long double where_round(long double number, gpulog_type type) {
  if (type == GPULOG_TYPE_FLOAT32 && fabsl(number) <= FLT_MAX)
    return (float)number;
  return is_float(type) && fabsl(number) <= DBL_MAX ? (double)number : number;
}

long double where_calculate(char operation, long double a, long double b, bool of_integers) {
  switch (operation) {
  case '+':
    return a + b;
  case '-':
    return a - b;
  case '*':
    return a * b;
  case '/':
    return (of_integers ? a - fmodl(a, b) : a) / b;
  case '%':
    return fmodl(a, b);
  default:
    return operation == '~' ? -a : operation == '|' ? fabsl(a) : a;
  }
}

static long double result_at(const record *in, const side *one, uint32_t index);

static inline long double number_at(const record *in, const side *one, uint32_t index,
                                    gpulog_type other) {
  if (one->argument) {
    gpulog_argument element = element_at(one->argument, index);
    return number_of(&element);
  }
  return is_literal(one) ? where_round(one->operand->number, other) : result_at(in, one, index);
}

static long double part_at(const record *in, size_t operand, uint32_t index, gpulog_type type) {
  const side part = side_of(in, operand);
  return number_at(in, &part, part.first + (count_of(&part) == 1 ? 0 : index * part.step), type);
}

static long double result_at(const record *in, const side *one, uint32_t index) {
  const where_operand *operand = one->operand;
  const long double a = part_at(in, operand->left, index, one->type);
  const long double b =
      operand->right == operand->left ? a : part_at(in, operand->right, index, one->type);
  return where_round(where_calculate(operand->operation, a, b, !is_float(one->type)), one->type);
}

static unsigned outcome_of(int order) {
  return order < 0 ? OUTCOME_LESS : order ? OUTCOME_GREATER : OUTCOME_EQUAL;
}

static void keep_if_nearer(where_outcome *best, gpulog_type type, long double value,
                           long double literal) {
  const long double distance = fabsl(value - literal);
  if (best->has_value ? distance < best->distance : isfinite(distance))
    *best = (where_outcome){false, true, type, value, distance, (double)distance};
}

static bool comparison_holds(const record *in, unsigned bits, const side *left, const side *right,
                             where_outcome *best) {
  const bool of_strings = left->type == GPULOG_TYPE_STRING;
  if (!left->end || !right->end || of_strings != (right->type == GPULOG_TYPE_STRING))
    return false;
  if (of_strings) {
    gl_word a = string_of(left);
    gl_word b = string_of(right);
    int order = memcmp(a.text, b.text, GL_MIN(a.size, b.size));
    return bits & outcome_of(order ? order : GL_ORDER(a.size, b.size));
  }
  /* Arithmetic goes element by element, and so does a comparison with its results. */
  const bool in_pairs =
      (is_result(left) || is_result(right)) && count_of(left) > 1 && count_of(right) > 1;
  for (uint32_t i = left->first, pair = right->first; i < left->end;
       i += left->step, pair += right->step) {
    long double a = number_at(in, left, i, right->type);
    const uint32_t end = in_pairs ? GL_MIN(pair + 1, right->end) : right->end;
    for (uint32_t j = in_pairs ? pair : right->first; j < end; j += right->step) {
      long double b = number_at(in, right, j, left->type);
      /* Whoever types "== nan" is looking for NaNs. */
      bool asked = isnan(a) && isnan(b) && (is_literal(left) || is_literal(right));
      if (bits & (!asked && isunordered(a, b) ? OUTCOME_UNORDERED : outcome_of(GL_ORDER(a, b))))
        return best->held = true;
      if (!best->held && is_literal(right))
        keep_if_nearer(best, left->type, a, b);
      else if (!best->held && is_literal(left))
        keep_if_nearer(best, right->type, b, a);
    }
  }
  return false;
}

static unsigned class_of(double number) {
  return isfinite(number) ? 0 : isnan(number) ? CLASS_NAN : CLASS_INFINITE;
}

static bool class_holds(const record *in, unsigned bits, const side *one) {
  unsigned found = 0;
  for (uint32_t i = one->first; one->type != GPULOG_TYPE_STRING && i < one->end; i += one->step)
    found |= class_of((double)number_at(in, one, i, one->type));
  return bits & (found ? found : one->first < one->end ? CLASS_NEITHER : 0);
}

static bool any_argument_is(const record *in, unsigned bits) {
  const gpulog_argument *all = in->rows[in->lane];
  unsigned found = 0;
  for (const gpulog_argument *each = all; each < all + in->group->site->is.argument_count; each++)
    for (uint32_t j = 0; is_float(each->type) && j < element_count(each); j++)
      found |= class_of(element_at(each, j).value.f);
  if (gl_is_summary(in->binding->site)) {
    /* Its own NaNs only say that no element is finite. */
    found = all[GL_SUMMARY_NANS].value.u ? CLASS_NAN : 0;
    found |= all[GL_SUMMARY_INFS].value.u || all[GL_SUMMARY_NEG_INFS].value.u ? CLASS_INFINITE : 0;
  }
  return bits & found;
}

static bool test_holds(const record *in, size_t index) {
  const where_node *node = &in->condition->nodes[index];
  if (in->condition->operands[node->left].kind == OPERAND_EVERY_ARGUMENT)
    return any_argument_is(in, node->bits);
  const side left = side_of(in, node->left);
  if (node->kind == NODE_CLASS)
    return class_holds(in, node->bits, &left);
  const side right = side_of(in, node->right);
  return comparison_holds(in, node->bits, &left, &right, &in->outcomes[index]);
}

static uint32_t test_each_record(record *in, size_t index, uint32_t lanes) {
  gl_cursor cursor = gl_cursor_at(in->group);
  for (uint32_t left = in->has_rows ? 0 : in->group->selected; left; left &= left - 1)
    gl_cursor_next(&cursor, in->rows[__builtin_ctz(left)]);
  in->has_rows = true;
  uint32_t kept = 0;
  for (; lanes; lanes &= lanes - 1) {
    in->lane = (uint32_t)__builtin_ctz(lanes);
    kept |= (uint32_t)test_holds(in, index) << in->lane;
  }
  return kept;
}

/* As test_each_record, for the usual comparison. It reads no other argument. */
static uint32_t compare_column(record *in, size_t index, uint32_t lanes) {
  const where_node *node = &in->condition->nodes[index];
  const uint32_t argument = (uint32_t)in->binding->places[node->left].argument;
  const double limit = in->binding->limits[index];
  where_outcome *best = &in->outcomes[index];
  const size_t count = gl_count_lanes(in->group->lanes);
  double column[32];
  uint32_t kept = 0, left = in->group->lanes;
  read_column(in->group, argument, count, column);
  for (size_t row = 0; row < count; row++, left &= left - 1) {
    const double value = column[row];
    const uint32_t lane = left & -left & lanes;
    /* Real data would defeat the prediction of any branch here. */
    const unsigned outcome =
        (value < limit ? OUTCOME_LESS : 0U) | (value > limit ? OUTCOME_GREATER : 0U) |
        (value == limit ? OUTCOME_EQUAL : 0U) | (isnan(value) ? OUTCOME_UNORDERED : 0U);
    kept |= lane & -(uint32_t)((node->bits & outcome) != 0);
    if (!best->held && lane && (!best->has_value || fabs(value - limit) <= best->rough_distance))
      keep_if_nearer(best, in->group->site->is.types[argument], value, limit);
  }
  best->held |= kept != 0;
  return kept;
}

/* False if the columns show that no float is NaN or infinite. */
static bool may_be_nonfinite(const gl_group *group) {
  const size_t count = gl_count_lanes(group->lanes);
  double column[32];
  bool found = gl_is_summary(group->site);
  for (uint32_t i = 0; !found && i < group->site->is.argument_count; i++) {
    if (!is_float(gl_type_scalar(group->site->is.types[i])))
      continue;
    if (gl_type_has_tail(group->site->is.types[i]))
      return true;
    read_column(group, i, count, column);
    for (size_t row = 0; row < count; row++)
      found |= !isfinite(column[row]);
  }
  return found;
}

/* A test sees only the lanes that the tests before it have left undecided. */
static uint32_t holding_lanes(record *in, size_t index, uint32_t lanes) {
  const where_node *node = &in->condition->nodes[index];
  if (lanes && node->kind <= NODE_NOT) {
    const uint32_t left = holding_lanes(in, node->left, lanes);
    return node->kind == NODE_NOT   ? lanes & ~left
           : node->kind == NODE_AND ? holding_lanes(in, node->right, left)
                                    : left | holding_lanes(in, node->right, lanes & ~left);
  }
  if (!lanes || (in->condition->operands[node->left].kind == OPERAND_EVERY_ARGUMENT &&
                 !may_be_nonfinite(in->group)))
    return 0;
  return (isnan(in->binding->limits[index]) ? test_each_record : compare_column)(in, index, lanes);
}

uint32_t where_lanes(const where *condition, const where_binding *binding, const gl_group *group,
                     where_outcome *outcomes) {
  argument_list rows[32];
  gpulog_argument facts[GPULOG_MAX_MARKS + PLACES];
  record in = {condition, binding, group, outcomes, rows, .facts = facts};
  return holding_lanes(&in, condition->node_count - 1, group->selected);
}
