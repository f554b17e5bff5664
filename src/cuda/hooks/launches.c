#include "cuda/hooks/launches.h"

#include "base/thread.h"
#include "cuda/capture.h"
#include "runtime/marks.h"

#include <search.h>
#include <stdlib.h>

typedef struct named {
  const void *handle;
  gl_kernel *kernel;
} named;

/* A handle that comes back for another kernel is named again before it can be launched. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *handles; /* a tree */

static atomic_bool some_graph_lacks_notes;

static int by_handle(const void *a, const void *b) {
  const uintptr_t first = (uintptr_t)((const named *)a)->handle;
  const uintptr_t second = (uintptr_t)((const named *)b)->handle;
  return (first > second) - (first < second);
}

static gl_kernel *kernel_of(const void *handle) {
  gl_lock(&lock);
  named *const *node = tfind(&(named){.handle = handle}, &handles, by_handle);
  gl_kernel *found = node ? (*node)->kernel : NULL;
  gl_unlock(&lock);
  return found;
}

static void remember(const void *handle, gl_kernel *kernel) {
  named *made = malloc(sizeof *made);
  named wanted = {handle, kernel};
  gl_lock(&lock);
  named *const *node = made ? tsearch(memcpy(made, &wanted, sizeof wanted), &handles, by_handle)
                            : tfind(&wanted, &handles, by_handle);
  if (node)
    (*node)->kernel = kernel;
  if (!node || *node != made)
    free(made);
  gl_unlock(&lock);
}

void gl_name_handle(const void *handle, const char *symbol) {
  remember(handle, gl_kernel_called(symbol));
}

void gl_alias_handle(const void *handle, const void *known) {
  remember(handle, kernel_of(known));
}

/* Each launch that may log passes here, so none can come between a note and its kernel. One in a
 * capture gets its notes when the graph is instantiated. */
int gl_launch_with_notes(const gl_call *call, const void *handle, CUstream stream) {
  gl_kernel *kernel = handle ? kernel_of(handle) : NULL;
  if (kernel || !handle)
    gl_kernel_launched(kernel, gl_current_device(),
                       stream == CU_STREAM_PER_THREAD ? GL_ANY_STREAM : stream);
  gl_note_call note;
  const bool logs = handle ? !kernel || kernel->logs : some_graph_lacks_notes;
  if (!logs || !gl_driver_loaded() || gl_stream_is_capturing(stream) ||
      !gl_note_for_launch(kernel, stream, true, &note))
    return gl_call_driver(call);
  pthread_mutex_lock(gl_launch_lock(note.context));
  if (kernel || !handle)
    gl_note_launch_on(&note, stream);
  const int error = gl_call_driver(call);
  pthread_mutex_unlock(gl_launch_lock(note.context));
  return error;
}

/* ---- Graphs. Their nodes get grid ids when they are instantiated, in an order that keeps to their
 * edges. So a kernel between two notes whose ids differ by two has the one between. The notes leave
 * the program's graph again at once. ---- */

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
  return symbol ? gl_kernel_called(symbol) : kernel_of(parameters.func);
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

static void add_notes(CUgraph graph, gl_buffer *added) {
  const nodes all = list_of(graphs.GetNodes, graph);
  /* A graph that allocates cannot have nodes taken out again. */
  bool may_change = true;
  for (size_t i = 0; i < all.count; i++) {
    const CUgraphNodeType type = type_of(all.list[i]);
    may_change &= type != CU_GRAPH_NODE_TYPE_MEM_ALLOC && type != CU_GRAPH_NODE_TYPE_MEM_FREE;
    /* Its kernels are out of sight. */
    some_graph_lacks_notes |=
        type == CU_GRAPH_NODE_TYPE_GRAPH || type > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP;
  }
  for (size_t i = 0; i < all.count; i++) {
    CUcontext context = NULL;
    gl_kernel *kernel =
        type_of(all.list[i]) == CU_GRAPH_NODE_TYPE_KERNEL ? kernel_in(all.list[i], &context) : NULL;
    gl_note_call note;
    if (kernel && strcmp(kernel->symbol, "gpulog_note") != 0)
      kernel->in_graph = true;
    if (kernel && kernel->logs &&
        !(may_change && gl_note_for_launch(kernel, NULL, false, &note) &&
          (!context || context == note.context) && surround(graph, all.list[i], note, added)))
      some_graph_lacks_notes = true;
  }
  free(all.list);
}

int gl_instantiate_with_notes(const gl_call *call, CUgraph graph) {
  gl_buffer added = {0};
  if (graph && has_graph_functions())
    add_notes(graph, &added);
  const int error = gl_call_driver(call);
  for (size_t i = 0; i < added.size / sizeof(void *); i++)
    graphs.DestroyNode(((CUgraphNode *)added.data)[i]);
  gl_buffer_free(&added);
  return error;
}

void gl_node_changes(CUgraphNode node, const void *handle) {
  CUcontext context = NULL;
  gl_kernel *before = has_graph_functions() ? kernel_in(node, &context) : NULL;
  gl_kernel *after = kernel_of(handle);
  if (after)
    after->in_graph = true;
  if (before == after || (after && !after->logs))
    return;
  some_graph_lacks_notes = true;
  gl_doubt_graphs();
}
