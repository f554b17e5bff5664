/* The one table of options. --help is printed from it, and the man page and the shells' completion
 * are made from that. */
#ifndef DUMP_OPTIONS_TABLE_H
#define DUMP_OPTIONS_TABLE_H

#include <stdbool.h>

/* The filters come first. Those from OPTION_FINDINGS to OPTION_RECOVER are in the order of the
 * modes. */
typedef enum option {
  OPTION_LEVEL,
  OPTION_SITE,
  OPTION_BLOCK,
  OPTION_THREAD,
  OPTION_DEVICE,
  OPTION_RANK,
  OPTION_LAUNCH,
  OPTION_KERNEL,
  OPTION_FUNCTION,
  OPTION_SINCE,
  OPTION_UNTIL,
  OPTION_DTYPE,
  OPTION_WHERE,
  OPTION_GREP,
  OPTION_ANY_CASE,
  OPTION_INVERT,
  OPTION_WORDS,
  OPTION_FIXED,
  OPTION_EXTENDED,
  OPTION_BEFORE,
  OPTION_AFTER,
  OPTION_CONTEXT,
  OPTION_SORT,
  OPTION_SORT_MEMORY,
  OPTION_COLLAPSE,
  OPTION_HEAD,
  OPTION_TAIL,
  OPTION_FOLLOW,
  OPTION_FINDINGS,
  OPTION_STATS,
  OPTION_COUNT,
  OPTION_LAST,
  OPTION_TENSOR,
  OPTION_DIFF,
  OPTION_CHECK,
  OPTION_RECOVER,
  OPTION_BY,
  OPTION_RTOL,
  OPTION_ATOL,
  OPTION_PATTERN,
  OPTION_JOIN,
  OPTION_PREFIX,
  OPTION_FORMAT,
  OPTION_JSON,
  OPTION_CSV,
  OPTION_HTML,
  OPTION_OUTPUT,
  OPTION_COLOUR,
  OPTION_NO_PAGER,
  OPTION_HELP,
  OPTION_VERSION,
  OPTIONS
} option;

const char *option_name(option which);

/* Sets `given` to each option's last value, or "" if it takes none, and calls `take` for each in
 * turn. Moves the other words to the start of `words`, and returns their count. Wrong usage ends
 * the program. */
int read_words(char **words, const char *given[OPTIONS],
               void (*take)(void *context, option which, const char *value), void *context);

void print_help(void);

#endif
