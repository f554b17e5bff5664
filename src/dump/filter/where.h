/* --where: a condition on a record's typed arguments and its marks. */
#ifndef DUMP_WHERE_H
#define DUMP_WHERE_H

#include "base/words.h"
#include "dump/common/value.h"

enum { WHERE_MAX_TEXT = 4096, WHERE_MAX_NODES = 64, WHERE_MAX_OPERANDS = 2 * WHERE_MAX_NODES };

/* A comparison holds when the outcome is one of its bits. */
enum { OUTCOME_LESS = 1, OUTCOME_EQUAL = 2, OUTCOME_GREATER = 4, OUTCOME_UNORDERED = 8 };
enum { CLASS_NAN = 1, CLASS_INFINITE = 2 };

typedef struct where_operand {
  enum { OPERAND_ARGUMENT, OPERAND_NUMBER, OPERAND_STRING, OPERAND_EVERY_ARGUMENT } kind;
  gl_word text; /* an argument as it was typed, or a string's contents */
  /* `text` less a final ".x" or "[3]", and which element that is. It serves where no argument has
   * the whole text for its name. */
  gl_word stem;
  int element;
  long double number;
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

/* Which of a site's arguments, or failing that which mark, each operand means. */
typedef struct where_binding {
  const gl_site *site;
  const gl_labels *labels;
  gpulog_argument marks[GPULOG_MAX_MARKS];
  bool possible; /* false if no record of the site can match */
  struct where_place {
    int argument, element; /* -1 for none, and for any */
    int mark;              /* -1 for none */
  } places[WHERE_MAX_OPERANDS];
} where_binding;

/* The argument with this source text, or at this $position; or -1. */
int find_argument(const gl_site *site, gl_word typed);

/* Needs only the group's site, labels and marks. The binding starts zeroed. False if it had that
 * site and those labels already. */
bool where_bind(const where *condition, const gl_group *group, where_binding *binding);
bool where_holds(const where *condition, const where_binding *binding,
                 const gpulog_argument *arguments);

#endif
