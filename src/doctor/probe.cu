#include "doctor/probe.h"

#include <gpulog/gpulog.cuh>

#include <cstdio>

static __global__ void probe() {
  gpulog("%u", threadIdx.x * threadIdx.x);
}

gpulog_status gl_run_probe(void) {
  return gpulog_launch(probe, 1, GL_PROBE_THREADS, 0, nullptr) ? GPULOG_ERROR_CUDA : gpulog_drain();
}

static __global__ void print(int number) {
  printf("%d %s\n", number, "words");
}

void gl_print_probe(void) {
  print<<<1, 1>>>(42);
}
