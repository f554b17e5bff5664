/* The calls that give a graph's node its kernel. The driver gets a copy of the node's parameters,
 * with the kernel that serves the node's context. */
#include "run/hooks/graphs.h"
#include "run/hooks/libraries.h"
#include "run/hooks/locate.h"
#include "run/origin/origin.h"

/* CUgraphNodeParams, which CUDA 12.0 lacks. */
typedef struct any_node {
  CUgraphNodeType type;
  int reserved[3];
  union {
    CUDA_KERNEL_NODE_PARAMS kernel;
    long long padding[30];
  };
} any_node;

/* CUDA 11's parameters end before the CUkernel. */
enum { OLD_SIZE = offsetof(CUDA_KERNEL_NODE_PARAMS, kern), SIZE = sizeof(CUDA_KERNEL_NODE_PARAMS) };

/* `update` is NULL unless the graph is instantiated. */
static int call_with(const gl_call *call, CUDA_KERNEL_NODE_PARAMS *copy,
                     const struct gl_update_node *update) {
  gl_kernel_handle kernel = copy->func ? (gl_kernel_handle)copy->func : copy->kern;
  const gl_handle facts = gl_handle_facts(kernel);
  if (update)
    gl_node_changes(update->instance, facts.kernel);
  int error = gl_kernel_for_context(&kernel, facts, NULL, copy->func ? NULL : copy->ctx);
  if (copy->func)
    copy->func = kernel;
  else
    copy->kern = kernel;
  error = error ? error : gl_call_driver(call);
  if (!error && strstr(call->symbol, "Add") && (facts.may_assert || gl_locates))
    gl_node_was_added(*call->add_node.node,
                      &(gl_launch){facts.kernel, .caller = gl_caller_now(call->return_address)});
  return error;
}

static int take_kernel_node(const gl_call *call, gl_node *parameters, size_t size,
                            const struct gl_update_node *update) {
  const gl_node given = *parameters;
  CUDA_KERNEL_NODE_PARAMS copy = {0};
  if (!given)
    return gl_call_driver(call);
  *parameters = memcpy(&copy, given, size);
  const int error = call_with(call, &copy, update);
  *parameters = given;
  return error;
}

/* The driver writes to the parameters of some other types, so those are not copied. */
static int take_any_node(const gl_call *call, gl_node *parameters,
                         const struct gl_update_node *update) {
  const any_node *given = *parameters;
  if (!given || given->type != CU_GRAPH_NODE_TYPE_KERNEL)
    return gl_call_driver(call);
  any_node copy;
  *parameters = memcpy(&copy, given, sizeof copy);
  const int error = call_with(call, &copy.kernel, update);
  *parameters = given;
  return error;
}

int gl_on_old_kernel_node(const gl_call *call, gl_node *parameters) {
  return take_kernel_node(call, parameters, OLD_SIZE, NULL);
}

int gl_on_kernel_node(const gl_call *call, gl_node *parameters) {
  return take_kernel_node(call, parameters, SIZE, NULL);
}

int gl_on_any_node(const gl_call *call, gl_node *parameters) {
  return take_any_node(call, parameters, NULL);
}

int gl_on_update_old_kernel_node(const gl_call *call, struct gl_update_node *update) {
  return take_kernel_node(call, &update->parameters, OLD_SIZE, update);
}

int gl_on_update_kernel_node(const gl_call *call, struct gl_update_node *update) {
  return take_kernel_node(call, &update->parameters, SIZE, update);
}

int gl_on_update_any_node(const gl_call *call, struct gl_update_node *update) {
  return take_any_node(call, &update->parameters, update);
}
