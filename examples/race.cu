// A sum in shared memory lacks a barrier, so two runs disagree. gpulog-dump --diff finds where.
// usage: GPULOG_FILE=LOG race [fixed]
#include <gpulog/gpulog.cuh>

constexpr int threads = 256;

__global__ void add_up(bool fixed) {
  __shared__ int sums[threads];
  int t = threadIdx.x;
  sums[t] = t;
  __syncthreads();
  for (int stride = threads / 2; stride > 0; stride /= 2) {
    if (t < stride) {
      int theirs = sums[t + stride];
      gpulog("stride %d adds %d", stride, theirs);
      sums[t] += theirs;
    }
    if (fixed)
      __syncthreads();
  }
}

int main(int argc, char **) {
  if (gpulog_init(NULL) != GPULOG_OK)
    return 1;
  add_up<<<1024, threads>>>(argc > 1);
  return gpulog_shutdown();
}
