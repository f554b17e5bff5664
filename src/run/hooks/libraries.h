/* A CUlibrary serves every context, but the writer's address belongs to one. So a library that
 * prints or logs has a copy for each further context that uses it, and calls are redirected to that
 * copy. The program's own handle serves the context that was current at the load, if there was one.
 */
#ifndef GL_LIBRARIES_H
#define GL_LIBRARIES_H

#include "run/hooks/call.h"
#include "run/hooks/images.h"

/* `call` is the program's, and `image` what it names. */
int gl_library_load(const gl_call *call, const struct gl_load_library *load, gl_bytes image);

/* Binding must be paused for these, which unload copies. `gone` may be NULL. */
void gl_library_free(struct gl_library *gone);
void gl_forget_copies(CUcontext gone);

/* Gives a context its copy of each library now, and not when it first uses one. */
void gl_copy_libraries(CUcontext handle);

/* Keeps what the program has set for a kernel on a device, to repeat it on copies. */
enum { GL_CACHE_CONFIG = -1 }; /* in place of an attribute */
void gl_library_keep_setting(CUkernel kernel, CUdevice device, int attribute, int value);

/* These replace a handle by that in the copy for a context, which they make if need be. Other
 * handles stay as they are. The context is that of `stream`, or else the current one. `facts` are
 * the registry's for the handle. They return 0 or an error. */
int gl_library_for_context(CUlibrary *handle);
int gl_kernel_for_context(gl_kernel_handle *handle, gl_handle facts, CUstream stream);

#endif
