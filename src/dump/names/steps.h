/* Gives the mark step to summaries that lack it. gpulog.watch's "input" starts each step. */
#ifndef DUMP_STEPS_H
#define DUMP_STEPS_H

#include "file/decoder.h"

/* Takes each of a file's batches in order, with its values and before any filter. `ranks` is empty
 * at first. True if it has marked a group. */
bool count_steps(gl_map *ranks, gl_catalog *catalog, gl_batch batch);

#endif
