#ifndef GL_ESCAPE_H
#define GL_ESCAPE_H

#include "base/buffer.h"

/* Appends text as a terminal may be given it. */
void gl_text_escape(gl_buffer *out, const char *text, size_t size);

#endif
