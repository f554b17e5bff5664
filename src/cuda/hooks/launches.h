/* Which kernel a launch or a graph runs, for its records and for the report of a fault. */
#ifndef GL_HOOK_LAUNCHES_H
#define GL_HOOK_LAUNCHES_H

#include "cuda/machine.h"
#include "run/hooks.h"

/* The driver has given the program this handle: for a name, or for another handle. */
void gl_name_handle(const void *handle, const char *symbol);
void gl_alias_handle(const void *handle, const void *known);

/* Each makes the call. `handle` is the program's, or NULL for a graph. */
int gl_launch_with_notes(const gl_call *call, const void *handle, CUstream stream);
int gl_instantiate_with_notes(const gl_call *call, CUgraph graph);

/* An instantiated graph's node is given this function or kernel. */
void gl_node_changes(CUgraphNode node, const void *handle);

#endif
