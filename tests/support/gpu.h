/* For tests that need a GPU. */
#ifndef TESTS_GPU_H
#define TESTS_GPU_H

#include "support/check.h"

#include <cuda_runtime_api.h>

/* Ends the program if there is no GPU: as a skip, or as a failure with GPULOG_REQUIRE_GPU=1. */
static inline void require_gpu(void) {
  int count = 0;
  cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess && count > 0)
    return;
  const char *required = getenv("GPULOG_REQUIRE_GPU");
  fprintf(stderr, "skipped: no usable GPU (%s)\n", cudaGetErrorName(error));
  exit(required && strcmp(required, "1") == 0 ? 1 : 77);
}

#define CHECK_CUDA(call) CHECK_EQUAL(call, cudaSuccess)

#endif
