/* A CUlibrary serves every context, but the writer's address belongs to one. So a library that
 * prints has a copy for each further context that uses it, and calls are turned to that copy. The
 * program's own handle serves the context that was current at the load, if there was one. */
#ifndef GL_LIBRARIES_H
#define GL_LIBRARIES_H

#include "cuda/hooks/images.h"
#include "run/hooks.h"

/* `call` is the program's, and `image` what it names. */
int gl_library_load(gl_call *call, gl_bytes image);

/* Binding must be paused for these. The first takes the unloading of a module too. */
int gl_library_unload(const gl_call *call);
void gl_forget_copies(CUcontext gone);

void gl_library_gave(CUlibrary handle, CUkernel given, const char *name);

/* Keeps a call that has set something for the kernel in its word `at`, to repeat it on copies. */
void gl_library_keep_setting(const gl_call *call);

/* These turn a handle to the copy for a context, which they make if need be. Other handles stay as
 * they are. The context is `wanted`, or else that of `stream`. They return 0 or an error. */
int gl_turn_library(void **handle);
int gl_turn_kernel(void **handle, CUstream stream, CUcontext wanted);

#endif
