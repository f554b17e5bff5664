/* An argument's name is C source text, which has no grammar short of C++. So a condition is not
 * tokenized: it is cut at its operators, outside brackets and quotes, and what is left is a name.
 * A name that reads as arithmetic is cut further, and each site then takes the reading that it has.
 */
#include "dump/filter/where.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

enum { DEEPEST = 32 };

typedef struct parser {
  where *condition;
  gl_buffer *problem;
} parser;

static bool refuse(parser *state, const char *cause, gl_word text) {
  gl_buffer_printf(state->problem, "%s '%.*s'", cause, (int)text.size, text.text);
  return false;
}

static gl_word before(gl_word text, size_t end) {
  return gl_word_between(text.text, text.text + end);
}

static gl_word after(gl_word text, size_t start) {
  return gl_word_between(text.text + start, text.text + text.size);
}

/* The place after the character, quotation or bracketed run at `start`; 0 if that never closes. */
static size_t step_over(gl_word text, size_t start) {
  int depth = 0;
  for (size_t i = start; i < text.size; i++) {
    char letter = text.text[i];
    if (strchr("\"'`", letter)) {
      const char *end = memchr(text.text + i + 1, letter, text.size - i - 1);
      if (!end)
        return 0;
      i = (size_t)(end - text.text);
    }
    depth += (letter == '(' || letter == '[') - (letter == ')' || letter == ']');
    if (depth <= 0)
      return depth ? 0 : i + 1;
  }
  return 0;
}

static bool balanced(gl_word text) {
  for (size_t i = 0; i < text.size;)
    if (!(i = step_over(text, i)))
      return false;
  return true;
}

static bool encloses(gl_word text, const char *openers) {
  return text.size >= 2 && strchr(openers, text.text[0]) && step_over(text, 0) == text.size;
}

static gl_word inside(gl_word text) {
  return gl_word_between(text.text + 1, text.text + text.size - 1);
}

static bool in_name(char letter) {
  return isalnum((unsigned char)letter) || letter == '_' || letter == '.' || letter == '$';
}

/* The length of `symbol` if it stands at `place`, otherwise 0. A word must stand alone. */
static size_t symbol_at(gl_word text, size_t place, const char *symbol) {
  size_t size = strlen(symbol);
  if (size > text.size - place || strncasecmp(text.text + place, symbol, size) != 0)
    return 0;
  bool joined = (place && in_name(text.text[place - 1])) ||
                (place + size < text.size && in_name(text.text[place + size]));
  return in_name(symbol[0]) && joined ? 0 : size;
}

static bool add_node(parser *state, where_node node) {
  if (state->condition->node_count == WHERE_MAX_NODES) {
    gl_buffer_printf(state->problem, "more than %d parts", WHERE_MAX_NODES);
    return false;
  }
  state->condition->nodes[state->condition->node_count++] = node;
  return true;
}

static bool read_number(gl_word text, where_operand *operand) {
  char copy[80];
  char *end;
  if (text.size >= sizeof copy)
    return false;
  memcpy(copy, text.text, text.size);
  copy[text.size] = '\0';
  operand->is_integer = true;
  if (gl_word_is(text, "true") || gl_word_is(text, "false")) {
    operand->number = gl_word_is(text, "true");
    return true;
  }
  operand->number = strtold(copy, &end);
  operand->is_integer =
      isfinite(operand->number) && !strpbrk(copy, strpbrk(copy, "xX") ? ".pP" : ".eEfF");
  return end != copy && strspn(end, "fFuUlL") == strlen(end) && (!*end || !isalpha(*copy & 127));
}

static void find_element(where_operand *operand) {
  static const char axes[] = "xyzw";
  gl_word text = operand->text;
  size_t last = text.size - 1;
  size_t digits = last;
  while (digits && isdigit((unsigned char)text.text[digits - 1]))
    digits--;
  if (last > 1 && text.text[last - 1] == '.' && strchr(axes, text.text[last])) {
    operand->stem = before(text, last - 1);
    operand->element = (int)(strchr(axes, text.text[last]) - axes);
  } else if (text.text[last] == ']' && digits > 1 && digits < last && last - digits < 8 &&
             text.text[digits - 1] == '[') {
    operand->stem = before(text, digits - 1);
    operand->element = (int)strtol(text.text + digits, NULL, 10);
  }
}

static bool position_valid(gl_word text) {
  char *end;
  long position = strtol(text.text + 1, &end, 10);
  return end == text.text + text.size && position >= 1 && position <= GPULOG_MAX_ARGUMENTS + 1;
}

/* Whether the sign at `place` has a value to its left, and is no part of ->, ++, -- or 1e-5. */
static bool is_binary(gl_word text, size_t place) {
  const gl_word left = before(text, place);
  const gl_word rest = {text.text + place, text.size - place};
  if (!left.size || rest.size < 2 || symbol_at(rest, 0, "->") || symbol_at(rest, 0, "++") ||
      symbol_at(rest, 0, "--"))
    return false;
  const char last = left.text[left.size - 1];
  size_t word = place;
  while (word && in_name(text.text[word - 1]))
    word--;
  const bool is_hexadecimal = strncasecmp(text.text + word, "0x", 2) == 0;
  const bool in_exponent = word < place && strchr("0123456789.", text.text[word]) &&
                           strchr(is_hexadecimal ? "pP" : "eE", last);
  return (in_name(last) || strchr(")]`", last)) && !in_exponent;
}

