#include "run/hooks/graphs.h"

#include "cuda/driver.h"
#include "run/hooks/bindings.h"
#include "run/hooks/blame.h"
#include "run/hooks/libraries.h"
#include "run/hooks/locate.h"
#include "run/hooks/session.h"
#include "run/origin/origin.h"
#include "session/marks.h"

/* Ends with NULL, and is NULL if the driver does not tell. */
static CUgraphNode *nodes_of(CUgraph graph) {
  size_t count = 0;
  CUgraphNode *nodes = graph && !GL_CU(GraphGetNodes)(graph, NULL, &count)
                           ? calloc(count + 1, sizeof(CUgraphNode))
                           : NULL;
  if (!nodes || !count || !GL_CU(GraphGetNodes)(graph, nodes, &count))
    return nodes;
  free(nodes);
  return NULL;
}

/* ---- Nodes' callers ---- */

/* The nodes of a graph that another one owns go unseen, so the oldest make room. */
static void keep_caller(CUgraphNode node, const gl_launch *launch) {
  enum { MOST_NODES = 1 << 17 };
  GL_WITH_REGISTRY;
  gl_launch *kept = gl_map_put(&registry->nodes, GL_KEY(node), sizeof *kept);
  if (kept)
    *kept = *launch;
  if (registry->nodes.count > MOST_NODES)
    gl_map_remove(&registry->nodes, gl_map_next(&registry->nodes, NULL));
}

void gl_node_was_captured(CUstream stream, const gl_launch *launch) {
  const CUgraphNode *latest = NULL;
  size_t count = 0;
  if (launch->caller &&
      !gl_cu.StreamGetCaptureInfo(stream, &(CUstreamCaptureStatus){0}, NULL, NULL, &latest,
                                  &count) &&
      count == 1)
    keep_caller(*latest, launch);
}

/* Before the call, after which another thread may be given the same handles. */
int gl_on_destroy_graph(const gl_call *call, CUgraph *graph) {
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

/* ---- Host nodes. Each delivers the lines of the kernels before it, and then does its work. Only
 * an instance has that wrapper, since the program can ask a graph for its nodes' parameters. ----
 */

typedef struct host_node {
  CUgraphNode handle;
  CUDA_HOST_NODE_PARAMS own;
} host_node;

typedef GL_VECTOR(host_node) host_nodes;

static void run_host_node(void *kept) {
  const CUDA_HOST_NODE_PARAMS *own = kept;
  gl_hooked_poll(true);
  own->fn(own->userData);
}

/* An instance may still run when it has been destroyed, so what a wrapper calls is kept for good.
 */
static CUDA_HOST_NODE_PARAMS wrapped(CUDA_HOST_NODE_PARAMS own) {
  enum { MOST_KEPT = 1 << 16 };
  static gl_map all;
  GL_WITH_REGISTRY;
  const void *kept =
      all.count < MOST_KEPT ? gl_map_put(&all, GL_KEY(own), 1) : gl_map_find(&all, GL_KEY(own));
  return kept && own.fn ? (CUDA_HOST_NODE_PARAMS){run_host_node, (void *)gl_map_key(kept)} : own;
}

static void wrap(host_nodes *all, host_node node) {
  if (GL_CU(GraphHostNodeGetParams)(node.handle, &node.own) || !gl_push(all, node))
    return;
  const CUDA_HOST_NODE_PARAMS wrapper = wrapped(node.own);
  GL_CU(GraphHostNodeSetParams)(node.handle, &wrapper);
}

static int call_with(const gl_call *call, gl_node *parameters, gl_node copy) {
  const gl_node given = *parameters;
  *parameters = copy;
  const int error = gl_call_driver(call);
  *parameters = given;
  return error;
}

static int call_and_unwrap(const gl_call *call, host_nodes *all) {
  const int error = gl_call_driver(call);
  GL_EACH (node, all)
    GL_CU(GraphHostNodeSetParams)(node->handle, &node->own);
  gl_vector_free(all);
  return error;
}

int gl_on_update_host_node(const gl_call *call, struct gl_update_node *update) {
  const CUDA_HOST_NODE_PARAMS *given = update->parameters;
  const CUDA_HOST_NODE_PARAMS wrapper = given ? wrapped(*given) : (CUDA_HOST_NODE_PARAMS){0};
  return call_with(call, &update->parameters, given ? &wrapper : NULL);
}

/* ---- Instances ---- */

static gl_launch launch_in(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS its = {0};
  if (GL_CU(GraphKernelNodeGetParams)(node, &its))
    return (gl_launch){0};
  const char *symbol = gl_function_name(its.func);
  gl_launch launch = {symbol ? gl_kernel_called(symbol) : gl_handle_facts(its.func).kernel,
                      .grid = {its.gridDimX, its.gridDimY, its.gridDimZ},
                      .block = {its.blockDimX, its.blockDimY, its.blockDimZ}};
  gl_keep_arguments(&launch, gl_locates ? gl_parameters_of(its.func) : NULL, its.kernelParams);
  GL_WITH_REGISTRY;
  const gl_launch *made = gl_map_find(&registry->nodes, GL_KEY(node));
  launch.caller = made && made->kernel == launch.kernel ? made->caller : NULL;
  return launch;
}

/* It wraps the host nodes too. Returns whether it holds another graph, whose nodes may get their
 * ids at other times. */
static bool survey(gl_graph *found, host_nodes *hosts, CUgraph graph) {
  CUgraphNode *nodes = nodes_of(graph);
  bool is_nested = false, hides = !nodes;
  for (const CUgraphNode *node = nodes; node && *node; node++) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    GL_CU(GraphNodeGetType)(*node, &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      const gl_launch launch = launch_in(*node);
      found->logs |= gl_any_kernel_may_log || (launch.kernel && launch.kernel->logs);
      hides |= !launch.kernel || (strcmp(launch.kernel->symbol, "gpulog_note") != 0 &&
                                  !gl_push(&found->nodes, launch));
    }
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && !GL_CU(GraphChildGraphNodeGetGraph)(*node, &child))
      survey(found, hosts, child);
    if (type == CU_GRAPH_NODE_TYPE_HOST)
      wrap(hosts, (host_node){.handle = *node});
    /* A child can be replaced, and a conditional node's kernels are out of sight. */
    is_nested |= type == CU_GRAPH_NODE_TYPE_GRAPH || type > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP;
  }
  free(nodes);
  found->is_whole = !hides && !is_nested;
  found->logs |= !found->is_whole;
  return is_nested;
}

