/* Points the program's kernels at a GPU's ring, and hands it what they logged before that.
 * The caller serializes these calls. Those that return an int give 0 or an error. */
#ifndef GL_BINDING_H
#define GL_BINDING_H

#include "cuda/gpu.h"
#include "settings/settings.h"

#include <gpulog/detail/private.h>

typedef struct gl_binder gl_binder;

/* It reads the filters at each call. NULL if memory ran out. */
gl_binder *gl_binder_create(gl_gpu *gpu, const gl_filters *filters);
void gl_binder_destroy(gl_binder *binder);

/* Whether gl_bind_files has nothing to do. Any thread may ask. */
bool gl_binder_is_up_to_date(const gl_binder *binder);

/* Binds the modules, libraries and source files that are new or have failed before, in the current
 * context if that is on this device, or else in its primary one. It warns of any file that it
 * cannot. To find a file loads it, which waits for running kernels. So with `only` it leaves all
 * other files, and the warnings, for later. */
int gl_bind_here(gl_binder *binder, const gpulog_private_module *only);
#define GL_NO_FILE (&(const gpulog_private_module){0})
/* All of them, and in the primary context too. */
int gl_bind_files(gl_binder *binder);
int gl_bind_again_after_reset(gl_binder *binder);

/* With `yields`, a binding that is in use stays as it is. */
int gl_bind_address(gl_binder *binder, CUdeviceptr binding, bool yields);

/* A kernel that was running when its code was bound may have gone on with the early buffer. So that
 * is read again after the next wait for a stream, and the next for the whole device. Any thread may
 * ask whether that is yet to be done. */
typedef enum gl_waited { GL_NOT_WAITED, GL_WAITED_FOR_STREAM, GL_WAITED_FOR_DEVICE } gl_waited;
bool gl_binder_awaits(const gl_binder *binder, gl_waited waited);
int gl_take_early_again(gl_binder *binder, gl_waited waited);

int gl_bind_filters(gl_binder *binder);

/* The contexts that the program has made itself, and whose kernels may be logging. */
enum { GL_MOST_CONTEXTS = 64 };
size_t gl_own_contexts(const gl_binder *binder, CUcontext found[GL_MOST_CONTEXTS]);

/* Kernels that start after this leave the ring alone. After a failure it must stay. */
int gl_unbind(gl_binder *binder);

#endif
