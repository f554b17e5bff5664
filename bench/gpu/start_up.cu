// Times gpulog_init. With -DONE_MORE it is only another file that logs, to be linked many times.
#include <gpulog/gpulog.cuh>

#include <chrono>

static __global__ void log_once() {
  gpulog("%d", threadIdx.x);
}

[[gnu::used]] static void launch() {
  log_once<<<1, 1>>>();
}

#ifndef ONE_MORE
int main() {
  cudaFree(nullptr);
  auto start = std::chrono::steady_clock::now();
  gpulog_status status = gpulog_init(NULL);
  std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  printf("%.9f\n", taken.count());
  return status || gpulog_shutdown();
}
#endif
