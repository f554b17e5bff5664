#include "cuPrintf.cuh"

__global__ void wide_values() {
  if (blockIdx.y == 1 && threadIdx.y == 2 && threadIdx.x == 1)
    cuPrintf("wide %lld %.1f %s\n", 1LL << 40, 1.5F, "text");
}

void greet_from_other_file() {
  wide_values<<<dim3(1, 2), dim3(4, 3)>>>();
}
