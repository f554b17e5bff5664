// Code that knows nothing of gpulog, for -include gpulog/redirect_printf.cuh.
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/std/array>
#include <iostream>
#include <stdio.h>
#include <string>

void report(const char *format, ...) __attribute__((format(printf, 1, 2)));

namespace library {
using std::printf;

template <class... Values> __host__ __device__ int show(const char *format, Values... values) {
  return printf(format, values...);
}

__host__ __device__ constexpr int checked(int value) {
  if (value < 0)
    printf("negative\n");
  return value;
}
} // namespace library

__global__ void kernel(int *counter) {
  static_assert(library::checked(1) == 1);
  printf("plain %d\n", ++*counter);
  ::printf("global\n");
  if (std::printf("standard %s\n", "text") < 0)
    library::show("forwarded %f\n", 1.5);
}

int main() {
  volatile int changing = 1;
  printf("host %Lg %ls %d\n", 1.5L, L"wide", changing);
  return library::show("both %d\n", 2) != 7;
}
