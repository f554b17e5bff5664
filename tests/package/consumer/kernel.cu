// With an argument, it also launches the kernel.
#include <gpulog/gpulog.cuh>

__global__ void greet() {
  gpulog("thread %u", threadIdx.x);
}

int main(int argc, char **) {
  if (gpulog_init(NULL) != GPULOG_OK)
    return 1;
  gpulog("host %d", 1);
  if (argc > 1)
    greet<<<1, 2>>>();
  return gpulog_shutdown();
}
