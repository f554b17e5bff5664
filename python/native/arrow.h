/* The array of Apache Arrow's C data interface, through which pyarrow takes over our memory. */
#ifndef GL_ARROW_H
#define GL_ARROW_H

#include "base/buffer.h"

#include <stdint.h>

/* Arrow's specification fixes this layout. A zeroed array holds nothing. */
typedef struct gl_arrow {
  int64_t length, null_count, offset, buffer_count, child_count;
  const void **buffers;
  struct gl_arrow **children;
  struct gl_arrow *dictionary;
  void (*release)(struct gl_arrow *);
  void *private_data;
} gl_arrow;

/* Takes over one to three buffers, of which the first is the validity bitmap and may be empty.
 * Whatever *array holds becomes the child. On failure all of it is released. */
bool gl_arrow_wrap(gl_arrow *array, size_t length, gl_buffer *buffers, size_t buffer_count);

void gl_arrow_release(gl_arrow *array);

#endif
