/* What the driver's light core dump says of a fault or a hang. */
#ifndef GL_IMAGE_DUMP_H
#define GL_IMAGE_DUMP_H

#include "base/map.h"
#include "base/vector.h"
#include "run/image/lines.h"

/* A larger dump is refused unread. One of a full H100 takes an eighth of this. */
#define GL_MAX_DUMP ((size_t)1 << 30)

enum { GL_MAX_CHAIN = 32 };

/* If no image holds the address, `function` is "" and `offset` is the address. */
typedef struct gl_dump_place {
  const char *function;
  uint64_t offset;
  size_t depth; /* 0 if the line is unknown */
  gl_line chain[GL_MAX_CHAIN];
} gl_dump_place;

typedef struct gl_dump_warp {
  uint32_t block[3];
  uint32_t number; /* within the block */
} gl_dump_warp;

/* The warps of a grid that are at one chain of lines, or at one instruction that has none. A warp
 * whose lanes have parted counts at each of its stops. The offset is the example's. */
typedef struct gl_dump_stop {
  gl_dump_place place;
  gl_dump_warp example; /* the first in the grid's order */
  size_t warps;
} gl_dump_stop;

typedef struct gl_dump_grid {
  const char *kernel; /* its symbol, or "" */
  uint64_t id;
  uint32_t size[3], block_size[3];
  gl_bytes arguments;            /* as they lie on the GPU, or empty */
  size_t warps;                  /* that were on the GPU */
  GL_VECTOR(gl_dump_stop) stops; /* the rarest first */
} gl_dump_grid;

/* A warp that had left by the time of the dump leaves only a kind and an address. Then the kernel
 * and the grid are given only if no other can be meant. */
typedef struct gl_dump_fault {
  const char *kind;         /* as in "an illegal address", or NULL if nothing failed */
  const char *kernel;       /* or "" */
  const gl_dump_grid *grid; /* or NULL */
  bool has_warp;
  gl_dump_warp warp;
  bool is_exact; /* if not, `place` is where the warp stopped, at or after the fault, or is empty */
  gl_dump_place place;
  bool may_be_merged; /* then its line may be a neighbour's: see merged.h */
  int error;          /* the cudaError_t that goes with the kind, or 0 if that is not certain */
} gl_dump_fault;

typedef struct gl_dump {
  gl_dump_fault fault; /* of several, the first of those of which most is known */
  GL_VECTOR(gl_dump_grid) grids;
  gl_map tables; /* private: the lines of each image that has been asked about */
} gl_dump;

/* Returns NULL, or why the dump cannot be read. Either way the caller frees `dump`, whose texts
 * point into `file`. */
const char *gl_dump_read(gl_bytes file, gl_dump *dump);

void gl_dump_free(gl_dump *dump);

#endif
