/* What each instantiated graph runs, and which host code made each node.
 *
 * A graph's nodes keep their grid ids in each replay, and nothing else that a kernel can read tells
 * replays apart. So a note goes before each launch of a graph that may log: see ring/journal.h. */
#ifndef GL_HOOK_GRAPHS_H
#define GL_HOOK_GRAPHS_H

#include "report/history.h"

#include <cuda.h>

/* Returns the instance's graph, held for the caller; or NULL. */
gl_graph *gl_graph_starts(CUgraphExec instance, CUstream stream, bool has_session);

/* Keeps the launch's caller, if it has one, for the stream's latest node. */
void gl_node_was_captured(CUstream stream, const gl_launch *launch);

#endif
