/* Triton prints a tensor with one printf for each element, in this format:
 *   pid (%u, %u, %u) idx (%1u, %2u) NAME: (operand 1) %f\n
 * python/gpulog/_tensors.py reads the same formats. */
#ifndef DUMP_ELEMENT_H
#define DUMP_ELEMENT_H

#include "base/words.h"
#include "record/site.h"

enum { PID_AXES = 3, MOST_AXES = 32 };

/* The words point into the site's format. */
typedef struct element_format {
  uint32_t axes; /* the arguments are the pid, this many indices, and the value */
  gl_word name;
  gl_word operand; /* "operand 1", or empty if the print has only one */
  gl_word value;   /* the conversion, with any 0x before it */
} element_format;

/* False if the site's records are not elements. */
bool element_format_of(const gl_site_definition *site, element_format *format);

/* A Triton print's pid and indices are its place, so its values start after them. */
uint32_t first_value(const gl_site *site);

/* Without the spaces and punctuation that part a name from its value. */
gl_word bare_name(gl_word text);

#endif
