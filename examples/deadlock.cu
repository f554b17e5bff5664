// All warps meet at a barrier, but one leaves early and the rest wait for it. The drain times out
// and says where each warp last logged. usage: GPULOG_TIMEOUT=1 GPULOG_FILE=LOG deadlock
#include <gpulog/gpulog.cuh>

constexpr int blocks = 32;
constexpr int warps_in_block = 4;

__device__ int arrived;

// It gives up after some seconds, so that the example cannot hold a GPU for good.
__device__ void wait_for_all() {
  atomicAdd(&arrived, 1);
  long long start = clock64();
  while (atomicAdd(&arrived, 0) < blocks * warps_in_block && clock64() - start < 6000000000)
    __nanosleep(100000);
}

__global__ void exchange() {
  if (threadIdx.x % 32)
    return;
  int warp = blockIdx.x * warps_in_block + threadIdx.x / 32;
  int items = (warp + 60) % 131;
  gpulog("%d items to send", items);
  if (items == 0)
    return; // the bug: a warp with nothing to send must still arrive
  gpulog("at the barrier");
  wait_for_all();
}

int main() {
  if (gpulog_init(NULL) != GPULOG_OK)
    return 1;
  exchange<<<blocks, warps_in_block * 32>>>();
  gpulog_status status = gpulog_drain();
  cudaDeviceSynchronize();
  gpulog_shutdown();
  return status != GPULOG_OK;
}
