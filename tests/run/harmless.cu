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
  if (what == "fallback")
    fixed<600><<<1, 1>>>(result, 3);
  show(result);
}
