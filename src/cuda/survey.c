#include "cuda/survey.h"

#include "cuda/explain.h"
#include "cuda/machine.h"

#include <cuda_runtime_api.h>

void gl_survey_versions(gl_buffer *out) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  gl_buffer_printf(out, "gpulog %d.%d.%d, CUDA runtime %d.%d\n", GPULOG_VERSION_MAJOR,
                   GPULOG_VERSION_MINOR, GPULOG_VERSION_PATCH, CUDART_VERSION / 1000,
                   CUDART_VERSION % 1000 / 10);
  if (driver)
    gl_buffer_printf(out, "driver: supports CUDA %d.%d", driver / 1000, driver % 1000 / 10);
  else
    gl_buffer_printf(out, "driver: none");
}

void gl_survey_device(gl_buffer *out, int ordinal) {
  struct cudaDeviceProp device;
  gl_name_device(out, ordinal);
  if (cudaGetDeviceProperties(&device, ordinal) == cudaSuccess)
    gl_buffer_printf(
        out,
        "\n  size: %d SMs, %zu MiB"
        "\n  a block's limits: %d threads (%d x %d x %d), %d registers, %zu bytes of shared memory "
        "(%zu on request)"
        "\n  a grid's limits: %d x %d x %d blocks",
        device.multiProcessorCount, device.totalGlobalMem >> 20, device.maxThreadsPerBlock,
        device.maxThreadsDim[0], device.maxThreadsDim[1], device.maxThreadsDim[2],
        device.regsPerBlock, device.sharedMemPerBlock, device.sharedMemPerBlockOptin,
        device.maxGridSize[0], device.maxGridSize[1], device.maxGridSize[2]);
  if (gl_device_attribute(ordinal, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT))
    gl_buffer_printf(out, "\n  watchdog: on; it stops kernels that run for some seconds");
  gl_explain_flags(out, ordinal);
}

int gl_survey_count(int *devices) {
  return (int)cudaGetDeviceCount(devices);
}

int gl_survey_choose(int ordinal) {
  cudaError_t error = cudaSetDevice(ordinal);
  cudaGetLastError();
  return (int)error;
}

int gl_survey_wait(void) {
  return (int)cudaDeviceSynchronize();
}
