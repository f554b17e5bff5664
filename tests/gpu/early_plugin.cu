// For early.cu to load late.
#include <gpulog/gpulog.cuh>

static __global__ void greet() {
  gpulog("plugin");
}

extern "C" __attribute__((visibility("default"))) void launch_in_plugin() {
  greet<<<1, 1>>>();
}
