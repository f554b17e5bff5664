// What the writer needs from the compiler and the GPU. The tests replace this file to run the
// writer on CPU threads, and so does gpulog-run, whose writer can have no constant memory.
#ifndef GPULOG_DETAIL_HARDWARE_CUH
#define GPULOG_DETAIL_HARDWARE_CUH

#include <gpulog/detail/layout.h>

// Without -rdc a device variable cannot be shared between files, so each file has its own. Code
// that is loaded as a module is searched by name; there the variables must be visible. The binding
// fills one cache line, so a kernel that runs while it is set sees no flags without their pointers.
#if defined(__CUDACC_RTC__) || defined(GPULOG_MODULE)
extern "C" {
__constant__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v4;
__device__ __align__(16) gpulog_detail::gl_early gpulog_early_v4;
}
#else
static __constant__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v4;
static __device__ __align__(16) gpulog_detail::gl_early gpulog_early_v4;
#endif

#ifdef __CUDA_ARCH__

// A call makes ptxas serialize wgmma. And a function with an atomic gets a YIELD, whatever one
// does, before sm_90 or CUDA 12.9, and under -G. So such code inlines the writer.
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209 &&           \
    !defined(__CUDA_ARCH_FEAT_SM90_ALL) && !defined(__CUDACC_DEBUG__)
#define GPULOG_CALLS_WRITER
#endif

// A macro named printf could do anything, and NVRTC has no way to set one aside.
#if (defined(__CUDACC_RTC__) || defined(GPULOG_MODULE)) && !defined(GPULOG_ATTACHED) &&            \
    !defined(printf)
#define GPULOG_PRINTS_IF_UNSEEN
#endif

#include <gpulog/detail/instructions.cuh>

namespace gpulog_detail::hardware {

// Runs `Function` as one that all sites of a kernel share. It is static, since it uses this file's
// binding. It is a lambda for the sake of its mangled name: ptxas lays functions out by name, and
// takes a call of an earlier one for a loop, which gets a YIELD.
template <auto Function, class... Arguments>
static GPULOG_DEVICE bool call(Arguments... arguments) {
#ifdef GPULOG_CALLS_WRITER
  return [](Arguments... own) __attribute__((noinline)) {
    return Function(own...);
  }
  (arguments...);
#else
  return Function(arguments...);
#endif
}

// The address is hidden, or a loop around a site would load the binding ahead and keep it.
GPULOG_DEVICE const gl_binding &binding() {
  gl_u64 address;
  asm volatile("mov.b64 %0, %1;"
               : "=l"(address)
               : "l"(__cvta_generic_to_constant(&gpulog_binding_v4)));
  return *static_cast<const gl_binding *>(__cvta_constant_to_generic(address));
}

// Hidden likewise.
GPULOG_DEVICE gl_early *early() {
  gl_early *address = &gpulog_early_v4;
  asm volatile("" : "+l"(address));
  return address;
}

// An assert that holds must leave the warp as it would be without one. If the failure were inlined
// and never came back, ptxas would not bring together the lanes of a branch around it. So it is a
// function. But any call makes ptxas serialize wgmma, so code that may have some inlines it, and
// hides that it never comes back, unless it has printf's calls anyway.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && !defined(GPULOG_PRINTS_IF_UNSEEN)
#define GPULOG_STOPPING GPULOG_DEVICE

GPULOG_DEVICE void assert_as_built_in(const char *, const char *, gl_u32, const char *) {}

GPULOG_DEVICE void stop_kernel() {
  asm volatile("{ .reg .pred p; setp.ne.u64 p, %0, 0; @p trap; }" ::"l"(clock64()));
}
#else
#define GPULOG_STOPPING [[noreturn]] static __device__ __attribute__((noinline))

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