/* It takes over the nodes. With NULL, or if memory runs out, the instance is no longer known. */
static void remember(CUgraphExec handle, gl_graph *facts) {
  GL_WITH_REGISTRY;
  gl_graph **kept = gl_map_find(&registry->instances, GL_KEY(handle));
  if (kept) {
    gl_graph_release(*kept);
    gl_map_remove(&registry->instances, kept);
  }
  kept = facts ? gl_map_put(&registry->instances, GL_KEY(handle), sizeof(gl_graph *)) : NULL;
  if (kept && (*kept = malloc(sizeof *facts)))
    **kept = *facts;
  else if (facts)
    gl_vector_free(&facts->nodes);
}

/* The registry must be locked. NULL if it is not known. */
static gl_graph *graph_of(const gl_registry *registry, CUgraphExec instance) {
  gl_graph **kept = gl_map_find(&registry->instances, GL_KEY(instance));
  return kept ? *kept : NULL;
}

int gl_on_instantiate(const gl_call *call, struct gl_instantiate *instantiate) {
  static atomic_uint serial;
  gl_graph made = {.references = 1};
  host_nodes hosts = {0};
  gl_note_call note = {0};
  if (!survey(&made, &hosts, instantiate->graph) && made.logs && gl_bind_pending() &&
      gl_hooked_numbers_launches())
    made.serial = ++serial;
  const bool encloses = made.serial && gl_note_for_launch(NULL, made.serial, &note) && note.aside;
  const gl_note_call enclosure[] = {gl_enclosure_of(note, false), gl_enclosure_of(note, true)};
  if (encloses)
    gl_note_launch_on(&enclosure[0], note.aside);
  const int error = call_and_unwrap(call, &hosts);
  if (encloses)
    gl_note_launch_on(&enclosure[1], note.aside);
  if (!error)
    remember(*instantiate->instance, &made);
  else
    gl_vector_free(&made.nodes);
  return error;
}

/* A node that changes may get a new id, so the serial number goes. */
int gl_on_update_graph(const gl_call *call, struct gl_update_graph *update) {
  gl_graph made = {.references = 1};
  host_nodes hosts = {0};
  survey(&made, &hosts, update->graph);
  const int error = call_and_unwrap(call, &hosts);
  if (!error)
    remember(update->instance, &made);
  else
    gl_vector_free(&made.nodes);
  return error;
}

