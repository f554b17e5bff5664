/* Tiles as text, as a NumPy file, or for the Python package. */
#ifndef DUMP_TILE_OUTPUT_H
#define DUMP_TILE_OUTPUT_H

#include "dump/tensor/tiles.h"

#include <stdio.h>

/* Whose tiles they are. */
typedef struct origin {
  gl_word name;
  const gl_group *group;
  const uint32_t *pid;
} origin;

/* Zeroed, it has written nothing. */
typedef struct tile_output {
  gl_buffer pending;
  uint64_t count, holes;
  tile first;  /* of a NumPy file, without its cells */
  FILE *spool; /* that file's values, since its header has their count */
} tile_output;

void append_origin(gl_buffer *out, origin whose);

/* `prints` is how many tiles its owner has. */
void write_text_tile(tile_output *out, origin whose, const tile *one, size_t prints);
void write_npy_tile(tile_output *out, origin whose, const tile *one);

/* python/gpulog/_tensors.py reads these: int64s for the rank, device, launch, pid, operand, type,
 * axes and shape; the values; a byte for each that is a hole; and zeros to a multiple of 8. */
void write_python_tile(tile_output *out, origin whose, const tile *one);
void finish_tiles(tile_output *out);

#endif
