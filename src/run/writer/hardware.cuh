// Takes the place of gpulog/detail/hardware.cuh. The writer runs with its caller's constant banks,
// so it can have none of its own: its binding is an ordinary variable.
#ifndef GL_RUN_HARDWARE_CUH
#define GL_RUN_HARDWARE_CUH

#include <gpulog/detail/instructions.cuh>

#define GPULOG_COPY memcpy
#define GPULOG_LOOP _Pragma("unroll 1")

extern "C" {
__device__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v4;
}

namespace gpulog_detail::hardware {

GPULOG_DEVICE const gl_binding &binding() {
  return gpulog_binding_v4;
}

// gpulog-run binds the writer before any launch.
GPULOG_DEVICE gl_early *early() {
  return nullptr;
}

} // namespace gpulog_detail::hardware

#endif
