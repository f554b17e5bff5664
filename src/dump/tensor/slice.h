/* Part of a tile, as NumPy's x[0:4, -1, ::2] chooses it. */
#ifndef DUMP_SLICE_H
#define DUMP_SLICE_H

#include "dump/tensor/tiles.h"

/* Zeroed, it takes everything. */
typedef struct slice {
  uint32_t axes;
  struct slice_axis {
    int fields; /* 1 for an index, which drops the axis */
    bool given[3];
    int64_t numbers[3]; /* start, stop and step */
  } axis[MOST_AXES];
} slice;

/* `text` runs from the opening bracket to the closing one. */
bool slice_parse(slice *part, const char *text);

/* Replaces the tile. Ends the program if an index lies outside it. */
void slice_apply(const slice *part, tile *whole);

#endif
