/* Records as JSON Lines and CSV. */
#ifndef DUMP_EXPORT_H
#define DUMP_EXPORT_H

#include "dump/stages/columns.h"
#include "dump/stages/stage.h"

/* Appends the selected records as JSON Lines or CSV, and spills them as gl_text_write does. */
void append_exports(gl_buffer *out, const options *settings, columns *named, gl_batch batch,
                    gl_text_spill *spill, void *context);

#endif
