/* --where: a condition on a record's typed arguments, its marks and its place. */
#ifndef DUMP_WHERE_H
#define DUMP_WHERE_H

#include "dump/common/value.h"

enum { WHERE_MAX_TEXT = 4096, WHERE_MAX_NODES = 64, WHERE_MAX_OPERANDS = 2 * WHERE_MAX_NODES };

/* A comparison holds when the outcome is one of its bits. */
enum { OUTCOME_LESS = 1, OUTCOME_EQUAL = 2, OUTCOME_GREATER = 4, OUTCOME_UNORDERED = 8 };
enum { CLASS_NAN = 1, CLASS_INFINITE = 2, CLASS_NEITHER = 4 /* no element is of those two */ };

typedef struct where_operand {
  enum { OPERAND_ARGUMENT, OPERAND_NUMBER, OPERAND_STRING, OPERAND_EVERY_ARGUMENT } kind;
  gl_word text; /* an argument as it was typed, or a string's contents */
  /* `text` less a final ".x" or "[3]", and which element that is. It serves where no argument has
   * the whole text for its name. */
  gl_word stem;
  int element;
  long double number;
  bool is_integer;
  /* How the text reads as arithmetic, which serves where nothing has it for a name: 0 if it does
   * not; + - * / or % of two operands; or of the left one ~ for minus, | for abs and ( for itself.
   * Then the right one is the same. */
  char operation;
  size_t left, right;
} where_operand;

typedef struct where_node {
  enum { NODE_OR, NODE_AND, NODE_NOT, NODE_COMPARE, NODE_CLASS } kind;
  unsigned bits;      /* OUTCOME_ or CLASS_ */
  size_t left, right; /* nodes, or for the last two kinds operands */
} where_node;

/* The last node is the root. Zeroed, it takes every record. */
typedef struct where {
  size_t node_count, operand_count;
  where_node nodes[WHERE_MAX_NODES];
  where_operand operands[WHERE_MAX_OPERANDS];
} where;

/* Adds a condition that must hold as well. `text` must outlast `condition`. On failure appends the
 * cause to `problem`, and the condition is of no more use. */
bool where_parse(where *condition, const char *text, gl_buffer *problem);

/* What each operand means at one site: an argument, a mark, a part of the record's place, or
 * arithmetic. */
typedef struct where_binding {
  const gl_site *site;
  const gl_labels *labels;
  bool on_host;
  bool possible; /* false if no record of the site can match */
  struct where_place {
    int argument, element; /* -1 for none, and for any */
    int fact;              /* among a record's marks and then the parts of its place, or -1 */
  } places[WHERE_MAX_OPERANDS];
  /* For a comparison of a column with a number that a double holds: that number. Else NaN. */
  double limits[WHERE_MAX_NODES];
} where_binding;

/* For a comparison with a number: whether it ever held, and else the value that came nearest. */
typedef struct where_outcome {
  bool held, has_value;
  gpulog_type type;
  long double value, distance;
  double rough_distance; /* the same, rounded, which is quicker to test */
} where_outcome;

long double where_calculate(char operation, long double a, long double b, bool of_integers);

/* A literal takes the precision of its other side, so that 0.1 equals a float set to 0.1. */
long double where_round(long double number, gpulog_type type);

static inline bool where_is_bound(const where_binding *binding, const gl_group *group) {
  return binding->site == group->site && binding->labels == group->labels &&
         binding->on_host == (group->device == GPULOG_HOST);
}

/* Needs none of the group's values. */
void where_bind(const where *condition, const gl_group *group, where_binding *binding);
bool where_is_named(const where_binding *binding, size_t operand);
/* Whether the site has all that the operand needs. */
bool where_is_present(const where *condition, const where_binding *binding, size_t index);

/* The selected lanes in which a condition of at least one node holds. Each node has an outcome. */
uint32_t where_lanes(const where *condition, const where_binding *binding, const gl_group *group,
                     where_outcome *outcomes);

#endif
