/* Text and values as JSON, CSV and a shell spell them. The output is always valid UTF-8 with no
 * control byte but tab and newline, whatever the log holds. */
#ifndef DUMP_QUOTING_H
#define DUMP_QUOTING_H

#include "dump/common/value.h"

void append_json_string(gl_buffer *out, const char *text, size_t size);

/* `starts`, if given, gets each argument's place in `out`, and one more. An argument ends a byte
 * before the next place. */
void append_json_arguments(gl_buffer *out, const gpulog_record *record, size_t *starts);
void append_json_marks(gl_buffer *out, const gpulog_record *record);

/* Appends the members kernel, marks and template_arguments, each after a comma. */
void append_json_labels(gl_buffer *out, const gpulog_record *record);

/* A comma, and then a cell. */
void append_csv_text(gl_buffer *out, const char *text, size_t size);

/* What bash and zsh read as one word with the bytes of `text`. */
void append_shell_word(gl_buffer *out, const char *text);

const char *kind_name(gpulog_kind kind);

#endif
