// Takes the place of gpulog/detail/hardware.cuh. The writer runs with its caller's constant banks,
// so it can have none of its own: its binding is an ordinary variable.
#ifndef GL_RUN_HARDWARE_CUH
#define GL_RUN_HARDWARE_CUH

#include <gpulog/detail/ptx.cuh>

#define GPULOG_COPY memcpy
#define GPULOG_LOOP _Pragma("unroll 1")

extern "C" {
__device__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v3;
__device__ gpulog_detail::gl_missed gpulog_missed_v3;
}

namespace gpulog_detail::hardware {

#ifdef __CUDA_ARCH__
constexpr bool has_redux = __CUDA_ARCH__ >= 800;
#else
constexpr bool has_redux = false;
#endif

// The address is hidden, so that each step loads what it needs and keeps nothing in registers.
GPULOG_DEVICE const gl_binding &binding() {
  gl_u64 address;
  GPULOG_PTX("mov.b64 %0, %1;", (GPULOG_OUT64(address)),
             (GPULOG_IN64(__cvta_generic_to_global(&gpulog_binding_v3))));
  return *static_cast<const gl_binding *>(__cvta_global_to_generic(address));
}

GPULOG_DEVICE gl_missed &missed() {
  return gpulog_missed_v3;
}

} // namespace gpulog_detail::hardware

#endif
