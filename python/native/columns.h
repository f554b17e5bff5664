/* Builds one Arrow column from the groups of one site. */
#ifndef GL_COLUMNS_H
#define GL_COLUMNS_H

#include "arrow.h"
#include "record/group.h"

/* The order, and the types, are those of FIELDS in gpulog/_schema.py. */
typedef enum gl_column {
  GL_COLUMN_TIME,
  GL_COLUMN_RANK,
  GL_COLUMN_DEVICE,
  GL_COLUMN_LAUNCH,
  GL_COLUMN_SM,
  GL_COLUMN_BLOCK,
  GL_COLUMN_WARP,
  GL_COLUMN_THREAD,
  GL_COLUMN_BLOCK_X,
  GL_COLUMN_THREAD_X = GL_COLUMN_BLOCK_X + 3,
  GL_COLUMN_MESSAGE = GL_COLUMN_THREAD_X + 3,
  GL_COLUMN_ARGUMENTS /* the site's first, and then the others */
} gl_column;

typedef struct gl_rows {
  const gl_group *const *groups; /* all of one site, with every lane selected */
  size_t group_count;
  size_t count;
} gl_rows;

/* Sets *cut to the number of strings or arrays that were longer than their limit. False if memory
 * ran out, or a column of text would pass 1 GiB. */
bool gl_build_column(gl_arrow *array, const gl_rows *rows, uint32_t column, uint64_t *cut);

#endif
