// An ordinary CUDA program that knows nothing of gpulog. Its first argument names what it does.
#include <cassert>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

#define MUST(...)                                                                                  \
  ((__VA_ARGS__) ? (fprintf(stderr, "failed: %s\n", #__VA_ARGS__), exit(1)) : void())

// The text must be out by the time a wait returns, so this goes round the C library's buffer.
static void say(const std::string &text) {
  MUST(fflush(stdout) || write(STDOUT_FILENO, text.data(), text.size()) < 0);
}

__device__ int launches;
__constant__ float scale;

static __global__ void usual(int step) {
  extern __shared__ char shared[];
  const int t = threadIdx.x;
  shared[60000 + t] = char('a' + t);
  const int count = printf("device step=%d t=%-3u x=%8.3f %llx %c %5s %e%%\n", step, t,
                           scale * t / 3, 1ULL << (30 + t), shared[60000 + t], "word", 1e-7 * t);
  if (t == 0)
    printf("device count %d, launch %d\n", count, ++launches);
}

// The same bytes with and without gpulog-run. With no first call, CUDA loads the kernel before it
// has a context.
static void same(bool has_context) {
  MUST(has_context && cudaFree(nullptr));
  cudaKernel_t unused;
  MUST(cudaGetKernel(&unused, usual));
  MUST(cudaFuncSetAttribute(usual, cudaFuncAttributeMaxDynamicSharedMemorySize, 61000));
  const float two = 2;
  MUST(cudaMemcpyToSymbol(scale, &two, sizeof two));
  usual<<<1, 3, 61000>>>(0);
  MUST(cudaDeviceSynchronize());
  say("host, after the device\n");

  cudaStream_t stream;
  cudaEvent_t event;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) || cudaEventCreate(&event));
  usual<<<1, 2, 61000, stream>>>(1);
  MUST(cudaEventRecord(event, stream) || cudaEventSynchronize(event));
  say("host, after an event\n");

  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaGraphNode_t first, second;
  size_t one = 1;
  int step = 3;
  void *arguments[] = {&step};
  const cudaKernelNodeParams node = {reinterpret_cast<void *>(usual), 1, 1, 61000, arguments, {}};
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  usual<<<1, 2, 61000, stream>>>(2);
  MUST(cudaStreamEndCapture(stream, &graph) || cudaGraphGetNodes(graph, &first, &one));
  MUST(cudaGraphAddKernelNode(&second, graph, &first, 1, &node));
  MUST(cudaGraphInstantiate(&replay, graph));
  for (int i = 0; i < 2; i++) {
    MUST(cudaGraphLaunch(replay, stream) || cudaStreamSynchronize(stream));
    say("host, after a replay\n");
  }

  usual<<<1, 1, 61000>>>(4);
  MUST(cudaMemcpyFromSymbol(&step, launches, sizeof step));
  say("host, after a copy: " + std::to_string(step) + " launches\n");
}

static __global__ void hello(int number) {
  printf("device hello %d\n", number);
}

static void first_in_a_capture() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  MUST(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  hello<<<1, 1, 0, stream>>>(1);
  MUST(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&replay, graph));
  MUST(cudaGraphLaunch(replay, stream) || cudaStreamSynchronize(stream));
}

static void host_node() {
  static char text[] = "host node\n";
  const cudaHostFn_t work = [](void *given) { say(static_cast<char *>(given)); };
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  MUST(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  hello<<<1, 1, 0, stream>>>(1);
  MUST(cudaLaunchHostFunc(stream, work, text) || cudaStreamEndCapture(stream, &graph));
  MUST(cudaGraphInstantiate(&replay, graph) || cudaGraphLaunch(replay, stream));
  cudaGraphExecUpdateResultInfo result;
  MUST(cudaGraphExecUpdate(replay, graph, &result) || cudaGraphLaunch(replay, stream));
  cudaGraph_t parent;
  cudaGraphNode_t child;
  MUST(cudaGraphCreate(&parent, 0) ||
       cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, graph));
  MUST(cudaGraphInstantiate(&replay, parent) ||
       cudaGraphExecChildGraphNodeSetParams(replay, child, graph) ||
       cudaGraphLaunch(replay, stream));
}

static void query() {
  cudaEvent_t event;
  hello<<<1, 1>>>(1);
  MUST(cudaEventCreate(&event) || cudaEventRecord(event) || usleep(300000) ||
       cudaEventQuery(event));
  say("host, after a query\n");
}

static void reset() {
  for (int i = 0; i < 3; i++) {
    hello<<<1, 1>>>(i);
    MUST(cudaGetLastError() || cudaDeviceReset());
    say("host, after a reset\n");
  }
}