/* The place of the last of these signs, or 0. */
static size_t last_operator(gl_word text, const char *signs) {
  size_t found = 0;
  for (size_t i = 0; i < text.size; i = step_over(text, i))
    found = strchr(signs, text.text[i]) && is_binary(text, i) ? i : found;
  return found;
}

static bool add_operand(parser *state, gl_word text, size_t *index);

static bool add_arithmetic(parser *state, where_operand *operand) {
  const gl_word text = operand->text;
  const size_t sum = last_operator(text, "+-");
  const size_t place = sum ? sum : last_operator(text, "*/%");
  if (place) {
    operand->operation = text.text[place];
    return add_operand(state, before(text, place), &operand->left) &&
           add_operand(state, after(text, place + 1), &operand->right);
  }
  const size_t name =
      symbol_at(text, 0, "abs") + symbol_at(text, 0, "fabs") + symbol_at(text, 0, "fabsf");
  const bool is_minus = text.text[0] == '-';
  const gl_word rest = after(text, is_minus ? 1 : name);
  const gl_word inner = is_minus ? rest : encloses(rest, "(") ? inside(rest) : (gl_word){0};
  if (!inner.size)
    return true;
  operand->operation = (char)(is_minus ? '~' : name ? '|' : '(');
  const bool added = add_operand(state, inner, &operand->left);
  operand->right = operand->left;
  return added;
}

/* So that 1.0 / 10 is rounded as 0.1 is. */
static void fold_constants(const where *condition, where_operand *operand) {
  const where_operand *a = &condition->operands[operand->left];
  const where_operand *b = &condition->operands[operand->right];
  if (!operand->operation || a->kind != OPERAND_NUMBER || b->kind != OPERAND_NUMBER)
    return;
  const bool of_integers = a->is_integer && b->is_integer;
  *operand = (where_operand){
      OPERAND_NUMBER, operand->text, .is_integer = of_integers,
      .number = where_calculate(operand->operation, a->number, b->number, of_integers)};
}

static bool add_operand(parser *state, gl_word text, size_t *index) {
  if (state->condition->operand_count == WHERE_MAX_OPERANDS)
    return refuse(state, "too many parts at", text);
  *index = state->condition->operand_count++;
  where_operand *operand = &state->condition->operands[*index];
  *operand = (where_operand){.kind = OPERAND_ARGUMENT, .text = text};
  if (!text.size) {
    operand->kind = OPERAND_EVERY_ARGUMENT;
  } else if (encloses(text, "\"'")) {
    *operand = (where_operand){.kind = OPERAND_STRING, .text = {text.text + 1, text.size - 2}};
  } else if (encloses(text, "`")) {
    operand->text = inside(text);
  } else if (read_number(text, operand)) {
    operand->kind = OPERAND_NUMBER;
  } else {
    find_element(operand);
    if (!add_arithmetic(state, operand))
      return false;
    fold_constants(state->condition, operand);
  }
  return true;
}

/* A whole side that cannot be meant as a name. A piece of one may be part of any source text. */
static bool add_side(parser *state, gl_word text, size_t *index) {
  if (!add_operand(state, text, index))
    return false;
  const where_operand *operand = &state->condition->operands[*index];
  size_t plain = 0;
  while (plain < text.size && strchr("0123456789-", text.text[plain]))
    plain++;
  if (plain == text.size && plain > 2 && memchr(text.text + 1, '-', plain - 1))
    return refuse(state, "write a range with >= and <=, or a difference with spaces, not", text);
  if (operand->kind != OPERAND_ARGUMENT || operand->operation)
    return true;
  if (text.text[0] == '$' && !position_valid(operand->stem.size ? operand->stem : text))
    return refuse(state, "a position is $1 to $65, not", text);
  return !isdigit((unsigned char)text.text[0]) ||
         refuse(state, "not a number (a name like this goes in `backquotes`):", text);
}

static bool parse_class(parser *state, gl_word text) {
  static const struct {
    const char *name;
    unsigned bits;
  } classes[] = {{"nonfinite", CLASS_NAN | CLASS_INFINITE},
                 {"non-finite", CLASS_NAN | CLASS_INFINITE},
                 {"nan", CLASS_NAN},
                 {"isnan", CLASS_NAN},
                 {"inf", CLASS_INFINITE},
                 {"isinf", CLASS_INFINITE},
                 {"isfinite", CLASS_NEITHER}};
  for (size_t i = 0; i < GL_COUNT(classes); i++) {
    size_t size = symbol_at(text, 0, classes[i].name);
    gl_word rest = after(text, size);
    where_node node = {.kind = NODE_CLASS, .bits = classes[i].bits};
    const gl_word value = encloses(rest, "(") ? inside(rest) : rest;
    if (size && (!rest.size || encloses(rest, "(")) && (value.size || node.bits != CLASS_NEITHER))
      return add_side(state, value, &node.left) && add_node(state, node);
  }
  return refuse(state,
                "expected a comparison (== != < <= > >=), nonfinite, nan, inf or isfinite(x), not",
                text);
}

