// Kernels that say their own names, with printf and with gpulog(), however they are launched.
#include <gpulog/gpulog.cuh>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#define MUST(...)                                                                                  \
  ((__VA_ARGS__) ? (fprintf(stderr, "failed: %s\n", #__VA_ARGS__), exit(1)) : void())
#define SAY(kind, name)                                                                            \
  printf(kind " %s\n", name);                                                                      \
  gpulog(kind " %s", name)

static __device__ __noinline__ void shared(const char *name) {
  SAY("shared", name);
}

template <int> static __device__ __noinline__ void own(const char *name) {
  SAY("own", name);
}

#define KERNEL(name)                                                                               \
  extern "C" __global__ void name() {                                                              \
    SAY("kernel", #name);                                                                          \
    own<__LINE__>(#name);                                                                          \
    shared(#name);                                                                                 \
  }
KERNEL(in_a_child)
KERNEL(beside_an_allocation)
KERNEL(early)
KERNEL(of_one_thread)
KERNEL(of_another)

struct speaker {
  virtual __device__ void say(const char *name) const {
    SAY("shared", name);
  }
};

static __device__ speaker *made;

// It calls two more of the driver's functions.
extern "C" __global__ void maker() {
  made = new speaker;
  assert(made);
  SAY("kernel", "maker");
}

extern "C" __global__ void user() {
  made->say("user");
}

static void launch_graphs(cudaStream_t stream) {
  cudaGraph_t child, graph;
  cudaGraphNode_t node;
  cudaGraphExec_t replay;
  void *memory = nullptr;
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  in_a_child<<<1, 1, 0, stream>>>();
  MUST(cudaStreamEndCapture(stream, &child));
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  MUST(cudaMallocAsync(&memory, 64, stream));
  beside_an_allocation<<<1, 1, 0, stream>>>();
  MUST(cudaFreeAsync(memory, stream) || cudaStreamEndCapture(stream, &graph));
  for (int with_child = 0; with_child < 2; with_child++) {
    MUST(with_child && cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
    MUST(cudaGraphInstantiate(&replay, graph));
    MUST(cudaGraphLaunch(replay, stream) || cudaGraphLaunch(replay, stream));
    MUST(cudaStreamSynchronize(stream) || cudaGraphExecDestroy(replay));
  }
}

#if CUDART_VERSION >= 13000
extern "C" __global__ void in_a_loop(cudaGraphConditionalHandle again) {
  static int turns;
  SAY("kernel", "in_a_loop");
  cudaGraphSetConditional(again, ++turns % 3);
}

static void launch_a_loop(cudaStream_t stream) {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t replay;
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  MUST(cudaGraphCreate(&graph, 0));
  MUST(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                        cudaGraphCondAssignDefault));
  MUST(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
  void *arguments[] = {&loop.conditional.handle};
  const cudaKernelNodeParams body = {reinterpret_cast<void *>(in_a_loop), 1, 1, 0, arguments, {}};
  MUST(cudaGraphAddKernelNode(&node, loop.conditional.phGraph_out[0], nullptr, 0, &body));
  MUST(cudaGraphInstantiate(&replay, graph));
  MUST(cudaGraphLaunch(replay, stream) || cudaGraphLaunch(replay, stream));
}
#else
static void launch_a_loop(cudaStream_t) {}
#endif

int main() {
  cudaStream_t stream;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  maker<<<1, 1, 0, stream>>>();
  user<<<1, 1, 0, stream>>>();
  cudaLaunchAttribute overlaps = {cudaLaunchAttributeProgrammaticStreamSerialization};
  overlaps.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config = {1, 1, 0, stream, &overlaps, 1};
  MUST(cudaLaunchKernelEx(&config, early));
  launch_graphs(stream);
  launch_a_loop(stream);
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; i++)
    threads.emplace_back([=] {
      for (int launch = 0; launch < 50; launch++)
        (i % 2 ? of_one_thread : of_another)<<<1, 1, 0, cudaStreamPerThread>>>();
    });
  for (std::thread &thread : threads)
    thread.join();
  return cudaDeviceSynchronize();
}
