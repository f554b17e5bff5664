#include "run/hooks/graphs.h"

#include "cuda/driver.h"
#include "run/hooks/bindings.h"
#include "run/hooks/call.h"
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

static gl_kernel *kernel_in(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS parameters = {0};
  if (graphs.KernelNodeGetParams(node, &parameters))
    return NULL;
  const char *symbol = gl_function_name(parameters.func);
  return symbol ? gl_kernel_called(symbol) : gl_handle_facts(parameters.func).kernel;
}

/* Returns whether it may log. */
static bool add_to_graph(gl_kernel *kernel) {
  if (kernel && strcmp(kernel->symbol, "gpulog_note") != 0)
    kernel->in_graph = true;
  return !kernel || kernel->logs;
}

/* Returns whether it may log. `is_plain` becomes false if it holds another graph, whose nodes may
 * get their ids at other times. */
static bool survey(CUgraph graph, bool *is_plain) { /* NOLINT(misc-no-recursion): as CUDA does. */
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_graph_functions);
  size_t count = 0;
  CUgraphNode *nodes = graphs.found && graph && !graphs.GetNodes(graph, NULL, &count)
                           ? calloc(count + 1, sizeof(CUgraphNode))
                           : NULL;
  const bool is_known = nodes && (!count || !graphs.GetNodes(graph, nodes, &count));
  bool logs = !is_known;
  for (size_t i = 0; is_known && i < count; i++) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    graphs.NodeGetType(nodes[i], &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL)
      logs |= add_to_graph(kernel_in(nodes[i]));
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && !graphs.ChildGraphNodeGetGraph(nodes[i], &child))
      survey(child, is_plain);
    /* A child can be replaced unseen, and a conditional node's kernels are out of sight. */
    if (type == CU_GRAPH_NODE_TYPE_GRAPH || type > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) {
      logs = true;
      *is_plain = false;
    }
  }
  free(nodes);
  return logs;
}

static void remember(CUgraphExec handle, gl_instance facts) {
  gl_instance *kept = gl_map_put(&gl_registry_lock()->instances, GL_KEY(handle), sizeof *kept);
  if (kept)
    *kept = facts;
  gl_registry_unlock();
}

static gl_instance facts_of(CUgraphExec handle) {
  const gl_instance *kept = gl_map_find(&gl_registry_lock()->instances, GL_KEY(handle));
  const gl_instance facts = kept ? *kept : (gl_instance){.logs = true};
  gl_registry_unlock();
  return facts;
}

int gl_on_instantiate(const gl_call *call, const struct gl_instantiate *instantiate) {
  static atomic_uint serial;
  bool is_plain = true;
  gl_instance made = {survey(instantiate->graph, &is_plain), 0};
  gl_note_call note = {0};
  if (made.logs && is_plain && gl_bind_pending() && gl_hooked_numbers_launches())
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
  return error;
}

/* A node that changes may get a new id, so these two give up the serial number. */
int gl_on_update_graph(const gl_call *call, const struct gl_update_graph *update) {
  const int error = gl_call_driver(call);
  if (!error)
    remember(update->instance, (gl_instance){survey(update->graph, &(bool){true}), 0});
  return error;
}

void gl_node_changes(CUgraphExec instance, gl_kernel *after) {
  if (add_to_graph(after))
    remember(instance, (gl_instance){true, 0});
}

/* Before the call, after which another thread may be given the same handle. */
int gl_on_destroy_graph(const gl_call *call, const CUgraphExec *instance) {
  gl_registry *registry = gl_registry_lock();
  gl_instance *gone = gl_map_find(&registry->instances, GL_KEY(*instance));
  if (gone)
    gl_map_remove(&registry->instances, gone);
  gl_registry_unlock();
  return gl_call_driver(call);
}

void gl_graph_starts(CUgraphExec instance, CUstream stream) {
  const gl_instance facts = facts_of(instance);
  gl_note_call note;
  if (facts.logs && gl_hooked_numbers_launches() && gl_note_for_launch(stream, facts.serial, &note))
    gl_note_launch_on(&note, stream);
}
