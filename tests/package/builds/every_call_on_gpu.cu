// As compile/every_call.cpp, but in a kernel.
#include "compile/every_call.cuh"

static __global__ void every_call(int index) {
  const float values[] = {0.5F, 2.25F, -3};
  log_every_call(index, values);
}

int main(int argc, char **) {
  gpulog_init(NULL);
  every_call<<<1, 1>>>(argc > 1 ? 107 : 7);
  gpulog_status status = gpulog_drain();
  gpulog_host(GPULOG_LEVEL_INFO, "host %d", 1);
  gpulog_shutdown();
  return status;
}
