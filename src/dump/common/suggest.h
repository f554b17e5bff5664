/* Finds what a person probably meant to type. */
#ifndef DUMP_SUGGEST_H
#define DUMP_SUGGEST_H

#include <stddef.h>

typedef struct suggestion {
  const char *typed;
  const char *best; /* NULL until a candidate has been near enough */
  size_t distance;
} suggestion;

void suggestion_consider(suggestion *search, const char *candidate);

#endif