// Each must come out as the host's C library has it.
#define TEN(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7, x + 8, x + 9
#ifdef __CUDA_ARCH__
#define LONG_DOUBLE double
#else
#define LONG_DOUBLE static_cast<long double>
#endif
#define TEN_INTEGERS "%d %d %d %d %d %d %d %d %d %d "
static __host__ __device__ void print_hard_formats(char *changing) {
  char own[] = "own", format[] = "made %d\n";
  printf("[%*d] [%-*d] [%.*f] [%.*s] %d\n", 5, 1, 4, 2, 2, 3.14159, 2, "xyz", 7);
  printf("%zu %zd %jd %td %d\n", size_t(1) << 33, ssize_t(-5), intmax_t(1) << 40, ptrdiff_t(-9), 7);
  printf("%hhd %hd %hhu %F %a %#o %+i %d\n", 300, 70000, 300, 1.5, 1.5, 8, 3, 7);
  printf("%d %f %d %d %p %d %lld\n", 1, 2.5, 3, 4, reinterpret_cast<void *>(16), 5, -6LL);
  printf(TEN_INTEGERS TEN_INTEGERS TEN_INTEGERS TEN_INTEGERS "\n", TEN(0), TEN(10), TEN(20),
         TEN(30));
  for (int i = 0; i < 3; i++) {
    own[0] = format[0] = changing[0] = char('a' + i);
    changing[1] = '%', changing[2] = i == 1 ? 'x' : 'd', changing[3] = '\n', changing[4] = '\0';
    printf("%s %d %s|\n", own, i, "");
    printf(format, i);
    printf(changing, 10 + i);
  }
  printf("%Lf %lc %d, 100%\n", LONG_DOUBLE(1.5), 'w', 7);
  printf("in ");
  printf("%d pieces", 3);
  printf("\n");
}

static __global__ void hard_formats(char *changing) {
  print_hard_formats(changing);
}

// It has more stack than the driver gives unasked, and many values that live across the calls.
static __global__ void crowded(unsigned *sums, int prints) {
  volatile unsigned table[600];
  unsigned live[96];
  for (unsigned i = 0; i < 600; i++)
    table[i] = i * threadIdx.x;
  for (unsigned i = 0; i < 96; i++)
    live[i] = table[(i + threadIdx.x) % 600] * 7 + i;
  if (prints && threadIdx.x % 3)
    printf(threadIdx.x % 2 ? "device odd %s\n" : "device even %s\n", "one");
  unsigned sum = __shfl_xor_sync(~0U, live[0], 1);
  for (unsigned i = 0; i < 96; i++)
    sum = sum * 31 + live[i] + table[i * 6];
  sums[threadIdx.x] = prints ? sums[threadIdx.x] - sum : sum;
}

static void leave_kernel_as_it_is() {
  unsigned *sums, differences[96];
  MUST(cudaMalloc(&sums, sizeof differences));
  for (int prints = 0; prints < 2; prints++)
    crowded<<<1, 96>>>(sums, prints);
  MUST(cudaMemcpy(differences, sums, sizeof differences, cudaMemcpyDeviceToHost));
  for (unsigned difference : differences)
    MUST(difference);
}

static __global__ void flood(int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 0; step < steps; step++)
    printf("i=%d step: %d x = %f\n", i, step, i == 77 && step == 1 ? nan("") : i * 0.5);
}

// More formats than the ring has cells, and than the host keeps sites.
static __global__ void made_up_formats() {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  char format[] = "00000 %d %s\n";
  for (int rest = i, at = 4; rest; rest /= 10)
    format[at--] += rest % 10;
  printf(format, i, "whole");
  printf("late %d\n", i);
}

static __global__ void pieces() {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int part = 0; part < 3; part++)
    printf("%d ", i);
  printf("\n");
}

static __global__ void stop(int *nowhere, char how) {
  printf("device last words %d\n", int(threadIdx.x));
  __syncthreads();
  assert(how != 'a');
  if (how == 'f')
    *nowhere = 1;
  for (long long start = clock64(); how == 'h' && clock64() - start < 3'000'000'000;)
    continue;
}

static int end_by(char how) {
  stop<<<1, 64>>>(nullptr, how);
  if (how == 'k' && !usleep(300000))
    raise(SIGKILL);
  return how == 'e' ? 0 : cudaDeviceSynchronize() ? 3 : 0;
}

int main(int count, char **arguments) {
  const std::string what = count > 1 ? arguments[1] : "same";
  char on_host[8], *on_device;
  if (what == "same" || what == "same_late")
    same(what == "same_late");
  else if (what == "capture")
    first_in_a_capture();
  else if (what == "host_node")
    host_node();
  else if (what == "query")
    query();
  else if (what == "reset")
    reset();
  else if (what == "formats_on_host")
    print_hard_formats(on_host);
  else if (what == "formats" && !cudaMalloc(&on_device, sizeof on_host))
    hard_formats<<<1, 1>>>(on_device);
  else if (what == "crowded")
    leave_kernel_as_it_is();
  else if (what == "flood")
    flood<<<1024, 256>>>(atoi(arguments[2]));
  else if (what == "made_up")
    made_up_formats<<<700, 128>>>();
  else if (what == "pieces")
    pieces<<<64, 256>>>();
  else
    return end_by(what[0]);
  MUST(cudaDeviceSynchronize());
  return 0; // A plugin has this function under another name.
}
