// With -DBARE, the same kernel with no call.
#include <gpulog/gpulog.cuh>

extern "C" __global__ void saxpy(const float *x, float *y, int step) {
  int i = int(blockIdx.x * blockDim.x + threadIdx.x);
  y[i] = 2 * x[i] + y[i];
#ifndef BARE
  gpulog("i=%d step=%d x=%f\n", i, step, x[i]);
#endif
}
