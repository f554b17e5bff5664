/* Frameworks that print a tensor with one printf for each element, and the formats that they use:
 *   Triton, Pallas  pid (%u, %u, %u) idx (%1u, %2u) NAME: (operand 1) %f\n
 *   Mosaic GPU      NAME: [%llu, %llu]: %f\n
 *   TileLang        msg='%s' BlockIdx=(...), ThreadIdx=(...): buffer=%s, index=%d, dtype=half ...
 */
#ifndef DUMP_ELEMENT_H
#define DUMP_ELEMENT_H

#include "base/words.h"
#include "record/site.h"

enum { PID_AXES = 3, MOST_AXES = 32, TILELANG_BUFFER = 7 };

/* The words point into the site's format. */
typedef struct element_format {
  enum { TRITON, MOSAIC, TILELANG } framework;
  uint32_t first_index, axes; /* the arguments end with the indices and the value */
  bool is_padded;  /* Triton gives its indices a width, and its extents are powers of two */
  gl_word name;    /* TileLang has its two in the first argument and TILELANG_BUFFER */
  gl_word operand; /* "operand 1", or empty if the print has only one */
  gl_word value;   /* the conversion, with any 0x before it */
} element_format;

/* False if the site's records are not elements. */
bool element_format_of(const gl_site_definition *site, element_format *format);

/* A Triton print's pid and indices are its place, so its values start after them. */
uint32_t first_value(const gl_site *site);

/* The one conversion of a number that comes next, or an empty word. */
gl_word number_conversion(const char *text);

/* Without the spaces and punctuation that part a name from its value. */
gl_word bare_name(gl_word text);

#endif
