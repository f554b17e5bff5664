// Takes the place of gpulog/detail/hardware.cuh, so that kernels are plain C++ and run on CPU
// threads. launch.h says how it behaves.
#ifndef TESTS_SIMULATED_HARDWARE_CUH
#define TESTS_SIMULATED_HARDWARE_CUH

#include "simulated/ptx.h"

#include <gpulog/detail/layout.h>

#define GPULOG_DEVICE inline
#define GPULOG_STOPPING inline

#define GPULOG_PTX(text, outputs, inputs)                                                          \
  do {                                                                                             \
    static const simulated::ptx &parsed = *new simulated::ptx(text);                               \
    parsed.run({GPULOG_UNWRAP outputs}, {GPULOG_UNWRAP inputs});                                   \
  } while (0)
#define GPULOG_UNWRAP(...) __VA_ARGS__
#define GPULOG_OUT32(variable) simulated::output_to(&(variable), 4)
#define GPULOG_OUT64(variable) simulated::output_to(&(variable), 8)
#define GPULOG_IN32(value) gl_u32(value)
#define GPULOG_IN64(value) gl_u64(value)
#define GPULOG_CONSTANT(value) gl_u64(value)

namespace gpulog_detail::hardware {

// Whether the caller is a kernel.
bool present();

#ifdef SIMULATE_SM_75
constexpr bool has_redux = false;
#else
constexpr bool has_redux = true;
#endif

const gl_binding &binding();
gl_missed &missed();

inline void assert_as_built_in(const char *, const char *, gl_u32, const char *) {}

void stop_kernel();

} // namespace gpulog_detail::hardware

#endif
