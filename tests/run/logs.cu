// A program that calls both gpulog() and printf. With an argument it makes its own init and drain.
#include <gpulog/gpulog.cuh>

#include <cstdio>

static __global__ void both(int step) {
  gpulog("first %d", step);
  printf("second %d\n", step);
  gpulog_warn("third %d", step);
}

// As a library would, where gpulog's header cannot see it.
static bool drain_leaves_a_capture_alone() {
  auto *volatile begin = cudaStreamBeginCapture;
  cudaStream_t stream;
  cudaGraph_t graph;
  return !cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) &&
         !begin(stream, cudaStreamCaptureModeGlobal) && gpulog_drain() == GPULOG_ERROR_USAGE &&
         !cudaStreamEndCapture(stream, &graph);
}

int main(int count, char **arguments) {
  gpulog("host");
  both<<<1, 1>>>(0);
  if (cudaDeviceSynchronize() || count == 1)
    return cudaGetLastError();
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.file = arguments[1];
  if (gpulog_init(&options))
    return 1;
  both<<<1, 1>>>(1);
  if (gpulog_drain() || !drain_leaves_a_capture_alone() || gpulog_shutdown())
    return 1;
  both<<<1, 1>>>(2);
  return cudaDeviceSynchronize();
}
