#include "run/hooks/graphs.h"

#include "cuda/driver.h"
#include "run/hooks/arguments.h"
#include "run/hooks/bindings.h"
#include "run/hooks/call.h"
#include "run/hooks/locate.h"
#include "run/hooks/session.h"
#include "session/marks.h"

/* As CUDA 12.0 has them. */
static struct {
  CUresult (*GetNodes)(CUgraph, CUgraphNode *, size_t *);
  CUresult (*NodeGetType)(CUgraphNode, CUgraphNodeType *);
  CUresult (*KernelNodeGetParams)(CUgraphNode, CUDA_KERNEL_NODE_PARAMS *);
  CUresult (*ChildGraphNodeGetGraph)(CUgraphNode, CUgraph *);
  bool found;
} graphs;

static void find_graph_functions(void) {
#define FIND(name) gl_driver_find("cuGraph" #name, 12000, (void **)&graphs.name)
  graphs.found = !gl_driver_load() && FIND(GetNodes) && FIND(NodeGetType) &&
                 FIND(KernelNodeGetParams) && FIND(ChildGraphNodeGetGraph);
}

/* Ends with NULL, and is NULL if the driver does not tell. */
static CUgraphNode *nodes_of(CUgraph graph) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_graph_functions);
  size_t count = 0;
  CUgraphNode *nodes = graphs.found && graph && !graphs.GetNodes(graph, NULL, &count)
                           ? calloc(count + 1, sizeof(CUgraphNode))
                           : NULL;
  if (!nodes || !count || !graphs.GetNodes(graph, nodes, &count))
    return nodes;
  free(nodes);
  return NULL;
}

/* ---- Nodes' callers ---- */

/* The nodes of a graph that another one owns go unseen, so the oldest make room. */
void gl_node_was_added(CUgraphNode node, const gl_launch *launch) {
  enum { MOST_NODES = 1 << 17 };
  if (!launch->caller)
    return;
  gl_map *nodes = &gl_registry_lock()->nodes;
  gl_launch *kept = gl_map_put(nodes, GL_KEY(node), sizeof *kept);
  if (kept)
    *kept = *launch;
  if (nodes->count > MOST_NODES)
    gl_map_remove(nodes, gl_map_next(nodes, NULL));
  gl_registry_unlock();
}

void gl_node_was_captured(CUstream stream, const gl_launch *launch) {
  const CUgraphNode *latest = NULL;
  size_t count = 0;
  if (launch->caller &&
      !gl_cu.StreamGetCaptureInfo(stream, &(CUstreamCaptureStatus){0}, NULL, NULL, &latest,
                                  &count) &&
      count == 1)
    gl_node_was_added(*latest, launch);
}

/* Before the call, after which another thread may be given the same handles. */
int gl_on_destroy_graph(const gl_call *call, const CUgraph *graph) {
  const bool has_any = gl_registry_lock()->nodes.count;
  gl_registry_unlock();
  CUgraphNode *nodes = has_any ? nodes_of(*graph) : NULL;
  gl_map *known = &gl_registry_lock()->nodes;
  for (const CUgraphNode *node = nodes; node && *node; node++) {
    gl_launch *gone = gl_map_find(known, GL_KEY(*node));
    if (gone)
      gl_map_remove(known, gone);
  }
  gl_registry_unlock();
  free(nodes);
  return gl_call_driver(call);
}

/* ---- Instances ---- */

static gl_launch launch_in(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS its = {0};
  if (graphs.KernelNodeGetParams(node, &its))
    return (gl_launch){0};
  const char *symbol = gl_function_name(its.func);
  gl_launch launch = {symbol ? gl_kernel_called(symbol) : gl_handle_facts(its.func).kernel,
                      .grid = {its.gridDimX, its.gridDimY, its.gridDimZ},
                      .block = {its.blockDimX, its.blockDimY, its.blockDimZ}};
  gl_keep_arguments(&launch, gl_locates ? gl_parameters_of(its.func) : NULL, its.kernelParams);
  const gl_launch *made = gl_map_find(&gl_registry_lock()->nodes, GL_KEY(node));
  launch.caller = made && made->kernel == launch.kernel ? made->caller : NULL;
  gl_registry_unlock();
  return launch;
}

typedef struct survey {
  gl_launch_list launches;
  bool logs;      /* or may */
  bool hides;     /* some of its kernels */
  bool is_nested; /* it holds another graph, whose nodes may get their ids at other times */
} survey;

