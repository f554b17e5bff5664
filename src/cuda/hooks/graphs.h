/* Notes for a graph's kernels. Its nodes get grid ids when it is instantiated, in an order that
 * keeps to their edges. So a kernel between two notes whose ids differ by two has the one between.
 * The notes leave the program's graph again at once. */
#ifndef GL_HOOK_GRAPHS_H
#define GL_HOOK_GRAPHS_H

#include "cuda/machine.h"
#include "run/hooks.h"

/* Makes the call. */
int gl_instantiate_with_notes(const gl_call *call, bool updates);

/* An instantiated graph's node is given this function or kernel. */
void gl_node_changes(const void *instantiated, CUgraphNode node, const void *handle);

#endif
