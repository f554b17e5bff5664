#include "run/hooks/graphs.h"

#include "base/thread.h"
#include "cuda/driver.h"
#include "run/hooks/bindings.h"
#include "run/hooks/call.h"
#include "session/marks.h"

atomic_bool gl_some_graph_may_log;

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
  return symbol ? gl_kernel_called(symbol) : gl_handle_facts(parameters.func).kernel;
}

/* ---- Changes to the program's graph, and their undoing ---- */

typedef struct changes {
  CUgraph graph;
  GL_VECTOR(CUgraphNode) notes;
  /* The `nodes` that each changed node had before it. An update pairs nodes by the order of their
   * dependencies, so that too must come back. */
  gl_map originals;
} changes;

static bool save(changes *made, CUgraphNode node) {
  nodes *earlier = gl_map_put(&made->originals, GL_KEY(node), sizeof *earlier);
  if (earlier && !earlier->list)
    *earlier = list_of(graphs.NodeGetDependencies, node);
  return earlier && earlier->list;
}

static void undo(changes *made) {
  GL_EACH (note, &made->notes)
    graphs.DestroyNode(*note);
  GL_EACH_VALUE (nodes, earlier, &made->originals) {
    const CUgraphNode *node = gl_map_key(earlier);
    const nodes left = earlier->list ? list_of(graphs.NodeGetDependencies, *node) : (nodes){0};
    for (size_t i = 0; i < left.count; i++)
      graphs.RemoveDependencies(made->graph, &left.list[i], node, 1);
    for (size_t i = 0; i < earlier->count; i++)
      graphs.AddDependencies(made->graph, &earlier->list[i], node, 1);
    free(left.list);
    free(earlier->list);
  }
  gl_vector_free(&made->notes);
  gl_map_free(&made->originals);
}

/* Puts a note between all of `from` and all of `to`, in place of their own edges: the driver gives
 * an id to work of its own behind a node that has two successors. */
static bool put_between(changes *made, gl_note_call note, nodes from, nodes to) {
  void *arguments[] = GL_NOTE_ARGUMENTS(note);
  const CUDA_KERNEL_NODE_PARAMS parameters = {NULL, 1, 1,         1,    1,           1,
                                              1,    0, arguments, NULL, note.kernel, note.context};
  CUgraphNode node = NULL;
  bool good = from.list && to.list && gl_reserve(&made->notes, made->notes.count + 1);
  for (size_t i = 0; good && i < to.count; i++)
    good = save(made, to.list[i]);
  if (!good || graphs.AddKernelNode(&node, made->graph, from.list, from.count, &parameters))
    return false;
  made->notes.at[made->notes.count++] = node;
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

typedef GL_VECTOR(noted_node) noted_nodes;

/* A program uses an instance from one thread at a time, so the lock is for the map alone. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_map instances;

/* Empty if the instance is new, and NULL if memory ran out. */
static noted_nodes *noted_in(CUgraphExec instance) {
  gl_lock(&lock);
  noted_nodes *found = gl_map_put(&instances, GL_KEY(instance), sizeof *found);
  gl_unlock(&lock);
  return found;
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
static noted_nodes add_notes(changes *made, const noted_nodes *before) {
  const nodes all = list_of(graphs.GetNodes, made->graph);
  const bool may_change = survey(all);
  noted_nodes noted = {0};
  for (size_t i = 0, at = 0; i < all.count; i++) {
    CUcontext context = NULL;
    noted_node own = {.index = i, .node = all.list[i]};
    if (type_of(own.node) == CU_GRAPH_NODE_TYPE_KERNEL)
      own.kernel = kernel_in(own.node, &context);
    if (own.kernel && strcmp(own.kernel->symbol, "gpulog_note") != 0)
      own.kernel->in_graph = true;
    const noted_node *old =
        before && at < before->count && before->at[at].index == i ? &before->at[at++] : NULL;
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
    own.node = old ? old->node : own.node;
    if (placed)
      (void)gl_push(&noted, own);
    if (logs)
      gl_some_graph_may_log = true;
  }
  free(all.list);
  return noted;
}

/* Once the call has succeeded, `*instance` is the one that it has made or updated. */
static int call_with_notes(const gl_call *call, CUgraph graph, const CUgraphExec *instance,
                           bool updates) {
  gl_bind_pending();
  if (!instance || (updates && !*instance) || !graph || !has_graph_functions())
    return gl_call_driver(call);
  changes made = {.graph = graph};
  noted_nodes noted = add_notes(&made, updates ? noted_in(*instance) : NULL);
  const int error = gl_call_driver(call);
  undo(&made);
  noted_nodes *kept = error ? NULL : noted_in(*instance);
  gl_vector_free(kept ? kept : &noted);
  if (kept)
    *kept = noted;
  return error;
}

int gl_on_instantiate(const gl_call *call, const struct gl_instantiate *instantiate) {
  return call_with_notes(call, instantiate->graph, instantiate->instance, false);
}

int gl_on_update_graph(const gl_call *call, const struct gl_update_graph *update) {
  return call_with_notes(call, update->graph, &update->instance, true);
}

/* Before the call, after which another thread may be given the same handle. */
int gl_on_destroy_graph(const gl_call *call, const CUgraphExec *instance) {
  gl_lock(&lock);
  noted_nodes *noted = gl_map_find(&instances, GL_KEY(*instance));
  if (noted) {
    gl_vector_free(noted);
    gl_map_remove(&instances, noted);
  }
  gl_unlock(&lock);
  return gl_call_driver(call);
}

void gl_node_changes(CUgraphExec instance, CUgraphNode node, gl_kernel *after) {
  if (after)
    after->in_graph = true;
  if (after && !after->logs)
    return;
  const noted_nodes *noted = noted_in(instance);
  bool has_other_note = !noted;
  for (size_t i = 0; noted && i < noted->count; i++)
    has_other_note |= noted->at[i].node == node && noted->at[i].kernel != after;
  gl_some_graph_may_log = true;
  if (has_other_note)
    gl_doubt_names(GL_DOUBT_GRAPHS);
}
