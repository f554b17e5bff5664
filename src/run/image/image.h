/* What a program hands the driver to load: a fat binary, machine code or PTX. An architecture is a
 * GPU's, such as 90. */
#ifndef GL_IMAGE_H
#define GL_IMAGE_H

#include "run/image/cubin.h"

#include <gpulog/detail/layout.h>

/* Where an image in memory ends. It looks through the wrapper that nvcc puts around a fat binary.
 * `available` is GL_MAX_IMAGE if only the image itself can tell. Empty if it is not understood. */
gl_bytes gl_image_at(const void *start, size_t available);

/* With -rdc, the wrapper also lists fat binaries that the driver links if the first has no code for
 * the GPU. This gives all in a row, which makes an image too; or nothing, if there is no list. */
gl_buffer gl_image_with_parts(const void *start);

/* What an image holds for one kind of GPU. */
typedef struct gl_findings {
  bool prints, asserts;
  bool has_managed_variables;
  const char *problem; /* why gpulog cannot tell, or NULL */
  gl_buffer bindings;  /* names that may be those of gpulog.cuh's, each with its NUL */
  gl_buffer ptx;       /* with a NUL, if it needs changes and the driver would have to compile it */
  gl_bytes parts; /* fat binaries in a row, if it needs changes and the driver would link them */
} gl_findings;

static inline bool gl_needs_changes(const gl_findings *found) {
  return found->prints || found->bindings.size || found->asserts;
}

gl_findings gl_image_examine(gl_bytes image, int architecture);
void gl_findings_free(gl_findings *findings);

/* Each of these fills an empty buffer with a copy, whose machine code is changed as cubin.h says.
 * The first returns NULL, or why it cannot. The second is false if memory ran out. */
const char *gl_image_patch(gl_bytes image, const gl_target *target, gl_buffer *out);
bool gl_image_prepare_writer(gl_bytes fatbin, gl_buffer *out);

#endif
