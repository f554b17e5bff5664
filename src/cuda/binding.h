/* Points the program's kernels at a GPU's ring, and finds those that logged while they were not.
 * The caller serializes these calls. Those that return an int give 0 or an error. */
#ifndef GL_BINDING_H
#define GL_BINDING_H

#include "cuda/gpu.h"
#include "settings/settings.h"

/* When code that was not bound must have logged. */
typedef enum gl_unbound {
  GL_BEFORE_INIT,
  GL_LOADED_LATE,
  GL_NOT_ATTACHED,
  GL_AFTER_RESET,
  GL_IN_OWN_CONTEXT,
  GL_AFTER_FAILURE
} gl_unbound;

typedef struct gl_binder gl_binder;

/* It reads the filters at each call. NULL if memory ran out. */
gl_binder *gl_binder_create(const gl_gpu *gpu, const gl_filters *filters);
void gl_binder_destroy(gl_binder *binder);

/* Whether gl_bind_files has nothing to do. Any thread may ask. */
bool gl_binder_is_up_to_date(const gl_binder *binder);

/* Binds the source files that are new or have failed before: in the device's primary context, and
 * in the current one if the program has made that itself. It warns of any that it cannot. */
int gl_bind_files(gl_binder *binder, gl_unbound when);
int gl_bind_again_after_reset(gl_binder *binder);

/* One of them is NULL. CUDA_ERROR_NOT_FOUND if the code has no binding. */
int gl_bind_code(gl_binder *binder, CUmodule module, CUlibrary library);

/* With `yields`, a binding that is in use stays as it is. */
int gl_bind_address(gl_binder *binder, CUdeviceptr binding, bool yields);

int gl_bind_filters(gl_binder *binder);

/* The contexts that the program has made itself, and whose kernels may be logging. */
enum { GL_MOST_CONTEXTS = 64 };
size_t gl_own_contexts(const gl_binder *binder, CUcontext found[GL_MOST_CONTEXTS]);

/* Kernels that start after this log nothing. After a failure some may, so the ring must stay. */
int gl_unbind(gl_binder *binder);

/* Warns if kernels have logged on a device that is not attached. It makes no context there. */
void gl_check_unattached(int ordinal, const gl_filters *filters);

#endif
