#include "cuda/hooks/graphs.h"

#include "base/thread.h"
#include "cuda/driver.h"
#include "cuda/hooks/launches.h"
#include "runtime/marks.h"

#include <search.h>
#include <stdlib.h>

/* As CUDA 12.0 has them. CUDA 13's headers lack some of their types. */
typedef CUresult lister(void *of, CUgraphNode *nodes, size_t *count);
static struct {
  lister *GetNodes, *NodeGetDependencies, *NodeGetDependentNodes;
  CUresult (*NodeGetType)(CUgraphNode, CUgraphNodeType *);
  CUresult (*KernelNodeGetParams)(CUgraphNode, CUDA_KERNEL_NODE_PARAMS *);
  CUresult (*AddKernelNode)(CUgraphNode *, CUgraph, const CUgraphNode *, size_t,
                            const CUDA_KERNEL_NODE_PARAMS *);
  CUresult (*AddDependencies)(CUgraph, const CUgraphNode *, const CUgraphNode *, size_t);
  CUresult (*DestroyNode)(CUgraphNode);
  bool found;
} graphs;

static void find_graph_functions(void) {
#define FIND(name) gl_driver_find("cuGraph" #name, 12000, (void **)&graphs.name)
  graphs.found = !gl_driver_load() && FIND(GetNodes) && FIND(NodeGetDependencies) &&
                 FIND(NodeGetDependentNodes) && FIND(NodeGetType) && FIND(KernelNodeGetParams) &&
                 FIND(AddKernelNode) && FIND(AddDependencies) && FIND(DestroyNode);
}

static bool has_graph_functions(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_graph_functions);
  return graphs.found;
}

typedef struct nodes {
  CUgraphNode *list;
  size_t count;
} nodes;

/* The list is NULL after a failure, as for an edge that allows an early start. */
static nodes list_of(lister *list, void *of) {
  nodes found = {0};
  if (!list(of, NULL, &found.count) && (found.list = calloc(found.count + 1, sizeof(void *))) &&
      found.count && list(of, found.list, &found.count)) {
    free(found.list);
    found.list = NULL;
  }
  return found.list ? found : (nodes){0};
}

static gl_kernel *kernel_in(CUgraphNode node, CUcontext *context) {
  CUDA_KERNEL_NODE_PARAMS parameters = {0};
  if (graphs.KernelNodeGetParams(node, &parameters))
    return NULL;
  const char *symbol = gl_function_name(parameters.func);
  *context = parameters.ctx;
  return symbol ? gl_kernel_called(symbol) : gl_kernel_behind(parameters.func);
}

static CUgraphNode add_note(CUgraph graph, gl_note_call note, nodes after, gl_buffer *added) {
  void *arguments[] = GL_NOTE_ARGUMENTS(note);
  const CUDA_KERNEL_NODE_PARAMS parameters = {NULL, 1, 1,         1,    1,           1,
                                              1,    0, arguments, NULL, note.kernel, note.context};
  CUgraphNode node = NULL;
  if (!gl_buffer_reserve(added, sizeof(void *)) ||
      graphs.AddKernelNode(&node, graph, after.count ? after.list : NULL, after.count, &parameters))
    return NULL;
  gl_buffer_append(added, &node, sizeof(void *));
  return node;
}

static bool surround(CUgraph graph, CUgraphNode node, gl_note_call note, gl_buffer *added) {
  const nodes earlier = list_of(graphs.NodeGetDependencies, node);
  const nodes later = list_of(graphs.NodeGetDependentNodes, node);
  CUgraphNode before = earlier.list && later.list ? add_note(graph, note, earlier, added) : NULL;
  CUgraphNode after = before && !graphs.AddDependencies(graph, &before, &node, 1)
                          ? add_note(graph, gl_confirmation_of(note), (nodes){&node, 1}, added)
                          : NULL;
  for (size_t i = 0; after && i < later.count; i++)
    graphs.AddDependencies(graph, &after, &later.list[i], 1);
  free(earlier.list);
  free(later.list);
  return after;
}

static CUgraphNodeType type_of(CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  graphs.NodeGetType(node, &type);
  return type;
}

/* ---- Where each instantiated graph has notes. An update must have them in the same places. ----
 */

typedef struct noted_node {
  size_t index; /* among the graph's nodes */
  CUgraphNode node;
  gl_kernel *kernel;
  gl_note_call note;
} noted_node;

typedef struct instance {
  const void *handle;
  gl_buffer noted;
} instance;

