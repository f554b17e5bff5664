/* Finds the options of list.h among the words of a command. */
#ifndef DUMP_OPTIONS_TABLE_H
#define DUMP_OPTIONS_TABLE_H

#include <stdbool.h>

typedef enum option {
#define ROW(which, ...) OPTION_##which,
#include "dump/options/list.h"
#undef ROW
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
