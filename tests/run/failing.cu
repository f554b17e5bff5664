// A program with no gpulog in it, which goes wrong in the way that its argument names. failures.sh
// finds the lines by their comments.
#include <cassert>
#include <cstdio>
#include <cstring>

__global__ void idle() {}

__global__ void lookup(int rows) {
  const int row = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (row >= rows)
    printf("row %d of %d\n", row, rows);
  assert(row < rows); // the assert
}

// The fault comes while the failed thread waits for others.
__global__ void assert_then_fault(volatile int *nowhere) {
  assert(blockIdx.x);
  for (const long long start = clock64(); clock64() - start < 500000;)
    continue;
  *nowhere = 1;
}

__device__ void tell(int step) {
  printf("step %d\n", step); // in a function
}

__global__ void twice(int step) {
  printf("step %d\n", step); // in the kernel
  tell(step + 1);
}

__global__ void wait_for_peer() {
  const long long start = clock64();
  // clang-format off
  while (threadIdx.x < 32 && clock64() - start < 20000000000) {} // the spin
  // clang-format on
  __syncthreads();
  if (clock64() == start)
    printf("no time has passed\n");
}

static void hang_in_a_graph() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 2; i++)
    idle<<<1, 1, 0, stream>>>();
  wait_for_peer<<<2, 128, 0, stream>>>(); // the capture
  idle<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&instance, graph);
  cudaGraphLaunch(instance, stream);
}

int main(int, char **arguments) {
  auto wants = [&](const char *name) { return strcmp(arguments[1], name) == 0; };
  if (wants("assert"))
    lookup<<<64, 256>>>(1000); // the launch
  if (wants("both"))
    assert_then_fault<<<2, 1>>>(nullptr);
  for (int i = 0; wants("block") && i < 100; i++)
    idle<<<1, 2048>>>(); // too large
  if (wants("shared"))
    idle<<<1, 1, 100000>>>();
  if (wants("lines"))
    twice<<<1, 1>>>(1);
  if (wants("stuck"))
    hang_in_a_graph();
  if (wants("polled"))
    wait_for_peer<<<2, 128>>>();
  while (wants("polled") && cudaStreamQuery(nullptr) == cudaErrorNotReady)
    continue;
  fprintf(stderr, "error %d\n", cudaDeviceSynchronize());
}
