// The stand-in driver's graphs, which have only kernels of libraries, in a row.
#include "run/libcuda.h"

#include <array>
#include <list>
#include <vector>

using namespace simulated;

struct CUgraphNode_st {
  CUDA_KERNEL_NODE_PARAMS parameters;
  uint64_t grid_id;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  std::vector<CUgraphNode_st> nodes;
};

static CUresult GetNodes(CUgraph graph, CUgraphNode *list, size_t *count) {
  CHECK(!list || *count == graph->nodes.size());
  for (CUgraphNode_st &node : graph->nodes)
    if (list)
      *list++ = &node;
  return give(count, graph->nodes.size());
}

static CUresult NodeGetType(CUgraphNode, CUgraphNodeType *type) {
  return give(type, CU_GRAPH_NODE_TYPE_KERNEL);
}

// A kernel stands for its function.
static CUresult KernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters) {
  *parameters = node->parameters;
  return give(&parameters->func, parameters->kern);
}

static CUresult ChildGraphNodeGetGraph(CUgraphNode, CUgraph *) {
  abort();
}

void *graph_function(const std::string &name) {
#define ENTRY(function)                                                                            \
  { "cuGraph" #function, reinterpret_cast<void *>(function) }
  const std::map<std::string, void *> all = {
      ENTRY(GetNodes),
      ENTRY(NodeGetType),
      ENTRY(KernelNodeGetParams),
      ENTRY(ChildGraphNodeGetGraph),
      {"cuGraphLaunchUnseen", reinterpret_cast<void *>(cuGraphLaunch)}};
  return all.count(name) ? all.at(name) : nullptr;
}

// The parameters have the names that CUDA's header gives them.

CUresult cuGraphCreate(CUgraph *phGraph, unsigned) {
  return give(phGraph, keep(CUgraph_st{}));
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *, size_t,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  hGraph->nodes.push_back({*nodeParams, 0});
  return give(phGraphNode, &hGraph->nodes.back());
}

// No handle is given twice, as if the allocator never chose the same address.
CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long) {
  static std::array<CUgraphExec_st, 30000> instances;
  static size_t count;
  CUgraphExec made = &instances.at(count++);
  for (const CUgraphNode_st &node : hGraph->nodes)
    made->nodes.push_back({node.parameters, next_grid_id()});
  return give(phGraphExec, made);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  *hGraphExec = {};
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream) {
  for (const CUgraphNode_st &node : hGraphExec->nodes)
    run_image(CUlibrary(node.parameters.kern)->image, node.parameters.blockDimX, node.grid_id);
  return CUDA_SUCCESS;
}
