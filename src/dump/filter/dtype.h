/* --dtype. Triton prints an 8-bit float as an integer, and some releases print any float's bits
 * with hex=True. Such elements become floats as they are read, so every question sees them so. */
#ifndef DUMP_DTYPE_H
#define DUMP_DTYPE_H

#include "dump/names/element.h"
#include "file/decoder.h"

typedef struct dtype {
  const struct float_type *type; /* NULL without the option */
  gl_word name;                  /* of the print; NULL text for all that have integers */
} dtype;

/* "TYPE" or "NAME=TYPE". Ends the program if it is neither. */
dtype dtype_parse(const char *text);

/* Whether it changes the site. If so, `format` is the site's. */
bool dtype_means(const dtype *asked, const gl_site_definition *site, element_format *format);

/* Rewrites the groups' sites, and their words in place. */
void dtype_apply(const dtype *asked, gl_catalog *catalog, gl_batch batch);

#endif
