// The stand-in driver's graphs, which have only kernels of libraries.
#include "run/libcuda.h"

#include <algorithm>
#include <array>
#include <list>
#include <unistd.h>
#include <vector>

using namespace simulated;

struct CUgraphNode_st {
  CUgraph graph;
  CUDA_KERNEL_NODE_PARAMS parameters;
  std::array<uint64_t, 6> arguments; // of a note
  std::vector<CUgraphNode> earlier;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};

// In an order that keeps to the edges.
struct CUgraphExec_st {
  std::vector<CUgraphNode_st> nodes;
};

static CUresult give_list(const std::vector<CUgraphNode> &all, CUgraphNode *list, size_t *count) {
  CHECK(!list || *count == all.size());
  if (list)
    std::copy(all.begin(), all.end(), list);
  return give(count, all.size());
}

template <class Test> static std::vector<CUgraphNode> nodes_of(CUgraph graph, Test passes) {
  std::vector<CUgraphNode> found;
  for (CUgraphNode_st &node : graph->nodes)
    if (passes(node))
      found.push_back(&node);
  return found;
}

static bool has(const std::vector<CUgraphNode> &list, const CUgraphNode_st *node) {
  return std::count(list.begin(), list.end(), node);
}

static void drop(std::vector<CUgraphNode> &list, CUgraphNode node) {
  list.erase(std::remove(list.begin(), list.end(), node), list.end());
}

static CUresult GetNodes(CUgraph graph, CUgraphNode *list, size_t *count) {
  return give_list(nodes_of(graph, [](auto &) { return true; }), list, count);
}

static CUresult NodeGetDependencies(CUgraphNode node, CUgraphNode *list, size_t *count) {
  return give_list(node->earlier, list, count);
}

static CUresult NodeGetDependentNodes(CUgraphNode node, CUgraphNode *list, size_t *count) {
  return give_list(nodes_of(node->graph, [=](auto &other) { return has(other.earlier, node); }),
                   list, count);
}

static CUresult NodeGetType(CUgraphNode, CUgraphNodeType *type) {
  return give(type, CU_GRAPH_NODE_TYPE_KERNEL);
}

// A kernel stands for its function.
static CUresult KernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters) {
  *parameters = node->parameters;
  return give(&parameters->func, parameters->kern);
}

static CUresult AddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *earlier,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *parameters) {
  graph->nodes.push_back({graph, *parameters, {}, {earlier, earlier + count}});
  for (size_t i = 0; parameters->kernelParams && i < 6; i++)
    graph->nodes.back().arguments[i] = *static_cast<uint64_t *>(parameters->kernelParams[i]);
  return give(node, &graph->nodes.back());
}

static CUresult AddDependencies(CUgraph, const CUgraphNode *from, const CUgraphNode *to, size_t) {
  CHECK(!has((*to)->earlier, *from));
  (*to)->earlier.push_back(*from);
  return CUDA_SUCCESS;
}

static CUresult RemoveDependencies(CUgraph, const CUgraphNode *from, const CUgraphNode *to,
                                   size_t) {
  drop((*to)->earlier, *from);
  return CUDA_SUCCESS;
}

static CUresult DestroyNode(CUgraphNode node) {
  for (CUgraphNode_st &other : node->graph->nodes)
    drop(other.earlier, node);
  node->graph->nodes.remove_if([=](auto &other) { return &other == node; });
  return CUDA_SUCCESS;
}

void *graph_function(const std::string &name) {
#define ENTRY(function)                                                                            \
  { "cuGraph" #function, reinterpret_cast<void *>(function) }
  const std::map<std::string, void *> all = {
      ENTRY(GetNodes),        ENTRY(NodeGetDependencies), ENTRY(NodeGetDependentNodes),
      ENTRY(NodeGetType),     ENTRY(KernelNodeGetParams), ENTRY(AddKernelNode),
      ENTRY(AddDependencies), ENTRY(RemoveDependencies),  ENTRY(DestroyNode)};
  return all.count(name) ? all.at(name) : nullptr;
}

std::string describe(CUgraph graph) {
  std::string text;
  for (const CUgraphNode_st &node : graph->nodes) {
    text += std::to_string(node.parameters.blockDimX) + " after";
    for (CUgraphNode before : node.earlier)
      text += " " + std::to_string(before->parameters.blockDimX);
    text += ";";
  }
  return text;
}

// The parameters have the names that CUDA's header gives them.

CUresult cuGraphCreate(CUgraph *phGraph, unsigned) {
  return give(phGraph, keep(CUgraph_st{}));
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  return AddKernelNode(phGraphNode, hGraph, dependencies, numDependencies, nodeParams);
}

// No handle is given twice, as if the allocator never chose the same address.
CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long) {
  static std::array<CUgraphExec_st, 30000> instances;
  static size_t count;
  CUgraphExec made = &instances.at(count++);
  std::vector<CUgraphNode> done;
  const auto is_next = [&](const CUgraphNode_st &node) {
    return !has(done, &node) && std::all_of(node.earlier.begin(), node.earlier.end(),
                                            [&](CUgraphNode before) { return has(done, before); });
  };
  while (done.size() < hGraph->nodes.size()) {
    done.push_back(nodes_of(hGraph, is_next).at(0));
    made->nodes.push_back(*done.back());
  }
  return give(phGraphExec, made);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  *hGraphExec = {};
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream) {
  for (CUgraphNode_st &node : hGraphExec->nodes) {
    void *arguments[6];
    for (size_t i = 0; i < 6; i++)
      arguments[i] = &node.arguments[i];
    if (run_if_note(CUfunction(node.parameters.kern), arguments))
      continue;
    run_image(CUlibrary(node.parameters.kern)->image, node.parameters.blockDimX);
    usleep(30000); // long enough for its lines to be shown before the next node runs
  }
  return CUDA_SUCCESS;
}
