// What the writer needs from the compiler and the GPU. The tests replace this file to run the
// writer on CPU threads, where they interpret its PTX.
#ifndef GPULOG_DETAIL_HARDWARE_CUH
#define GPULOG_DETAIL_HARDWARE_CUH

#include <gpulog/detail/ptx.cuh>

// Without -rdc a device variable cannot be shared between files, so each file has its own. Code
// that is loaded as a module is searched by name; there the variables must be visible. The binding
// fills one cache line, so a kernel that runs while it is set sees no flags without their pointers.
#if defined(__CUDACC_RTC__) || defined(GPULOG_MODULE)
extern "C" {
__constant__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v3;
__device__ gpulog_detail::gl_missed gpulog_missed_v3;
}
#else
static __constant__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v3;
static __device__ gpulog_detail::gl_missed gpulog_missed_v3;
#endif

#ifdef __CUDA_ARCH__
namespace gpulog_detail::hardware {

constexpr bool has_redux = __CUDA_ARCH__ >= 800;

// The address is hidden, or a loop around a site would load the binding ahead and keep it.
GPULOG_DEVICE const gl_binding &binding() {
  gl_u64 address;
  GPULOG_PTX("mov.b64 %0, %1;", (GPULOG_OUT64(address)),
             (GPULOG_IN64(__cvta_generic_to_constant(&gpulog_binding_v3))));
  return *static_cast<const gl_binding *>(__cvta_constant_to_generic(address));
}

GPULOG_DEVICE gl_missed &missed() {
  return gpulog_missed_v3;
}

// An assert that holds must leave the warp as it would be without one. If the failure were inlined
// and never came back, ptxas would not bring together the lanes of a branch around it. So it is a
// function. But any call makes ptxas serialize wgmma, so code that may have some inlines it, and
// hides that it never comes back.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define GPULOG_STOPPING GPULOG_DEVICE

GPULOG_DEVICE void assert_as_built_in(const char *, const char *, gl_u32, const char *) {}

GPULOG_DEVICE void stop_kernel() {
  GPULOG_PTX(".reg .pred p; setp.ne.u64 p, %0, 0; @p trap;", (), (GPULOG_IN64(clock64())));
}
#else
#define GPULOG_STOPPING [[noreturn]] __device__ __attribute__((noinline))

GPULOG_DEVICE void assert_as_built_in(const char *condition, const char *file, gl_u32 line,
                                      const char *function) {
#ifdef __CUDACC_RTC__
  __assertfail(condition, file, line, function, 1);
#else
  __assert_fail(condition, file, line, function);
#endif
}

[[noreturn]] GPULOG_DEVICE void stop_kernel() {
  __trap();
  __builtin_unreachable();
}
#endif

} // namespace gpulog_detail::hardware
#endif

#endif
