/* All that a kernel of kernels.cu is told. It travels as the launch's argument, so a graph keeps a
 * copy, and no call needs memory of its own on the GPU. */
#ifndef GL_TENSOR_JOB_H
#define GL_TENSOR_JOB_H

#include <gpulog/gpulog.h>

enum {
  GL_TENSOR_THREADS = 512,
  GL_TENSOR_MOST_BLOCKS = GL_TENSOR_THREADS, /* block 0 has a thread for each block's tally */
  GL_VECTOR_BYTES = 16,
  GL_VECTORS_AT_ONCE = 4, /* by one thread, so that their loads overlap */
  GL_TILE_BYTES = 32 * GL_VECTORS_AT_ONCE * GL_VECTOR_BYTES, /* what a warp loads at once */
  GL_MAX_TENSOR_NAME = 255,
  GL_MAX_TENSOR_VALUES = 1 << 24
};

/* Takes a position to a sum: each axis takes its digit of the position, times its step. The
 * innermost axis comes first, and there is at least one. */
typedef struct gl_walk {
  int64_t axes;
  int64_t size[GPULOG_MAX_AXES], step[GPULOG_MAX_AXES];
} gl_walk;

/* Positions number the elements in the order of memory, so a transposed array is read as fast as a
 * contiguous one. */
typedef struct gl_tensor_job {
  const char *data;
  gpulog_dtype type;
  uint32_t serial; /* of the call */
  uint64_t count;
  uint64_t first, tiles; /* from position `first` on, so many tiles consist of aligned vectors */
  gl_walk offsets;       /* to an element's offset from `data`, in elements */
  gl_walk indices;       /* to its index in row-major order */
  int32_t axes;
  uint32_t name_size, type_name_size;
  int64_t shape[GPULOG_MAX_AXES];
  uint32_t type_name[4], name[GL_MAX_TENSOR_NAME / 4 + 1]; /* the last word has a NUL */
  uint32_t description[224];                               /* of the site; see sites.h */
} gl_tensor_job;

/* The addresses of the lowest and the highest element. */
typedef struct gl_tensor_extent {
  uintptr_t lowest, highest;
} gl_tensor_extent;

/* Fills in all but the serial and the description. Returns NULL, or what is wrong. */
const char *gl_tensor_plan(gl_tensor_job *job, gl_tensor_extent *extent, const char *name,
                           const gpulog_view *array);

/* The size of a summary's grid, on a GPU with so many SMs. */
uint32_t gl_tensor_blocks(const gl_tensor_job *job, uint32_t sms);

#endif
