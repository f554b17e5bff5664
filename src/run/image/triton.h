/* Triton gives a call of printf no line, so the table has that of some instruction before it. It
 * also merges the calls of two branches into one. So a line is taken from the kernel's source: it
 * is the one that prints the label in the call's format. */
#ifndef GL_TRITON_H
#define GL_TRITON_H

#include "run/image/numbering.h"

/* Corrects each call's line, or takes it away. It leaves the work of any other compiler alone. */
void gl_mend_triton_lines(gl_bytes cubin, const gl_lines *lines, gl_calls *calls);

#endif
