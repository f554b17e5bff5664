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
  CUresult (*RemoveDependencies)(CUgraph, const CUgraphNode *, const CUgraphNode *, size_t);
  CUresult (*DestroyNode)(CUgraphNode);
  bool found;
} graphs;

static void find_graph_functions(void) {
#define FIND(name) gl_driver_find("cuGraph" #name, 12000, (void **)&graphs.name)
  graphs.found = !gl_driver_load() && FIND(GetNodes) && FIND(NodeGetDependencies) &&
                 FIND(NodeGetDependentNodes) && FIND(NodeGetType) && FIND(KernelNodeGetParams) &&
                 FIND(AddKernelNode) && FIND(AddDependencies) && FIND(RemoveDependencies) &&
                 FIND(DestroyNode);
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

/* ---- Changes to the program's graph, and their undoing ---- */

typedef struct changes {
  CUgraph graph;
  gl_buffer notes;     /* of CUgraphNode */
  gl_buffer originals; /* of original */
} changes;

/* An update pairs nodes by the order of their dependencies, so that too must come back. */
typedef struct original {
  CUgraphNode node;
  nodes earlier;
} original;

static bool save(changes *made, CUgraphNode node) {
  for (size_t at = made->originals.size; at; at -= sizeof(original))
    if (((original *)(made->originals.data + at))[-1].node == node)
      return true;
  const original found = {node, gl_buffer_reserve(&made->originals, sizeof found)
                                    ? list_of(graphs.NodeGetDependencies, node)
                                    : (nodes){0}};
  if (found.earlier.list)
    gl_buffer_append(&made->originals, &found, sizeof found);
  return found.earlier.list;
}

static void undo(changes *made) {
  for (size_t i = 0; i < made->notes.size / sizeof(void *); i++)
    graphs.DestroyNode(((CUgraphNode *)made->notes.data)[i]);
  for (size_t at = 0; at < made->originals.size; at += sizeof(original)) {
    const original *one = (original *)(made->originals.data + at);
    const nodes left = list_of(graphs.NodeGetDependencies, one->node);
    for (size_t i = 0; i < left.count; i++)
      graphs.RemoveDependencies(made->graph, &left.list[i], &one->node, 1);
    for (size_t i = 0; i < one->earlier.count; i++)
      graphs.AddDependencies(made->graph, &one->earlier.list[i], &one->node, 1);
    free(left.list);
    free(one->earlier.list);
  }
  gl_buffer_free(&made->notes);
  gl_buffer_free(&made->originals);
}

/* Puts a note between all of `from` and all of `to`, in place of their own edges: the driver gives
 * an id to work of its own behind a node that has two successors. */
static bool put_between(changes *made, gl_note_call note, nodes from, nodes to) {
  void *arguments[] = GL_NOTE_ARGUMENTS(note);
  const CUDA_KERNEL_NODE_PARAMS parameters = {NULL, 1, 1,         1,    1,           1,
                                              1,    0, arguments, NULL, note.kernel, note.context};
  CUgraphNode node = NULL;
  bool good = from.list && to.list && gl_buffer_reserve(&made->notes, sizeof(void *));
  for (size_t i = 0; good && i < to.count; i++)
    good = save(made, to.list[i]);
  if (!good || graphs.AddKernelNode(&node, made->graph, from.list, from.count, &parameters))
    return false;
  gl_buffer_append(&made->notes, &node, sizeof(void *));
  for (size_t i = 0; good && i < to.count; i++) {
    good = !graphs.AddDependencies(made->graph, &node, &to.list[i], 1);
    for (size_t j = 0; good && j < from.count; j++)
      graphs.RemoveDependencies(made->graph, &from.list[j], &to.list[i], 1);
  }
  return good;
}

static bool surround(changes *made, CUgraphNode node, gl_note_call note) {
  const nodes own = {&node, 1};
  const nodes earlier = list_of(graphs.NodeGetDependencies, node);
  const nodes later = list_of(graphs.NodeGetDependentNodes, node);
  const bool placed = later.list && put_between(made, note, earlier, own);
  /* Without this one the kernel only has no name. */
  if (placed)
    put_between(made, gl_confirmation_of(note), own, later);
  free(earlier.list);
  free(later.list);
  return placed;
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
      gl_some_graph_may_log = true;
  }
  return may_change;
}

/* `before` is what an instance that is being updated has, or NULL. */
static gl_buffer add_notes(changes *made, const gl_buffer *before) {
  const nodes all = list_of(graphs.GetNodes, made->graph);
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
    /* A new value would replace the confirmation that earlier replays' records still need. */
    if (old && ready && old->kernel == own.kernel &&
        old->note.words.session == own.note.words.session)
      own.note = old->note;
    if (old && !ready) {
      own.note = old->note;
      own.note.words.session = UINT64_MAX; /* so it does nothing */
    }
    const bool placed = (ready || old) && may_change && surround(made, own.node, own.note);
    at += old ? sizeof *old : 0;
    own.node = old ? old->node : own.node;
    if (placed)
      gl_buffer_append(&noted, &own, sizeof own);
    if (logs)
      gl_some_graph_may_log = true;
  }
  free(all.list);
  return noted;
}

int gl_instantiate_with_notes(const gl_call *call, bool updates) {
  changes made = {.graph = call->words[1]};
  if (!call->words[0] || !made.graph || !has_graph_functions())
    return gl_call_driver(call);
  gl_buffer noted = add_notes(&made, updates ? noted_in(call->words[0]) : NULL);
  const int error = gl_call_driver(call);
  undo(&made);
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
  gl_some_graph_may_log = true;
  if (!noted || (found && found->kernel != after))
    gl_doubt_names(GL_DOUBT_GRAPHS);
}
