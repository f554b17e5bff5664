/* Every map of values on the page is a sheet: sparse cells along three axes. A sheet that grows too
 * large halves an axis by joining neighbours. Tallies join without losing an extreme or a NaN, so
 * only their place gets less exact. */
#ifndef DUMP_HTML_SHEET_H
#define DUMP_HTML_SHEET_H

#include "dump/findings/tally.h"

enum { AXES = 3, MOST_SAMPLES = 3 };

typedef struct sheet sheet;

/* The sheets that share a bound on memory. Zeroed, it is empty. */
typedef struct atlas {
  GL_VECTOR(sheet *) sheets;
  size_t bytes;
} atlas;

typedef struct sheet_shape {
  uint32_t most[AXES]; /* places that can be drawn; the axis nearest to its limit is halved */
  uint32_t tallies;
  uint32_t samples;       /* records that each cell keeps, nonfinite ones by preference */
  uint32_t sampled_cells; /* if not 0, cells beyond so many keep only nonfinite records */
} sheet_shape;

/* The place along the third axis that tells ranks and devices apart. */
static inline int64_t source_place(const gl_group *group) {
  return group->rank * 256LL + (uint8_t)((uint32_t)group->device + 1);
}

sheet *sheet_create(atlas *owner, sheet_shape shape);
void sheet_add(sheet *map, const int64_t place[AXES], const measured *values);
size_t sheet_bytes(const sheet *map);

/* Frees the cells. Nothing more may be added. */
void sheet_clear(sheet *map);

/* Appends the members shift, low, high and cells, in about `room` bytes or with a single cell.
 * A cell is [x, y, z, records, first launch, last launch, samples, tally...], where x stands for
 * the places from x << shift[0] that are within low[0] and high[0]. */
void sheet_write(gl_buffer *out, sheet *map, size_t room);

#endif
