/* The page's map of tensors against steps. A row is a site and a name, for all ranks. When the
 * columns run out, neighbours are joined. */
#ifndef DUMP_HTML_MAGNITUDES_H
#define DUMP_HTML_MAGNITUDES_H

#include "dump/findings/tensors.h"

/* Zeroed, it is empty. */
typedef struct magnitudes {
  gl_map rows;
  tensor_step first; /* of column 0, which also takes any earlier step */
  uint32_t shift;    /* a column has 2 to this power of steps */
  bool is_cut;       /* some names have no row */
} magnitudes;

/* Takes any group. */
void magnitudes_add(magnitudes *map, const gl_group *group, tensor_step step);

/* Appends the member tensors, in at most 1.3 MB. A row is [name, site, name as a
 * shell's word, cells]. A cell is the largest rms, "nan", "inf" or null. */
void magnitudes_finish(magnitudes *map, gl_buffer *out);

#endif
