/* --launch last and --launch -3. A first pass over the files finds each kernel's last launches. */
#ifndef DUMP_LAST_LAUNCHES_H
#define DUMP_LAST_LAUNCHES_H

#include "record/group.h"

/* Adds a file's launches to `kernels`, which keeps the last `count` of each. */
void find_last_launches(gl_map *kernels, uint64_t count, const char *path);

/* Deselects the records of other launches, and says whether anything is left. Launches are numbered
 * afresh in each of a file's sessions, which count from 1. */
bool select_last_launches(const gl_map *kernels, uint32_t session, gl_batch batch);

#endif
