/* Lays batches out as lines. The live text and a replay both come from here. */
#ifndef GL_TEXT_H
#define GL_TEXT_H

#include "base/buffer.h"
#include "record/group.h"

typedef struct gl_pattern gl_pattern;

/* NULL text gives the default pattern. On failure returns NULL and appends the cause, with what is
 * allowed, to `problem`. */
gl_pattern *gl_pattern_parse(const char *text, gl_buffer *problem);
void gl_pattern_free(gl_pattern *pattern);

typedef struct gl_text_style {
  const gl_pattern *pattern;
  bool escape;    /* for a terminal: control bytes other than tab and newline become text */
  bool colour;    /* by level */
  bool print_ids; /* "[block, thread]: ", both linear, before each GPULOG_KIND_PRINT record */
} gl_text_style;

/* Takes the text so far and empties the buffer. */
typedef void gl_text_spill(void *context, gl_buffer *text);

/* Appends the selected records. Spans and reports have no line. Whenever `out` passes a few
 * megabytes it goes to `spill`, between two records, so that wide formats cannot exhaust memory.
 * `spill` may be NULL. Threads may call this at once, each with its own buffer. */
void gl_text_write(gl_buffer *out, const gl_text_style *style, gl_batch batch, gl_text_spill *spill,
                   void *context);

/* Appends text as a terminal may be given it. */
void gl_text_escape(gl_buffer *out, const char *text, size_t size);

/* Writes a time in UTC, as 2026-12-25T17:07:07.123456789Z, with a final NUL. */
enum { GL_TIME_LENGTH = 30 };
void gl_format_time(char text[GL_TIME_LENGTH + 1], int64_t time_ns);

#endif
