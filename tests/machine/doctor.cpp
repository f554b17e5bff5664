// What gpulog-doctor's own main needs beyond the library, to run on the stand-in machine.
#include "doctor/probe.h"
#include "machine/machine.h"

using namespace simulated;

cudaError_t cudaGetDeviceCount(int *count) {
  *count = gpu_count;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device) {
  *prop = {};
  prop->multiProcessorCount = 1 + device;
  prop->totalGlobalMem = 1 << 30;
  prop->maxThreadsPerBlock = 1024;
  return cudaSuccess;
}

gpulog_status gl_run_probe(void) {
  launch_kernel({{1}, {GL_PROBE_THREADS}, 1, 1},
                [] { gpulog("%u", thread_number() * thread_number()); });
  return gpulog_drain();
}

// The stand-in is linked in, so gpulog-run cannot come before it.
void gl_print_probe(void) {
  puts("42 words");
}

cudaError_t cudaDeviceSynchronize() {
  return cudaSuccess;
}
