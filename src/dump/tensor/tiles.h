/* Puts what one program printed back together, for the viewer and through it for Python. */
#ifndef DUMP_TILES_H
#define DUMP_TILES_H

#include "base/vector.h"
#include "dump/common/value.h"
#include "dump/names/element.h"

enum { MOST_CELLS = 1 << 24 };

typedef struct cell {
  uint64_t bits; /* the record's words */
  enum { CELL_MISSING, CELL_KNOWN, CELL_DISPUTED } state;
} cell;

typedef struct tile {
  gpulog_type type;
  gl_word conversion, operand; /* as in element_format */
  uint32_t axes;
  uint32_t shape[MOST_AXES];
  size_t size;   /* of `cells` */
  cell *cells;   /* the last axis is the fastest */
  int64_t owner; /* the first of the threads that printed it, or -1 if it is the whole program's */
  size_t number; /* among its owner's tiles */
  bool picked;   /* one of its records is selected */
} tile;

/* One tile for each time that its owner came to the print. Zeroed, it is empty. */
typedef struct tiles {
  GL_VECTOR(tile) list;
  size_t cell_count;
} tiles;

/* Each warp's groups are together and in order. They are the elements of one site, or else any
 * prints, among which the matrices with this name are sought. Records that only repeat another
 * thread's elements end up not selected. False past MOST_CELLS in all. */
bool tiles_assemble(tiles *made, gl_batch program, const gl_word *matrix_name);
void tiles_free(tiles *made);

/* Adds a tile like the model, with no element yet. NULL past MOST_CELLS. */
tile *add_tile(tiles *made, const tile *model);

/* Adds the matrices that one lane has printed in pieces. */
bool add_matrices(tiles *made, gl_batch warp, uint32_t lane, gl_word name);
bool is_matrix_piece(const gl_site *site);

/* Appends one tile as numpy.array2string does, with -- for a hole. Long text goes to the console on
 * the way. */
void append_tile(gl_buffer *out, const tile *shown);

/* An argument's words in one record, which is much faster than reading the whole record. */
static inline uint64_t bits_at(const gl_group *group, uint32_t argument, size_t row, size_t rows) {
  const uint32_t *word = group->words + group->site->first_column[argument] * rows + row;
  const uint8_t code = group->site->is.types[argument];
  if (code == GPULOG_TYPE_STRING)
    return *word == strlen("true");
  return gl_scalar_words(code) == 2 ? (uint64_t)word[rows] << 32 | *word : *word;
}

static inline size_t row_of(const gl_group *group, uint32_t lane) {
  return gl_count_lanes(group->lanes & ((1U << lane) - 1));
}

static inline gpulog_argument value_of(const tile *whole, const cell *one) {
  const gpulog_argument words = {.type = whole->type, .length = 1, .value.elements = &one->bits};
  return gpulog_element(&words, 0);
}

#endif
