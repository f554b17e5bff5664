/* Finds the launch that has failed among those of the history. An answer is right, or it lists all
 * that may be right. */
#ifndef GL_BLAME_H
#define GL_BLAME_H

#include "report/history.h"
#include "run/image/bytes.h"

#include <cuda.h>

/* Where the parameters of a CUfunction or a CUkernel lie, which lasts for good. NULL if the driver
 * does not tell, as before CUDA 12.4. */
typedef struct gl_parameters gl_parameters;
const gl_parameters *gl_parameters_of(void *handle);

/* `arguments` has each one's address. With either NULL, the launch's stay unknown. */
void gl_keep_arguments(gl_launch *launch, const gl_parameters *parameters, void *const *arguments);

/* With GPULOG_LOCATE, just before a launch that is not captured. */
void gl_add_checkpoint(gl_launch *launch, CUstream stream);

/* What the GPU has told of the launch that failed. */
typedef struct gl_culprit {
  const char *name;     /* of the kernel, as gl_kernel_name gives it; or "" */
  uint32_t hash;        /* if that is "": as gl_hash_of_kernel gives it, or 0 */
  const uint32_t *grid; /* three sizes, or NULL; and so is the block */
  const uint32_t *block;
  gl_bytes arguments; /* or empty */
} gl_culprit;

/* Appends details: the kernel, and where it was launched from. Returns whether it has named one. */
bool gl_blame(gl_buffer *out, int ordinal, gl_culprit culprit);

/* "3", or "3:1:0" in a grid or a block that is not flat. */
void gl_append_index(gl_buffer *out, const uint32_t index[3], const uint32_t size[3]);

#endif
