/* Splits the source text of a call's arguments into a name for each. */
#ifndef GL_NAMES_H
#define GL_NAMES_H

#include "base/buffer.h"

#include <stdint.h>

/* Cuts `source` up in place, passes over `skip` pieces, and points `names` at the next `count`. If
 * the text does not come to that many, as when a macro stands for several, sets none. */
void gl_split_names(char *source, uint32_t skip, const char **names, uint32_t count);

/* The same for a printf with no source: "x=%f" and "x: %f" name their value x. */
void gl_names_from_format(char *format, const char **names, uint32_t count);

/* Appends the "float, 64" of "with T = float; int N = 64]", or of clang's "T = float, N = 64]". */
void gl_template_values(gl_buffer *out, const char *text);

#endif
