// Kernels that say why they stop, for -include gpulog/redirect_printf.cuh.
#include <gpulog/gpulog.cuh>

#include <string>

static __global__ void by_printf() {
  if (threadIdx.x % 32 == 0) {
    printf("warp %u gave up\n", threadIdx.x / 32);
    __trap();
  }
}

static __global__ void by_error() {
  if (threadIdx.x % 32 == 0) {
    gpulog_error("warp %u gave up", threadIdx.x / 32);
    __trap();
  }
}

static __global__ void by_assert() {
  gpulog_assert(threadIdx.x != 37, "thread %u", threadIdx.x);
  __syncthreads();
}

// With a second argument, gpulog_init is never called.
int main(int count, char **arguments) {
  const std::string way = arguments[1];
  if (count == 2)
    gpulog_init(NULL);
  (way == "printf" ? by_printf : way == "error" ? by_error : by_assert)<<<1, 1024>>>();
  return count == 2 ? int(gpulog_shutdown()) : int(cudaDeviceSynchronize() != cudaSuccess);
}
