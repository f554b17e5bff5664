/* The source files that include gpulog.cuh. They come and go with their libraries, at any time. */
#ifndef GL_MODULES_H
#define GL_MODULES_H

#include "base/buffer.h"
#include "cuda/machine.h"

#include <gpulog/detail/private.h>
#include <stdint.h>

void gl_modules_add(const gpulog_private_module *module);

/* Modules are numbered from 1 as they come. */
uint64_t gl_modules_latest(void);

/* Calls `visit` for each module above `after` and up to `last`, in order. None is unloaded during
 * its call. */
typedef void gl_module_visit(const gpulog_private_module *module, uint64_t number, void *context);
void gl_modules_each(uint64_t after, uint64_t last, gl_module_visit *visit, void *context);

/* Where the file's variables are in a context. It is loaded there if need be. Returns 0 or an
 * error. */
typedef struct gl_variables {
  CUdeviceptr binding, early;
} gl_variables;
int gl_module_locate(const gpulog_private_module *module, CUcontext context, gl_variables *found);

/* Takes this thread's pending error from `own` (which may be NULL) and from each other copy of
 * cudart that a module uses. Returns how many different errors it put in `errors`. */
enum { GL_MAX_PENDING = 16 };
size_t gl_take_pending_errors(gpulog_runtime own, int errors[GL_MAX_PENDING]);

/* Appends a detail for each set of architectures that modules were built for. */
void gl_modules_built_for(gl_buffer *out);

void gl_modules_seen(const gpulog_private_module *module);
/* Appends the name of one that was unloaded unseen since the last call. */
void gl_modules_take_unseen(gl_buffer *out);

void gl_modules_after_fork(void);

#endif
