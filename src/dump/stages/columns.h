/* The columns that follow CSV's fixed ones: one for each name of a value or a mark. */
#ifndef DUMP_COLUMNS_H
#define DUMP_COLUMNS_H

#include "base/map.h"
#include "dump/common/value.h"

#include <stdatomic.h>

enum { MOST_COLUMNS = 256, FROM_NOTHING = -1, FROM_MARKS = GPULOG_MAX_ARGUMENTS + 1 };

/* Zeroed, it has none. */
typedef struct columns {
  gl_map places;      /* a size_t for each name */
  gl_map known;       /* the pairs of a site and its labels that have been added */
  atomic_bool missed; /* some value has had no column */
} columns;

void columns_add(columns *all, const gl_group *group);
void columns_append_header(const columns *all, gl_buffer *out, bool collapse);

/* For each column: an argument's index, FROM_MARKS and a mark's, or FROM_NOTHING. Threads may call
 * this at once. */
void columns_find_sources(columns *all, const gl_group *group, int8_t sources[MOST_COLUMNS]);

#endif
