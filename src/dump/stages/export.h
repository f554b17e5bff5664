/* Records as JSON Lines and CSV. */
#ifndef DUMP_EXPORT_H
#define DUMP_EXPORT_H

#include "dump/stages/stage.h"

#include <stdatomic.h>

enum { MOST_COLUMNS = 256, FROM_NOTHING = -1, FROM_MARKS = GPULOG_MAX_ARGUMENTS + 1 };

/* Those that follow CSV's fixed ones: one for each name of a value or a mark. Zeroed, it has none.
 */
typedef struct columns {
  gl_map places;      /* a size_t for each name */
  gl_map known;       /* the pairs of a site and its labels that have been added */
  atomic_bool missed; /* some value has had no column */
} columns;

void columns_add(columns *all, const gl_group *group);
void columns_append_header(const columns *all, gl_buffer *out, bool collapse);

/* Appends the selected records as JSON Lines or CSV, and spills them as gl_text_write does. */
void append_exports(gl_buffer *out, const options *settings, columns *named, gl_batch batch,
                    gl_text_spill *spill, void *context);

#endif
