/* Interleaves sources, keeping the order of each. Of two equal groups, that of the source added
 * first comes first. Any number of sources fit in bounded memory and descriptors, because they are
 * merged into temporary logs as they pile up. */
#ifndef DUMP_MERGE_H
#define DUMP_MERGE_H

#include "dump/input/source.h"

enum { MERGE_WIDTH = 32 };

typedef int group_order(const gl_group *a, const gl_group *b);

int order_by_time(const gl_group *a, const gl_group *b);

typedef struct merge merge;

merge *merge_create(reading *input, group_order *order);
void merge_destroy(merge *sources);

/* Takes over the source. All adding comes before the first merge_next. */
void merge_add(merge *sources, source *file);

/* The group lasts until the next call. After NULL, call again while merge_waiting. */
const gl_group *merge_next(merge *sources);
bool merge_waiting(const merge *sources);

#endif
