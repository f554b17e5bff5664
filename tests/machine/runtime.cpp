// The runtime's functions that the library and the tests call, and the program's one source file.
#define GPULOG_NO_CAPTURE_WRAPPERS // this file stands in for the function that the header wraps
#include "machine/driver.h"

namespace simulated {

static thread_local cudaError_t pending;

static cudaError_t leave_pending(cudaError_t error) {
  pending = error ? error : pending;
  return error;
}

// A driver runs the programs of its own major version and of older ones.
static cudaError_t start() {
  return machine.driver_version / 1000 < CUDART_VERSION / 1000 ? cudaErrorInsufficientDriver
                                                               : cudaSuccess;
}

static void use(gpu &device) {
  if (!device.held_by_runtime.exchange(true))
    retain(device);
  if (!device.primary.id) {
    retain(device);
    device.references--;
  }
  make_current(device.primary);
}

// The runtime works in whatever context is current, and makes device 0's if there is none.
static cudaError_t load_code() {
  if (start())
    return start();
  if (!current_context() || !current_context()->id)
    use(current_gpu() ? *current_gpu() : machine.gpus[0]);
  return fault() ? cudaError_t(fault()) : current_gpu()->code_error;
}

void launch_kernel(const launch &shape, const kernel &body) {
  if (leave_pending(load_code()))
    return;
  variables &file = *current_context()->file;
  CHECK(!file.binding.flags || owner_of(file.binding.control) == current_gpu());
  if (!run(file, shape, body))
    machine.fault = cudaErrorLaunchFailure;
}

static int locate(void **binding, void **early) {
  if (cudaError_t error = machine.next_call_fails() ? cudaErrorUnknown : load_code())
    return error;
  *binding = &current_context()->file->binding;
  *early = &current_context()->file->early;
  return 0;
}

static gpulog_private_module source_file = {
    gpulog_detail::GL_LAYOUT_VERSION, "src/kernels.cu", "900", locate, GPULOG_RUNTIME, {}};

__attribute__((constructor)) static void load_source_file() {
  gpulog_private_add_module(&source_file);
}

void launch_wrapped(const launch &shape, const kernel &body) {
  gpulog_private_before_kernel(&source_file, false, nullptr);
  launch_kernel(shape, body);
}

static cudaError_t find_entry(const char *symbol, void **function,
                              cudaDriverEntryPointQueryResult *result) {
  if (start())
    return leave_pending(start());
  // It gives the newest version of a function, whose signature the library cannot know.
  CHECK_TEXT(symbol, "cuGetProcAddress");
  *function = reinterpret_cast<void *>(GetProcAddress);
  *result = cudaDriverEntryPointSuccess;
  return cudaSuccess;
}

} // namespace simulated

using namespace simulated;

// The parameters have the names that CUDA's header gives them.

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **funcPtr, unsigned,
                                             unsigned long long,
                                             cudaDriverEntryPointQueryResult *driverStatus) {
  return find_entry(symbol, funcPtr, driverStatus);
}
#else
cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long,
                                    cudaDriverEntryPointQueryResult *driverStatus) {
  return find_entry(symbol, funcPtr, driverStatus);
}
#endif

cudaError_t cudaDriverGetVersion(int *driverVersion) {
  *driverVersion = machine.driver_version;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (start() || device < 0 || device >= gpu_count)
    return leave_pending(start() ? start() : cudaErrorInvalidDevice);
  use(machine.gpus[device]);
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  reset(current());
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  begin_capture(stream);
  return cudaSuccess;
}

cudaError_t cudaPeekAtLastError() {
  return pending;
}

cudaError_t cudaGetLastError() {
  cudaError_t error = pending;
  pending = cudaSuccess;
  return error;
}

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(code)                                                                                 \
  case code:                                                                                       \
    return #code
  switch (error) {
    NAME(cudaErrorInsufficientDriver);
    NAME(cudaErrorInvalidDevice);
    NAME(cudaErrorInvalidDeviceFunction);
    NAME(cudaErrorLaunchTimeout);
    NAME(cudaErrorMemoryAllocation);
    NAME(cudaErrorNoKernelImageForDevice);
    NAME(cudaErrorNvlinkUncorrectable);
    NAME(cudaErrorUnsupportedPtxVersion);
  default:
    return "cudaErrorOther";
  }
}

const char *cudaGetErrorString(cudaError_t) {
  return "CUDA's own words";
}
