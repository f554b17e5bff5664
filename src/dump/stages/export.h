/* Records as JSON and CSV. The output is always valid UTF-8 with no control byte but tab and
 * newline, whatever the log holds. */
#ifndef DUMP_EXPORT_H
#define DUMP_EXPORT_H

#include "dump/stages/stage.h"

void append_json_string(gl_buffer *out, const char *text, size_t size);
void append_json_arguments(gl_buffer *out, const gpulog_record *record);

/* Appends the members kernel, marks and template_arguments, each after a comma. */
void append_json_labels(gl_buffer *out, const gpulog_record *record);

void append_csv_header(gl_buffer *out, bool collapse);

/* Appends the selected records as JSON Lines or CSV, and spills them as gl_text_write does. */
void append_exports(gl_buffer *out, const options *settings, gl_batch batch, gl_text_spill *spill,
                    void *context);

const char *kind_name(gpulog_kind kind);

#endif
