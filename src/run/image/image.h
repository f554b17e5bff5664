/* What a program hands the driver to load: a fat binary, machine code or PTX. An architecture is a
 * GPU's, such as 90. */
#ifndef GL_IMAGE_H
#define GL_IMAGE_H

#include "run/image/bytes.h"

#include <gpulog/detail/layout.h>

/* Where an image in memory ends. It looks through the wrapper that nvcc puts around a fat binary.
 * `available` is GL_MAX_IMAGE if only the image itself can tell. Empty if it is not understood. */
gl_bytes gl_image_at(const void *start, size_t available);

/* With -rdc, the wrapper also lists fat binaries that the driver links if the first has no code for
 * the GPU. This gives all in a row, which makes an image too; or nothing, if there is no list. */
gl_buffer gl_image_with_parts(const void *start);

/* What an image holds for one kind of GPU. */
typedef struct gl_findings {
  bool prints;
  bool has_managed_variables;
  const char *problem; /* why gpulog cannot tell, or NULL */
  gl_buffer bindings;  /* names that may be those of gpulog.cuh's, each with its NUL */
  gl_buffer kernels;   /* likewise, of those that may print or log */
  gl_buffer ptx;       /* with a NUL, if it prints and the driver would have to compile it */
  gl_bytes parts;      /* fat binaries in a row, if it prints and the driver would link them */
} gl_findings;

gl_findings gl_image_examine(gl_bytes image, int architecture);
void gl_findings_free(gl_findings *findings);

/* Fills an empty buffer with a copy whose machine code for that GPU calls `writer` in place of
 * vprintf. Returns NULL, or why it cannot. */
const char *gl_image_patch(gl_bytes image, int architecture, uint64_t writer, gl_buffer *out);

/* Fills an empty buffer with a copy of the writer's fat binary that has no YIELD. ptxas starts a
 * function that has an atomic with one, and after it a warp's lanes may never rejoin. The writer
 * waits for no other lane, so it needs none. False if memory ran out. */
bool gl_image_without_yields(gl_bytes fatbin, gl_buffer *out);

#endif
