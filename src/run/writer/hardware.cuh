// Takes the place of gpulog/detail/hardware.cuh. The writer runs with its caller's constant banks,
// so it can have none of its own: its binding is an ordinary variable.
#ifndef GL_RUN_HARDWARE_CUH
#define GL_RUN_HARDWARE_CUH

#include <gpulog/detail/instructions.cuh>

#define GPULOG_COPY memcpy
#define GPULOG_LOOP _Pragma("unroll 1")
#define GPULOG_WRITER GPULOG_DEVICE

extern "C" {
__device__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v4;
}

namespace gpulog_detail::hardware {

// The address is hidden, so that each step loads what it needs and keeps nothing in registers.
GPULOG_DEVICE const gl_binding &binding() {
  gl_u64 address;
  asm volatile("mov.b64 %0, %1;"
               : "=l"(address)
               : "l"(__cvta_generic_to_global(&gpulog_binding_v4)));
  return *static_cast<const gl_binding *>(__cvta_global_to_generic(address));
}

} // namespace gpulog_detail::hardware

#endif