static void survey_graph(survey *found, CUgraph graph) { /* NOLINT(misc-no-recursion) */
  CUgraphNode *nodes = nodes_of(graph);
  found->hides |= !nodes;
  for (const CUgraphNode *node = nodes; node && *node; node++) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    graphs.NodeGetType(*node, &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      const gl_launch launch = launch_in(*node);
      found->logs |= launch.kernel && launch.kernel->logs;
      found->hides |= !launch.kernel || (strcmp(launch.kernel->symbol, "gpulog_note") != 0 &&
                                         !gl_push(&found->launches, launch));
    }
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && !graphs.ChildGraphNodeGetGraph(*node, &child))
      survey_graph(found, child);
    /* A child can be replaced unseen, and a conditional node's kernels are out of sight. */
    if (type == CU_GRAPH_NODE_TYPE_GRAPH || type > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
      found->hides = found->is_nested = true;
  }
  free(nodes);
}

static gl_instance instance_of(CUgraph graph, bool *is_nested) {
  survey found = {0};
  survey_graph(&found, graph);
  *is_nested = found.is_nested;
  gl_graph *made = malloc(sizeof *made);
  if (made)
    *made = (gl_graph){found.launches, !found.hides, 1};
  else
    gl_vector_free(&found.launches);
  return (gl_instance){found.logs || found.hides, 0, made};
}

static void forget(CUgraphExec handle) {
  gl_registry *registry = gl_registry_lock();
  gl_instance *gone = gl_map_find(&registry->instances, GL_KEY(handle));
  if (gone) {
    gl_graph_release(gone->graph);
    gl_map_remove(&registry->instances, gone);
  }
  gl_registry_unlock();
}

static void remember(CUgraphExec handle, gl_instance facts) {
  forget(handle);
  gl_instance *kept = gl_map_put(&gl_registry_lock()->instances, GL_KEY(handle), sizeof *kept);
  if (kept)
    *kept = facts;
  else
    gl_graph_release(facts.graph);
  gl_registry_unlock();
}

int gl_on_instantiate(const gl_call *call, const struct gl_instantiate *instantiate) {
  static atomic_uint serial;
  bool is_nested = false;
  gl_instance made = instance_of(instantiate->graph, &is_nested);
  gl_note_call note = {0};
  if (made.logs && !is_nested && gl_bind_pending() && gl_hooked_numbers_launches())
    made.serial = ++serial;
  const bool encloses = made.serial && gl_note_for_launch(NULL, made.serial, &note) && note.aside;
  const gl_note_call enclosure[] = {gl_enclosure_of(note, false), gl_enclosure_of(note, true)};
  if (encloses)
    gl_note_launch_on(&enclosure[0], note.aside);
  const int error = gl_call_driver(call);
  if (encloses)
    gl_note_launch_on(&enclosure[1], note.aside);
  if (!error)
    remember(*instantiate->instance, made);
  else
    gl_graph_release(made.graph);
  return error;
}

/* A node that changes may get a new id, so these two give up the serial number. */
int gl_on_update_graph(const gl_call *call, const struct gl_update_graph *update) {
  const int error = gl_call_driver(call);
  if (!error)
    remember(update->instance, instance_of(update->graph, &(bool){false}));
  return error;
}

void gl_node_changes(CUgraphExec instance, const gl_kernel *after) {
  gl_instance *kept = gl_map_find(&gl_registry_lock()->instances, GL_KEY(instance));
  if (kept && kept->graph)
    kept->graph->is_whole = false;
  if (kept && (!after || after->logs))
    *kept = (gl_instance){true, 0, kept->graph};
  gl_registry_unlock();
}

/* Before the call, after which another thread may be given the same handle. */
int gl_on_destroy_instance(const gl_call *call, const CUgraphExec *instance) {
  forget(*instance);
  return gl_call_driver(call);
}

gl_graph *gl_graph_starts(CUgraphExec instance, CUstream stream, bool has_session) {
  const gl_instance *kept = gl_map_find(&gl_registry_lock()->instances, GL_KEY(instance));
  const gl_instance facts = kept ? *kept : (gl_instance){.logs = true};
  gl_graph_hold(facts.graph);
  gl_registry_unlock();
  gl_note_call note;
  if (facts.logs && has_session && gl_hooked_numbers_launches() &&
      gl_note_for_launch(stream, facts.serial, &note))
    gl_note_launch_on(&note, stream);
  return facts.graph;
}
