// Code that knows nothing of gpulog but for main, for -include gpulog/redirect_printf.cuh.
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/std/array>
#include <iostream>
#include <stdio.h>
#include <string>

#include <gpulog/gpulog.h>

void report(const char *format, ...) __attribute__((format(printf, 1, 2)));

namespace library {
using std::printf;

template <class... Values>
__host__ __device__ auto show(const char *format, Values... values)
    -> decltype(printf(format, values...)) {
  return printf(format, values...);
}

__host__ __device__ constexpr int checked(int value) {
  if (value < 0)
    printf("negative\n");
  return value;
}
} // namespace library

// As Kokkos has.
namespace portable {
template <class... Values> __host__ __device__ void printf(const char *format, Values... values) {
  ::printf(format, values...);
}
} // namespace portable

__global__ void kernel(int *counter) {
  static_assert(library::checked(1) == 1);
  printf("plain %d\n", ++*counter);
  ::printf("global\n");
  if (std::printf("standard %s\n", "text") == 1)
    library::show("forwarded %f\n", 1.5);
  library::printf("named %d\n", int(sizeof(printf("never\n"))));
  portable::printf("portable %d\n", 5);
}

int main() {
  int *counter = nullptr, count = 0;
  gpulog_init(NULL);
  cudaMalloc(&counter, sizeof count);
  cudaMemset(counter, 0, sizeof count);
  kernel<<<1, 1>>>(counter);
  cudaMemcpy(&count, counter, sizeof count, cudaMemcpyDeviceToHost);
  printf("host %Lg %ls %d\n", 1.5L, L"wide", count);
  library::show("both %d\n", 2);
  return gpulog_shutdown();
}
