// How the writer's PTX is written for a real GPU.
#ifndef GPULOG_DETAIL_PTX_CUH
#define GPULOG_DETAIL_PTX_CUH

#include <gpulog/detail/layout.h>

#define GPULOG_DEVICE __device__ __forceinline__

// GPULOG_PTX(text, (outputs), (inputs)). Registers and labels are local to the text. It clobbers no
// memory: `volatile` keeps these in order among themselves, and the kernel's own loads and stores
// stay free to move across a logging call.
#define GPULOG_PTX(text, outputs, inputs)                                                          \
  asm volatile("{" text "}" : GPULOG_UNWRAP outputs : GPULOG_UNWRAP inputs)
#define GPULOG_UNWRAP(...) __VA_ARGS__
#define GPULOG_OUT32(variable) "=r"(variable)
#define GPULOG_OUT64(variable) "=l"(variable)
#define GPULOG_IN32(value) "r"(gl_u32(value))
#define GPULOG_IN64(value) "l"(gl_u64(value))
#define GPULOG_CONSTANT(value) "n"(gl_u64(value))

#endif