int gl_on_update_child(const gl_call *call, CUgraph *child) {
  gl_graph unused = {0};
  host_nodes hosts = {0};
  survey(&unused, &hosts, *child);
  gl_vector_free(&unused.nodes);
  return call_and_unwrap(call, &hosts);
}

/* Before the call, after which another thread may be given the same handle. */
int gl_on_destroy_instance(const gl_call *call, CUgraphExec *instance) {
  remember(*instance, NULL);
  return gl_call_driver(call);
}

gl_graph *gl_graph_starts(CUgraphExec instance, CUstream stream, bool has_session) {
  gl_graph *graph = gl_graph_hold(graph_of(gl_registry_lock(), instance));
  const bool logs = !graph || graph->logs;
  const uint32_t serial = graph ? graph->serial : 0;
  gl_registry_unlock();
  gl_note_call note;
  if (logs && has_session && gl_hooked_numbers_launches() &&
      gl_note_for_launch(stream, serial, &note))
    gl_note_launch_on(&note, stream);
  return graph;
}

/* ---- The calls that give a node its kernel ---- */

/* CUgraphNodeParams, which CUDA 12.0 lacks. */
typedef struct any_node {
  CUgraphNodeType type;
  int reserved[3];
  union {
    CUDA_KERNEL_NODE_PARAMS kernel;
    CUDA_HOST_NODE_PARAMS host;
    CUgraph child;
    long long padding[30];
  };
} any_node;

/* Here too the serial number goes, if the new kernel may log. `after` is NULL if it is not known.
 */
static void change_instance(CUgraphExec instance, const gl_kernel *after) {
  GL_WITH_REGISTRY;
  gl_graph *graph = graph_of(registry, instance);
  if (graph)
    graph->is_whole = false;
  if (graph && (!after || after->logs || gl_any_kernel_may_log)) {
    graph->logs = true;
    graph->serial = 0;
  }
}

static int serve_context(CUDA_KERNEL_NODE_PARAMS *node, gl_handle facts) {
  gl_kernel_handle kernel = node->func ? (gl_kernel_handle)node->func : node->kern;
  const bool has_own = facts.library && !node->func && node->ctx;
  const gl_visit visit = has_own ? gl_enter(node->ctx) : (gl_visit){0};
  const int error = gl_kernel_for_context(&kernel, facts, NULL);
  if (has_own)
    gl_leave(visit);
  if (node->func)
    node->func = kernel;
  else
    node->kern = kernel;
  return error;
}

/* The driver gets a copy of the parameters, with the kernel that serves the node's context. It
 * writes to those of some other types of node, which are not copied. */
static int set_node(const gl_call *call, gl_node *parameters, CUgraphExec instance) {
  const gl_node given = *parameters;
  const bool is_any = !strstr(call->symbol, "KernelNode");
  if (!given || (is_any && ((const any_node *)given)->type != CU_GRAPH_NODE_TYPE_KERNEL))
    return gl_call_driver(call);
  any_node copy = {0};
  /* CUDA 11's parameters end before the CUkernel. */
  const size_t size =
      strstr(call->symbol, "_v2") ? sizeof copy.kernel : offsetof(CUDA_KERNEL_NODE_PARAMS, kern);
  const gl_node own =
      is_any ? memcpy(&copy, given, sizeof copy) : memcpy(&copy.kernel, given, size);
  const gl_handle facts =
      gl_handle_facts(copy.kernel.func ? (void *)copy.kernel.func : copy.kernel.kern);
  int error = serve_context(&copy.kernel, facts);
  if (instance)
    change_instance(instance, facts.kernel);
  error = error ? error : call_with(call, parameters, own);
  if (!error && strstr(call->symbol, "Add") && (facts.may_assert || gl_locates))
    keep_caller(*call->add_node.node,
                &(gl_launch){facts.kernel, .caller = gl_caller_now(call->return_address)});
  return error;
}

int gl_on_node(const gl_call *call, gl_node *parameters) {
  return set_node(call, parameters, NULL);
}

int gl_on_update_node(const gl_call *call, struct gl_update_node *update) {
  const any_node *given = update->parameters;
  const bool is_any = given && !strstr(call->symbol, "KernelNode");
  if (is_any && given->type == CU_GRAPH_NODE_TYPE_GRAPH)
    return gl_on_update_child(call, &(CUgraph){given->child});
  if (!is_any || given->type != CU_GRAPH_NODE_TYPE_HOST)
    return set_node(call, &update->parameters, update->instance);
  any_node copy = *given;
  copy.host = wrapped(copy.host);
  return call_with(call, &update->parameters, &copy);
}
