/* Which kernel a launch runs, for its records and for the report of a fault. */
#ifndef GL_HOOK_LAUNCHES_H
#define GL_HOOK_LAUNCHES_H

#include "cuda/machine.h"
#include "report/kernels.h"
#include "run/hooks.h"

/* The driver has given the program this handle: for a name, or for another handle. */
void gl_name_handle(const void *handle, const char *symbol);
void gl_alias_handle(const void *handle, const void *known);

/* NULL if the handle has no name. */
gl_kernel *gl_kernel_behind(const void *handle);

/* Then each graph's launch gets a note, which tells apart the replays of kernels that have none. */
extern atomic_bool gl_some_graph_may_log;

/* Makes the call. `handle` is the program's, or NULL for a graph. A launch that `overlaps` the one
 * before it gets no note, which would come between them. */
int gl_launch_with_notes(const gl_call *call, const void *handle, CUstream stream, bool overlaps);

#endif