/* The outcomes that the operator at `place` accepts. Those that accept none belong to names. */
static unsigned operator_at(gl_word text, size_t place, size_t *size) {
  static const struct {
    const char *symbol;
    unsigned bits;
  } operators[] = {{"->", 0},
                   {"<<", 0},
                   {">>", 0},
                   {"==", OUTCOME_EQUAL},
                   {"!=", OUTCOME_LESS | OUTCOME_GREATER | OUTCOME_UNORDERED},
                   {"<>", OUTCOME_LESS | OUTCOME_GREATER | OUTCOME_UNORDERED},
                   {"<=", OUTCOME_LESS | OUTCOME_EQUAL},
                   {">=", OUTCOME_GREATER | OUTCOME_EQUAL},
                   {"=", OUTCOME_EQUAL},
                   {"<", OUTCOME_LESS},
                   {">", OUTCOME_GREATER}};
  for (size_t i = 0; i < GL_COUNT(operators); i++)
    if ((*size = symbol_at(text, place, operators[i].symbol)))
      return operators[i].bits;
  *size = step_over(text, place) - place;
  return 0;
}

static bool parse_comparison(parser *state, gl_word text) {
  where_node node = {.kind = NODE_COMPARE};
  gl_word left = {0};
  gl_word right = {0};
  for (size_t place = 0, size = 0; place < text.size; place += size) {
    unsigned bits = operator_at(text, place, &size);
    if (bits && node.bits)
      return refuse(state, "join comparisons with && or ||: there are two in", text);
    if (bits) {
      node.bits = bits;
      left = before(text, place);
      right = after(text, place + size);
    }
  }
  if (!node.bits)
    return parse_class(state, text);
  if (!left.size || !right.size)
    return refuse(state, "a side is missing (the shell drops $1 unless it is in single quotes) in",
                  text);
  if (!add_side(state, left, &node.left) || !add_side(state, right, &node.right))
    return false;
  const where_operand *operands = state->condition->operands;
  if (operands[node.left].kind != OPERAND_ARGUMENT && operands[node.right].kind != OPERAND_ARGUMENT)
    return refuse(state, "neither side is an argument in", text);
  return add_node(state, node);
}

static bool parse(parser *state, gl_word text, int depth);

static bool parse_pair(parser *state, where_node node, gl_word left, gl_word right, int depth) {
  if (!parse(state, left, depth + 1))
    return false;
  node.left = state->condition->node_count - 1;
  if (!parse(state, right, depth + 1))
    return false;
  node.right = state->condition->node_count - 1;
  return add_node(state, node);
}

/* Whoever types !isfinite(x) does not mean the records that have no x. */
static bool negate_last(parser *state) {
  const size_t last = state->condition->node_count - 1;
  where_node *node = &state->condition->nodes[last];
  if (node->kind != NODE_CLASS || node->bits != CLASS_NEITHER)
    return add_node(state, (where_node){.kind = NODE_NOT, .left = last});
  node->bits = CLASS_NAN | CLASS_INFINITE;
  return true;
}

static bool parse(parser *state, gl_word text, int depth) {
  static const char *const joiners[][2] = {[NODE_OR] = {"||", "or"}, [NODE_AND] = {"&&", "and"}};
  size_t size;
  if (!text.size || depth > DEEPEST) {
    gl_buffer_printf(state->problem, text.size ? "nested too deeply" : "a condition is missing");
    return false;
  }
  for (unsigned kind = NODE_OR; kind <= NODE_AND; kind++)
    for (size_t i = 0; i < text.size; i = step_over(text, i))
      if ((size = symbol_at(text, i, joiners[kind][0]) + symbol_at(text, i, joiners[kind][1])))
        return parse_pair(state, (where_node){.kind = kind}, before(text, i), after(text, i + size),
                          depth);
  if (!symbol_at(text, 0, "!=") && (size = symbol_at(text, 0, "!") + symbol_at(text, 0, "not")))
    return parse(state, after(text, size), depth + 1) && negate_last(state);
  return encloses(text, "(") ? parse(state, inside(text), depth + 1)
                             : parse_comparison(state, text);
}

bool where_parse(where *condition, const char *text, gl_buffer *problem) {
  parser state = {condition, problem};
  gl_word whole = gl_word_of(text);
  size_t earlier = condition->node_count;
  if (whole.size > WHERE_MAX_TEXT) {
    gl_buffer_printf(problem, "longer than %d bytes", WHERE_MAX_TEXT);
    return false;
  }
  /* Every cut is made outside brackets and quotes, so the pieces are balanced too. */
  if (!balanced(whole))
    return refuse(&state, "a bracket or quote is not matched in", whole);
  return parse(&state, whole, 0) &&
         (!earlier || add_node(&state, (where_node){.kind = NODE_AND,
                                                    .left = earlier - 1,
                                                    .right = condition->node_count - 1}));
}
