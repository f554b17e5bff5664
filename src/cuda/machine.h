/* What the rest of gpulog may ask about CUDA as a whole. Errors, here and in all of this folder,
 * are ints with the codes of cudaError_t. */
#ifndef GL_MACHINE_H
#define GL_MACHINE_H

#include <cuda.h>
#include <stdbool.h>

/* Tries once, and repeats its answer. It creates no context. */
int gl_driver_load(void);
bool gl_driver_loaded(void);

/* Whether anything in this process has started CUDA. It starts nothing. */
bool gl_cuda_has_started(void);

bool gl_is_under_run(void);
bool gl_is_under_sanitizer(void);

/* These give 0 if the driver cannot tell. */
int gl_device_count(void);
int gl_architecture_of(int ordinal); /* such as 90 */
int gl_device_attribute(int ordinal, CUdevice_attribute attribute);

/* Whether the program has a primary context there. The driver must be loaded. */
bool gl_device_is_active(int ordinal);

/* What the runtime would use on this thread. */
CUcontext gl_current_context(void);
int gl_current_device(void);

/* Between these, `context` is current and calls on gpulog's own streams break no graph capture. */
typedef struct gl_visit {
  int error; /* if it could not be made current */
  CUstreamCaptureMode mode;
} gl_visit;

gl_visit gl_enter(CUcontext context);
void gl_leave(gl_visit visit);

static inline void gl_leave_block(const gl_visit *visit) {
  gl_leave(*visit);
}

/* Declares `visit`, which lasts to the end of the block. */
#define GL_VISIT(context)                                                                          \
  const gl_visit visit __attribute__((cleanup(gl_leave_block), unused)) = gl_enter(context)

#endif
