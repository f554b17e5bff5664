// Times CUDA's start and gpulog_init. With -DONE_MORE it is only another file that logs, to be
// linked many times.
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
  using clock = std::chrono::steady_clock;
  using seconds = std::chrono::duration<double>;
  const auto start = clock::now();
  cudaFree(nullptr);
  const auto middle = clock::now();
  gpulog_status status = gpulog_init(NULL);
  printf("init %.9f\ncuda %.9f\n", seconds(clock::now() - middle).count(),
         seconds(middle - start).count());
  return status || gpulog_shutdown();
}
#endif