/* A program uses an instance from one thread at a time, so the lock is for the tree alone. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *instances;

static int by_handle(const void *a, const void *b) {
  const uintptr_t first = (uintptr_t)((const instance *)a)->handle;
  const uintptr_t second = (uintptr_t)((const instance *)b)->handle;
  return (first > second) - (first < second);
}

/* Empty if the handle is new, and NULL if memory ran out. */
static gl_buffer *noted_in(const void *handle) {
  instance *made = calloc(1, sizeof *made);
  if (!made)
    return NULL;
  made->handle = handle;
  gl_lock(&lock);
  instance *const *node = tsearch(made, &instances, by_handle);
  instance *found = node ? *node : NULL;
  gl_unlock(&lock);
  if (found != made)
    free(made);
  return found ? &found->noted : NULL;
}

/* Returns whether nodes can be taken out of the graph again, which is not so if it allocates. */
static bool survey(nodes all) {
  bool may_change = true;
  for (size_t i = 0; i < all.count; i++) {
    const CUgraphNodeType type = type_of(all.list[i]);
    may_change &= type != CU_GRAPH_NODE_TYPE_MEM_ALLOC && type != CU_GRAPH_NODE_TYPE_MEM_FREE;
    /* Its kernels are out of sight. */
    if (type == CU_GRAPH_NODE_TYPE_GRAPH || type > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
      gl_some_graph_lacks_notes = true;
  }
  return may_change;
}

/* `before` is what an instance that is being updated has, or NULL. */
static gl_buffer add_notes(CUgraph graph, const gl_buffer *before, gl_buffer *added) {
  const nodes all = list_of(graphs.GetNodes, graph);
  const bool may_change = survey(all);
  gl_buffer noted = {0};
  for (size_t i = 0, at = 0; i < all.count; i++) {
    CUcontext context = NULL;
    noted_node own = {.index = i, .node = all.list[i]};
    if (type_of(own.node) == CU_GRAPH_NODE_TYPE_KERNEL)
      own.kernel = kernel_in(own.node, &context);
    if (own.kernel && strcmp(own.kernel->symbol, "gpulog_note") != 0)
      own.kernel->in_graph = true;
    const noted_node *old =
        before && at < before->size ? (const noted_node *)(before->data + at) : NULL;
    old = old && old->index == i ? old : NULL;
    const bool logs = own.kernel && own.kernel->logs;
    bool ready = (before ? old != NULL : logs) && own.kernel &&
                 gl_note_for_launch(own.kernel, NULL, false, &own.note) &&
                 (!context || context == own.note.context);
    if (old && !ready) {
      own.note = old->note;
      own.note.words.session = UINT64_MAX; /* so it does nothing */
    }
    const bool placed = (ready || old) && may_change && surround(graph, own.node, own.note, added);
    at += old ? sizeof *old : 0;
    own.node = old ? old->node : own.node;
    if (placed)
      gl_buffer_append(&noted, &own, sizeof own);
    if (logs && !(placed && ready))
      gl_some_graph_lacks_notes = true;
  }
  free(all.list);
  return noted;
}

int gl_instantiate_with_notes(const gl_call *call, bool updates) {
  CUgraph graph = call->words[1];
  if (!call->words[0] || !graph || !has_graph_functions())
    return gl_call_driver(call);
  gl_buffer added = {0};
  gl_buffer noted = add_notes(graph, updates ? noted_in(call->words[0]) : NULL, &added);
  const int error = gl_call_driver(call);
  for (size_t i = 0; i < added.size / sizeof(void *); i++)
    graphs.DestroyNode(((CUgraphNode *)added.data)[i]);
  gl_buffer_free(&added);
  gl_buffer *kept = error ? NULL : noted_in(updates ? call->words[0] : *(void **)call->words[0]);
  gl_buffer_free(kept ? kept : &noted);
  if (kept)
    *kept = noted;
  return error;
}

void gl_node_changes(const void *instantiated, CUgraphNode node, const void *handle) {
  gl_kernel *after = gl_kernel_behind(handle);
  if (after)
    after->in_graph = true;
  if (after && !after->logs)
    return;
  const gl_buffer *noted = noted_in(instantiated);
  const noted_node *found = NULL;
  for (size_t at = 0; noted && at < noted->size; at += sizeof *found)
    if (((const noted_node *)(noted->data + at))->node == node)
      found = (const noted_node *)(noted->data + at);
  if (!found)
    gl_some_graph_lacks_notes = true;
  if (!noted || (found && found->kernel != after))
    gl_doubt_names(GL_DOUBT_GRAPHS);
}
