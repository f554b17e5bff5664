/* Prepares an image for one context. Whatever goes wrong, the program's own image still loads. */
#ifndef GL_IMAGES_H
#define GL_IMAGES_H

#include "run/hooks/contexts.h"
#include "run/image/image.h"

typedef struct gl_jit_options {
  unsigned count;
  CUjit_option *names;
  void **values;
} gl_jit_options;

/* Set once some code may log whose kernel is not known: several share it, or it stays unchanged. */
extern atomic_bool gl_any_kernel_may_log;

/* Warns that an image's printf is not taken over, once for each reason. */
void gl_leave_alone(const char *why);

/* As gl_image_examine, with a warning if it cannot tell. */
gl_findings gl_examine(gl_bytes image, int architecture);

/* An image whose printf goes to the context's writer, and whose kernels know their numbers. Empty
 * if it needs no change, or must stay as it is. */
gl_buffer gl_take_over_image(gl_bytes image, const gl_findings *found, const gl_context *context,
                             gl_jit_options options);

#endif
