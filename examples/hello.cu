#include <gpulog/gpulog.cuh>

__global__ void halve() {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  gpulog("half of %d is %.1f", i, i / 2.0f);
}

int main() {
  gpulog_init(NULL);
  halve<<<2, 2>>>();
  gpulog_drain(); // checks the launch, waits for the GPU, checks again, prints
  return gpulog_shutdown();
}
