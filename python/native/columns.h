/* Builds one Arrow column from the groups of sites that have the same types. */
#ifndef GL_COLUMNS_H
#define GL_COLUMNS_H

#include "arrow.h"
#include "record/group.h"

/* From the time to the message, the order and the types are those of FIELDS in gpulog/_schema.py.
 */
typedef enum gl_column {
  GL_COLUMN_SITES, /* one entry for each site: see build_sites */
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
  GL_COLUMN_KERNEL,       /* an index into the next */
  GL_COLUMN_KERNEL_NAMES, /* not one for each row, but one for each change of kernel */
  GL_COLUMN_ARGUMENTS     /* the site's first, then the others, and then the rows' marks */
} gl_column;

/* A process has at most GPULOG_MAX_MARKS names, but logs can be merged. */
enum { GL_MOST_MARK_COLUMNS = 64 };

typedef struct gl_rows {
  const gl_group *const *groups; /* site by site, with every lane selected */
  const uint32_t *place_of_site; /* by its index: its turn in the order of the file */
  size_t group_count;
  size_t count;
  uint32_t mark_count;
  const char *mark_names[GL_MOST_MARK_COLUMNS];
} gl_rows;

/* Fills in the names of the marks that any of the groups has. False if there are too many. */
bool gl_gather_marks(gl_rows *rows);

/* Sets *cut to the number of strings or arrays that were longer than their limit. False if memory
 * ran out, or a column of text would pass 1 GiB. */
bool gl_build_column(gl_arrow *array, const gl_rows *rows, uint32_t column, uint64_t *cut);

#endif
