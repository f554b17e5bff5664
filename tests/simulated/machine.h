// A machine with several GPUs, behind stand-ins for the CUDA runtime and driver. Device memory is
// ordinary memory, and a kernel runs to its end inside its launch. A call that a real driver would
// refuse, such as one on another device's stream or memory, fails the test.
#ifndef TESTS_SIMULATED_MACHINE_H
#define TESTS_SIMULATED_MACHINE_H

#include <cuda_runtime_api.h>

#include "simulated/launch.h"

#include <atomic>

namespace simulated {

struct gpu {
  // A test may set these before its first CUDA call.
  const char *name = "Stand-in";
  int architecture = 90;
  cudaError_t code_error = cudaSuccess; // what loading the program's kernels gives
  bool exports_memory = true;
  bool manages_virtual_memory = true;
  bool exclusive = false;
  bool out_of_memory = false;

  std::atomic<int> references{0}; // to its context, which exists while there are any
  std::atomic<bool> ever_had_context{false};
  std::atomic<bool> held_by_runtime{false};
  std::atomic<int> resources{0}; // allocations, registrations, streams and modules
  std::atomic<int> captures{0};  // under way
  variables file{};              // of the program's one source file, kernels.cu
};

constexpr int gpu_count = 4;

struct machine_state {
  int driver_version = CUDART_VERSION;
  const char *missing_function = "";
  gpu gpus[gpu_count];
  std::atomic<cudaError_t> fault{cudaSuccess}; // once set, all work on any GPU gives it
};

extern machine_state machine;

// As <<<>>> does: on this thread's device, leaving any refusal as its pending error.
void launch_kernel(const launch &shape, const kernel &body);

// A non-blocking stream on this thread's device.
cudaStream_t create_stream();
void end_capture_and_destroy(cudaStream_t stream);

// ---- Between the two stand-ins ----

// Null if this thread has no context.
gpu *current_gpu();
void make_current(gpu &device);
void retain(gpu &device);
// Null for host memory.
gpu *owner_of(const void *address);
void begin_capture(cudaStream_t stream);
void *driver_function(const char *name);

} // namespace simulated

#endif
