// A machine with several GPUs, behind stand-ins for the CUDA runtime and driver. Device memory is
// ordinary memory, and a kernel runs to its end inside its launch. A call that a real driver would
// refuse, such as one on another device's stream or memory, fails the test.
#ifndef TESTS_MACHINE_MACHINE_H
#define TESTS_MACHINE_MACHINE_H

#include <cuda_runtime_api.h>

#include "simulated/launch.h"

#include <atomic>
#include <vector>

namespace simulated {
struct gpu;
} // namespace simulated

struct CUctx_st {
  simulated::gpu *device;
  simulated::variables *file;            // of the program's one source file, kernels.cu
  std::atomic<unsigned long long> id{0}; // 0 before it is made, and after a reset
  std::function<void()> queued{};        // runs when the context is next synchronized
  std::atomic<int> resources{0};         // that a reset takes with it
  std::atomic<size_t> stack_limit{1024};
};

namespace simulated {

struct gpu {
  // A test may set these before its first CUDA call.
  const char *name = "Stand-in";
  int architecture = 90;
  cudaError_t code_error = cudaSuccess; // what loading the program's kernels gives
  bool exports_memory = true;
  bool manages_virtual_memory = true;
  bool exclusive = false;
  bool under_mps = false;
  bool out_of_memory = false;

  // And these at any time.
  std::atomic<bool> hung{false};               // every wait and every copy blocks
  std::atomic<cudaError_t> fault{cudaSuccess}; // of this GPU alone

  std::atomic<int> references{0}; // to its primary context, which exists while there are any
  std::atomic<bool> ever_had_context{false};
  std::atomic<bool> held_by_runtime{false};
  std::atomic<int> resources{0}; // allocations, registrations, streams and modules
  std::atomic<int> captures{0};  // under way
  variables file{};
  CUctx_st primary{this, &file};
};

constexpr int gpu_count = 4;

struct machine_state {
  int driver_version = CUDART_VERSION;
  const char *missing_function = "";
  gpu gpus[gpu_count];
  std::atomic<cudaError_t> fault{cudaSuccess};      // once set, all work on any GPU gives it
  bool (*next_call_fails)() = [] { return false; }; // asked at each of the library's driver calls
  bool is_filler = false;
};

extern machine_state machine;

// As <<<>>> does: on this thread's device, leaving any refusal as its pending error.
void launch_kernel(const launch &shape, const kernel &body);
// The same in a file whose launches gpulog's header wraps.
void launch_wrapped(const launch &shape, const kernel &body);

// A non-blocking stream on this thread's device.
cudaStream_t create_stream();
void end_capture_and_destroy(cudaStream_t stream);

// As cuCtxCreate: it becomes current.
CUctx_st &create_context(int ordinal);

// Code from NVRTC, in the current context. Once it is unloaded, its memory may go to the program.
CUmod_st *load_module();
variables &variables_of(CUmod_st *module);
void hand_to_the_program(void *memory);

// As a caching allocator does: no process that starts after this call can make a context.
void fill_gpus_until_this_process_ends();

// What gpulog_tensor has launched so far. On a stream that is capturing, a launch only goes here.
extern std::vector<std::function<void()>> tensor_launches;

// Null if this thread has no context.
gpu *current_gpu();
// Null for host memory.
gpu *owner_of(const void *address);

} // namespace simulated

#endif
