/* Notes for a graph's kernels. Its nodes get grid ids when it is instantiated, in an order that
 * keeps to their edges. So a kernel between two notes whose ids differ by two has the one between.
 * The notes leave the program's graph again at once. */
#ifndef GL_HOOK_GRAPHS_H
#define GL_HOOK_GRAPHS_H

#include "report/kernels.h"

#include <cuda.h>
#include <stdatomic.h>

/* Then each graph's launch gets a note, which tells apart the replays of kernels that have none. */
extern atomic_bool gl_some_graph_may_log;

/* An instantiated graph's node is given this kernel, which is NULL if it is not known. */
void gl_node_changes(CUgraphExec instance, CUgraphNode node, gl_kernel *after);

#endif
