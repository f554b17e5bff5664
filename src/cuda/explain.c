#include "cuda/explain.h"

#include "cuda/driver.h"
#include "cuda/errors.h"
#include "cuda/modules.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>

void gl_name_error(gl_buffer *out, int code) {
  gl_buffer_printf(out, "%s (%d): %s", cudaGetErrorName((cudaError_t)code), code,
                   cudaGetErrorString((cudaError_t)code));
}

void gl_name_device(gl_buffer *out, int ordinal) {
  char name[256];
  gl_buffer_printf(out, "device %d", ordinal);
  if (!gl_driver_load() && !gl_cu.DeviceGetName(name, sizeof name, ordinal))
    gl_buffer_printf(out, " (%s, sm_%d)", name, gl_architecture_of(ordinal));
}

void gl_explain_flags(gl_buffer *out, int ordinal) {
  int number = gl_architecture_of(ordinal);
  if (number)
    gl_buffer_printf(out,
                     "\n  for nvcc: -gencode arch=compute_%d,code=sm_%d"
                     "\n  for CMake: -DCMAKE_CUDA_ARCHITECTURES=%d"
                     "\n  for newer GPUs too: -gencode arch=compute_%d,code=compute_%d embeds PTX, "
                     "which the driver compiles for any newer GPU; code=sm_XX alone does not",
                     number, number, number, number, number);
}

static void add_versions(gl_buffer *out) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (!driver)
    gl_buffer_printf(out, "\n  here: no NVIDIA driver was found (libcuda.so.1 does not load)");
  else
    gl_buffer_printf(
        out, "\n  here: the driver supports CUDA %d.%d; gpulog was built with CUDA %d.%d",
        driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

static void add_visible_devices(gl_buffer *out) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  int count = gl_device_count();
  gl_buffer_printf(out, "\n  here: this process sees %d GPU%s; CUDA_VISIBLE_DEVICES is ", count,
                   count == 1 ? "" : "s");
  if (visible)
    gl_buffer_printf(out, "\"%s\", and hides every GPU that it does not list", visible);
  else
    gl_buffer_printf(out, "not set");
}

static void add_free_memory(gl_buffer *out, int ordinal) {
  CUcontext context = gl_driver_load() ? NULL : gl_retain_if_active(ordinal);
  if (!context)
    return;
  size_t available = 0;
  size_t total = 0;
  gl_visit visit = gl_enter(context);
  if (!gl_cu.MemGetInfo(&available, &total))
    gl_buffer_printf(out, "\n  here: %zu MiB of the device's %zu MiB are free", available >> 20,
                     total >> 20);
  gl_leave(visit);
  gl_cu.DevicePrimaryCtxRelease(ordinal);
}

void gl_explain_error(gl_buffer *out, int code, int ordinal) {
  const gl_error *error = gl_error_of(code);
  bool lacks_code = gl_lacks_code(code);
  if (error->meaning)
    gl_buffer_printf(out, "\n  meaning: %s", error->meaning);
  if (code == cudaErrorInsufficientDriver || code == cudaErrorUnsupportedPtxVersion)
    add_versions(out);
  if (code == cudaErrorNoDevice || code == cudaErrorInvalidDevice)
    add_visible_devices(out);
  if (code == cudaErrorMemoryAllocation)
    add_free_memory(out, ordinal);
  if (lacks_code)
    gl_modules_built_for(out);
  gl_buffer_printf(out, "\n  what to do: %s", error->remedy);
  if (lacks_code)
    gl_explain_flags(out, ordinal);
}
