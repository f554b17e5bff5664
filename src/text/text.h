/* Lays batches out as lines. The live text and a replay both come from here. */
#ifndef GL_TEXT_H
#define GL_TEXT_H

#include "text/escape.h"
#include "text/pattern.h"
#include "text/timestamp.h"

/* Takes the text so far and empties the buffer. */
typedef void gl_text_spill(void *context, gl_buffer *text);

/* Appends the selected records. Spans and reports have no line. Whenever `out` passes a few
 * megabytes it goes to `spill`, between two records, so that wide formats cannot exhaust memory.
 * `spill` may be NULL. Threads may call this at once, each with its own buffer. */
void gl_text_write(gl_buffer *out, const gl_text_style *style, gl_batch batch, gl_text_spill *spill,
                   void *context);

#endif
