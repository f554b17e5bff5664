// An ordinary CUDA program, with no gpulog in it. A million threads print, and one has a NaN.
#include <cstdio>

__global__ void roots() {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i == 70000 ? -1 : i;
  printf("i=%d x=%.0f root=%.2f\n", i, x, sqrtf(x));
}

int main() {
  roots<<<4096, 256>>>();
  return cudaDeviceSynchronize();
}
