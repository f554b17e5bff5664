// Correct kernels that a writer could harm. Each case prints the same with and without gpulog-run.
#include <cstdio>
#include <cstdlib>
#include <string>

#define MUST(...)                                                                                  \
  ((__VA_ARGS__) ? (fprintf(stderr, "failed: %s\n", #__VA_ARGS__), exit(1)) : void())

static __global__ void rejoin(unsigned *result) {
  if (threadIdx.x == 0)
    printf("device one lane\n");
  for (long long start = clock64(); clock64() - start < 100000;)
    continue;
  atomicOr(result, ~__activemask());
}

// It prints with `Size` bytes of stack in use, which must stay as they are.
template <int Size> static __global__ void fixed(unsigned *result, int factor) {
  volatile char kept[Size];
  for (int i = 0; i < Size; i++)
    kept[i] = char(i * factor);
  printf("device %d %s %d\n", Size, "bytes", kept[factor]);
  for (int i = 0; i < Size; i++)
    *result += kept[i];
}

// The same, but its image cannot tell how many.
static __global__ void growing(unsigned *result, int size) {
  auto *kept = static_cast<volatile char *>(alloca(size));
  for (int i = 0; i < size; i++)
    kept[i] = char(i);
  printf("device %d %s\n", size, "bytes");
  for (int i = 0; i < size; i++)
    *result += kept[i];
}

// This changes where the built-in printf of the whole module has its stack.
#if CUDART_VERSION >= 12030
__global__ void never_launched(cudaGraphConditionalHandle handle) {
  cudaGraphSetConditional(handle, 1);
}
#endif

// Ends when the host sets the flag, or else after about two seconds.
static __global__ void gate(volatile unsigned *flag) {
  for (long long start = clock64(); !*flag && clock64() - start < 4000000000;)
    continue;
  *flag = *flag ? 2 : 3;
}

static __global__ void silent(int number) {
  if (number)
    printf("device %d\n", number);
}

// Nothing between the gate's launch and its opening may wait for the GPU.
template <class Launch>
static void behind_a_gate(volatile unsigned *flag, int count, Launch launch) {
  MUST(cudaDeviceSynchronize());
  *flag = 0;
  gate<<<1, 1>>>(flag);
  for (int i = 0; i < count; i++)
    launch();
  printf("host gate %u\n", *flag);
  *flag = 1;
}

static void fill_the_queue(unsigned *flag) {
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  silent<<<1, 1>>>(0);
  behind_a_gate(flag, 1000, [] { silent<<<1, 1>>>(0); });
  MUST(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  silent<<<1, 1, 0, cudaStreamPerThread>>>(0);
  MUST(cudaStreamEndCapture(cudaStreamPerThread, &graph) || cudaGraphInstantiate(&replay, graph));
  behind_a_gate(flag, 1000, [&] { MUST(cudaGraphLaunch(replay, nullptr)); });
  silent<<<1, 1>>>(1);
}

static void show(const unsigned *result) {
  MUST(cudaDeviceSynchronize());
  printf("host %x\n", *result);
}

static void limit_stack(size_t limit) {
  MUST(cudaDeviceSetLimit(cudaLimitStackSize, limit) ||
       cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  printf("host limit %zu\n", limit);
}

int main(int, char **arguments) {
  const std::string what = arguments[1];
  unsigned *result = nullptr;
  MUST(cudaMallocHost(&result, sizeof *result));
  *result = 0;
  if (what == "rejoin")
    rejoin<<<1, 32>>>(result);
  if (what == "stack" || what == "no_stack") {
    if (what == "no_stack")
      limit_stack(0);
    else
      growing<<<1, 1>>>(result, 960);
    fixed<16><<<1, 1>>>(result, 3);
    show(result);
    limit_stack(0);
    fixed<960><<<1, 1>>>(result, 3);
    fixed<3000><<<1, 1>>>(result, 3);
    show(result);
    limit_stack(4096);
    growing<<<1, 1>>>(result, 4032);
  }
  if (what == "queue")
    fill_the_queue(result);
  if (what == "fallback")
    fixed<600><<<1, 1>>>(result, 3);
  show(result);
}
