/* A graph's nodes keep their grid ids in each replay, and nothing else that a kernel can read tells
 * replays apart. So a note goes before each launch of a graph that may log: see ring/journal.h. */
#ifndef GL_HOOK_GRAPHS_H
#define GL_HOOK_GRAPHS_H

#include "report/kernels.h"

#include <cuda.h>

void gl_graph_starts(CUgraphExec instance, CUstream stream);

/* One of an instance's nodes is given this kernel, which is NULL if it is not known. */
void gl_node_changes(CUgraphExec instance, gl_kernel *after);

#endif
