// The stand-in driver's graphs, which have only host nodes and kernels of libraries, in a row.
#include "run/libcuda.h"

#include <array>
#include <list>
#include <thread>
#include <vector>

using namespace simulated;

struct CUgraphNode_st {
  CUDA_KERNEL_NODE_PARAMS parameters;
  uint64_t grid_id;
  CUDA_HOST_NODE_PARAMS host;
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

static CUresult NodeGetType(CUgraphNode node, CUgraphNodeType *type) {
  return give(type, node->host.fn ? CU_GRAPH_NODE_TYPE_HOST : CU_GRAPH_NODE_TYPE_KERNEL);
}

static CUresult HostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *parameters) {
  return give(&node->host, *parameters);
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
      ENTRY(HostNodeSetParams),
      {"cuGraphHostNodeGetParams", reinterpret_cast<void *>(cuGraphHostNodeGetParams)},
      {"cuGraphLaunchUnseen", reinterpret_cast<void *>(cuGraphLaunch)}};
  return all.count(name) ? all.at(name) : nullptr;
}

// The parameters have the names that CUDA's header gives them.

CUresult cuGraphCreate(CUgraph *phGraph, unsigned) {
  return give(phGraph, keep(CUgraph_st{}));
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *, size_t,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  hGraph->nodes.push_back({*nodeParams, 0, {}});
  return give(phGraphNode, &hGraph->nodes.back());
}

CUresult cuGraphAddHostNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *, size_t,
                            const CUDA_HOST_NODE_PARAMS *nodeParams) {
  hGraph->nodes.push_back({{}, 0, *nodeParams});
  return give(phGraphNode, &hGraph->nodes.back());
}

CUresult cuGraphHostNodeGetParams(CUgraphNode hNode, CUDA_HOST_NODE_PARAMS *nodeParams) {
  return give(nodeParams, hNode->host);
}

// These two change only the last node.
CUresult cuGraphExecHostNodeSetParams(CUgraphExec hGraphExec, CUgraphNode,
                                      const CUDA_HOST_NODE_PARAMS *nodeParams) {
  return give(&hGraphExec->nodes.back().host, *nodeParams);
}

CUresult cuGraphExecUpdate(CUgraphExec hGraphExec, CUgraph hGraph, CUgraphExecUpdateResultInfo *) {
  return give(&hGraphExec->nodes.back().host, hGraph->nodes.back().host);
}

// No handle is given twice, as if the allocator never chose the same address.
CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long) {
  static std::array<CUgraphExec_st, 30000> instances;
  static size_t count;
  CUgraphExec made = &instances.at(count++);
  for (const CUgraphNode_st &node : hGraph->nodes)
    made->nodes.push_back({node.parameters, node.host.fn ? 0 : next_grid_id(), node.host});
  return give(phGraphExec, made);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  *hGraphExec = {};
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream) {
  for (const CUgraphNode_st &node : hGraphExec->nodes)
    if (node.host.fn)
      std::thread(node.host.fn, node.host.userData).join();
    else
      run_image(CUlibrary(node.parameters.kern)->image, node.parameters.blockDimX, node.grid_id);
  return CUDA_SUCCESS;
}
