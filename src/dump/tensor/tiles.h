/* Puts the elements that one program printed at one site back together. */
#ifndef DUMP_TILES_H
#define DUMP_TILES_H

#include "base/vector.h"
#include "dump/names/element.h"
#include "record/group.h"

enum { MOST_CELLS = 1 << 24 };

typedef struct cell {
  uint64_t bits; /* of a gpulog_argument's value */
  enum { CELL_MISSING, CELL_KNOWN, CELL_DISPUTED } state;
} cell;

/* One tile for each time that the program came to the print. */
typedef struct tiles {
  element_format format;
  gpulog_type type;
  size_t shape[MOST_AXES];
  size_t size;  /* cells in each tile */
  size_t count; /* of tiles */
  GL_VECTOR(cell) cells;
} tiles;

/* Each warp's groups are together and in order. Lanes that are not selected leave holes, but still
 * count towards the shape and tell one tile from the next. False past MOST_CELLS in all. The caller
 * frees `cells`. */
bool tiles_assemble(tiles *made, gl_batch program);

/* Appends one tile as numpy.array2string does, with -- for a hole. Long text goes to the console on
 * the way. */
void append_tile(gl_buffer *out, const tiles *all, const cell *tile);

static inline gpulog_argument value_of(const tiles *all, const cell *one) {
  return (gpulog_argument){.type = all->type, .value.u = one->bits};
}

#endif
