/* Turns a printf format and typed arguments into a message. */
#ifndef GL_FORMAT_H
#define GL_FORMAT_H

#include "text/conversion.h"

/* Appends the message. Any format is safe: where it does not fit the arguments, the text has a
 * mark. */
void gl_format(gl_buffer *out, const char *format, const gpulog_argument *arguments, size_t count);

/* Appends a record's message, by the rules of its kind, and points the record at it. The pointer
 * lasts until `out` next changes. */
void gl_format_record(gl_buffer *out, gpulog_record *record);

#endif
