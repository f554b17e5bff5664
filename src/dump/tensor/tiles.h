/* Puts what one program printed back together, for the viewer and through it for Python. */
#ifndef DUMP_TILES_H
#define DUMP_TILES_H

#include "dump/input/sorter.h"
#include "dump/names/element.h"

#include <stdio.h>

enum { MOST_CELLS = 1 << 24 };

enum { MOST_PROGRAM_BYTES = 256 << 20 };

/* A sort brings each program's records together, so that only one program's are held at a time. */
typedef struct programs {
  sorter *groups;
  bool by_site; /* the records are elements, and each site's come apart from the others' */
  store kept;
  /* These are of the last batch. */
  uint32_t pid[PID_AXES]; /* Triton's, whose program may be a cluster of blocks; else the block */
  bool is_cut;            /* at MOST_PROGRAM_BYTES; the rest is the next batch */
} programs;

programs programs_create(reading *input, size_t memory, bool by_site);
void programs_put(programs *all, const gl_group *group);

/* After sorter_start. The batch lasts until the next call, and is empty after the last program. */
gl_batch programs_next(programs *all);
void programs_free(programs *all);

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

/* Part of a tile, as NumPy's x[0:4, -1, ::2] chooses it. Zeroed, it takes everything. */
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

/* Whose tiles they are. */
typedef struct origin {
  gl_word name;
  const gl_group *group;
  const uint32_t *pid;
} origin;

/* Tiles as text, as a NumPy file, or for the Python package. Zeroed, it has written nothing. */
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
