// The kernels of gpulog_tensor, and what they need of the GPU beyond the writer's instructions.
// tests/machine has the same for CPU threads.
#include <gpulog/detail/instructions.cuh>

#define GPULOG_COPY memcpy
#define GPULOG_LOOP _Pragma("unroll 1")
#define GPULOG_UNROLLED _Pragma("unroll")

extern "C" {
__constant__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v4;
}

namespace gpulog_detail::hardware {

GPULOG_DEVICE const gl_binding &binding() {
  return gpulog_binding_v4;
}

// They are bound before any launch.
GPULOG_DEVICE gl_early *early() {
  return nullptr;
}

GPULOG_DEVICE gl_unit load_vector(const void *address) {
  gl_unit words;
  asm volatile("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.a), "=r"(words.b), "=r"(words.c), "=r"(words.d)
               : "l"(address));
  return words;
}

GPULOG_DEVICE bool replace_zero(gl_u64 *address, gl_u64 value) {
  return !atomicCAS(address, 0, value);
}

GPULOG_DEVICE void fence_on_gpu() {
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

GPULOG_DEVICE void wait_for_block() {
  __syncthreads();
}

} // namespace gpulog_detail::hardware

#include "summary.cuh"

using namespace gpulog_detail::tensor;

static __device__ scratch places;

extern "C" __global__ void __launch_bounds__(GL_TENSOR_THREADS, 2)
    gpulog_summarize(const __grid_constant__ gl_tensor_job job) {
  __shared__ block_memory shared;
  summarize(job, places, shared);
}

extern "C" __global__ void gpulog_log_elements(const __grid_constant__ gl_tensor_job job) {
  log_elements(job);
}
