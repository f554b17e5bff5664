// Whole programs that launch kernels before gpulog_init, or with none.
#include "gpu/session.cuh"

#include <csignal>
#include <dlfcn.h>

static __global__ void say(int *nowhere, bool faults) {
  gpulog("last words");
  if (faults)
    *nowhere = 1;
}

static __global__ void fail(int wanted) {
  gpulog_assert(wanted == 1, "last words");
}

static int *nowhere;
static bool no = false;
static void *arguments[] = {&nowhere, &no};

static void die() {
  CHECK_CUDA(cudaDeviceSynchronize());
  _exit(0);
}

// As the driver would, or another file. The pointer leads to CUDA's own function.
template <class Kernel>
static void launch_unseen(Kernel kernel, void **given, cudaStream_t stream) {
  cudaError_t (*volatile call)(const void *, dim3, dim3, void **, size_t, cudaStream_t) =
      cudaLaunchKernel;
  CHECK_CUDA(call(reinterpret_cast<const void *>(kernel), 1, 1, given, 0, stream));
}

template <class Handle> static void launch_by_handle(cudaError_t (*find)(Handle *)) {
  Handle handle;
  CHECK_CUDA(find(&handle));
  launch_unseen(say, arguments, nullptr);
  die();
}

static void launch_with_config() {
  cudaLaunchConfig_t config{};
  config.gridDim = config.blockDim = 1;
  CHECK_CUDA(cudaLaunchKernelEx(&config, say, nowhere, false));
}

static void launch_graph(cudaGraph_t graph) {
  cudaGraphExec_t ready;
  CHECK_CUDA(cudaGraphInstantiate(&ready, graph, 0));
  CHECK_CUDA(cudaGraphLaunch(ready, nullptr));
}

static void launch_as_node() {
  cudaGraph_t graph;
  cudaGraphNode_t node;
  const cudaKernelNodeParams kernel{reinterpret_cast<void *>(say), 1, 1, 0, arguments, nullptr};
  CHECK_CUDA(cudaGraphCreate(&graph, 0));
  CHECK_CUDA(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  launch_graph(graph);
}

static void launch_in_capture(unsigned stream_flags) {
  cudaStream_t stream;
  cudaGraph_t graph;
  size_t nodes = 0;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, stream_flags));
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  say<<<1, 1, 0, stream>>>(nowhere, false);
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  CHECK(!cudaGraphGetNodes(graph, nullptr, &nodes) && nodes == 1);
  launch_graph(graph);
}

static __global__ void wait_for(volatile int *words) {
  words[1] = await_flag(words, 5);
}

static __global__ void release(volatile int *words) {
  gpulog("last words");
  words[0] = 1;
}

// Any wait in the first launch would be for a kernel that needs it. The plugin is not yet loaded
// onto the GPU, and must stay so.
static void release_a_running_kernel() {
  volatile int *words = mapped_words();
  cudaStream_t streams[2];
  cudaFuncAttributes loaded;
  CHECK(dlopen(PLUGIN, RTLD_NOW) && !cudaFuncGetAttributes(&loaded, release));
  for (cudaStream_t &stream : streams)
    CHECK_CUDA(cudaStreamCreate(&stream));
  void *given[] = {&words};
  launch_unseen(wait_for, given, streams[0]);
  CHECK_CUDA(gpulog_launch(release, 1, 1, 0, streams[1], words + 2));
  CHECK_CUDA(gpulog_launch(release, 1, 1, 0, streams[1], words));
  CHECK(!cudaDeviceSynchronize() && words[1]);
}

static void keep_a_pending_error() {
  CHECK(cudaSetDevice(-1));
  say<<<1, 1>>>(nowhere, false);
  CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
}

static void hang_and_be_killed() {
  volatile int *words = mapped_words();
  release<<<1, 1>>>(words + 2);
  wait_for<<<1, 1>>>(words);
  while (!words[2])
    usleep(1000);
  usleep(100000);
  raise(SIGKILL);
}

static void init_with(size_t ring) {
  log_steps<<<256, 256>>>(0, 4);
  step_checker checker;
  gpulog_add_sink(
      [](const gpulog_record *record, void *to) { (*static_cast<step_checker *>(to))(*record); },
      &checker);
  gpulog_options options = quiet_options(ring);
  options.block = "0-127";
  CHECK_OK(gpulog_init(&options));
  log_steps<<<256, 256>>>(4, 1);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(checker.count, 128 * 256 * 5);
  puts("last words");
}

static const struct {
  const char *name;
  void (*run)();
} programs[] = {
    {"fault", [] { say<<<1, 1>>>(nowhere, true), cudaDeviceSynchronize(); }},
    {"fault and drain", [] { say<<<1, 1>>>(nowhere, true), gpulog_drain(), _exit(0); }},
    {"assert", [] { fail<<<1, 1>>>(2), cudaDeviceSynchronize(); }},
    {"kill", hang_and_be_killed},
    {"cudaLaunchKernel", [] { cudaLaunchKernel(say, 1, 1, arguments), die(); }},
    {"cooperative", [] { cudaLaunchCooperativeKernel(say, 1, 1, arguments), die(); }},
    {"config", [] { launch_with_config(), die(); }},
    {"function",
     [] {
       launch_by_handle(+[](cudaFunction_t *to) {
         return cudaGetFuncBySymbol(to, reinterpret_cast<void *>(say));
       });
     }},
#if CUDART_VERSION >= 12010
    {"kernel", [] { launch_by_handle(+[](cudaKernel_t *to) { return cudaGetKernel(to, say); }); }},
#endif
    {"node", [] { launch_as_node(), die(); }},
    {"capture", [] { launch_in_capture(cudaStreamDefault), die(); }},
    {"non-blocking capture", [] { launch_in_capture(cudaStreamNonBlocking), die(); }},
    {"reset",
     [] { gpulog_init(nullptr), cudaDeviceReset(), say<<<1, 1>>>(nowhere, false), die(); }},
    {"running kernel", release_a_running_kernel},
    {"pending error", keep_a_pending_error},
    {"init", [] { init_with(0); }},
    {"init with a ring", [] { init_with(1 << 20); }}};

int main(int count, char **words) {
  if (count == 2)
    return programs[std::stoi(words[1])].run(), 0;
  require_gpu();
  bool all_right = true;
  for (size_t i = 0; i < std::size(programs); i++) {
    int status = 0;
    const std::string output = output_of_self(std::to_string(i), status);
    all_right &= (!status || programs[i].run == hang_and_be_killed) &&
                 output.find("last words\n") != std::string::npos &&
                 output.find("lost") == std::string::npos;
    fprintf(stderr, "%s: status %d, output:\n%s", programs[i].name, status, output.c_str());
  }
  CHECK(all_right);
}
