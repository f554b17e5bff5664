/* Each launch's spans. A site's sheet of spans joins neighbouring launches once it is full, so the
 * launches' own figures are kept here, and the longest of the recent ones get sheets of their own.
 */
#ifndef DUMP_HTML_SPANS_H
#define DUMP_HTML_SPANS_H

#include "dump/findings/recent.h"
#include "dump/html/sheet.h"

/* Zeroed, it is empty. */
typedef struct spans {
  gl_map launches;
  struct span_launch *latest;
  atlas details;
  bool overflowed; /* some launches are in no figure */
} spans;

bool is_gpu_span(const gl_group *group);

/* Adds a span's start and end, as times after `origin`, to its duration as tallies 1 and 2. */
void spans_add(spans *all, int64_t origin, measured *values);

/* Takes values that spans_add has completed. */
sheet *span_sheet_create(atlas *owner);
void span_sheet_add(sheet *map, const measured *values);

/* Appends members, each after a comma, in about `room` bytes. */
void spans_finish(spans *all, int64_t origin, recent *kept, gl_buffer *out, size_t room);

#endif
