/* --dtype. Triton prints an 8-bit float as an integer, and some releases print any float's bits
 * with hex=True. Such elements become floats as they are read, so every question sees them so. */
#ifndef DUMP_DTYPE_H
#define DUMP_DTYPE_H

#include "base/words.h"
#include "file/decoder.h"

typedef struct dtype {
  const struct float_type *type; /* NULL without the option */
  gl_word name;                  /* of the print; NULL text for all that have integers */
} dtype;

/* "TYPE" or "NAME=TYPE". Ends the program if it is neither. */
dtype dtype_parse(const char *text);

/* Rewrites the groups' sites, and their words in place. */
void dtype_apply(const dtype *asked, gl_catalog *catalog, gl_batch batch);

#endif
