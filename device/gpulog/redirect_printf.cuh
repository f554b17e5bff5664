// Sends printf in device code to gpulog, in headers that you do not own too:
//
//   nvcc -include gpulog/redirect_printf.cuh ...
//
// Host code keeps the real printf. In a CUDA file, `printf(` must be a call inside a function: a
// later header cannot declare a function or method of that name.
#ifndef GPULOG_REDIRECT_PRINTF_CUH
#define GPULOG_REDIRECT_PRINTF_CUH

#if defined(__CUDACC__) && !defined(GPULOG_DISABLE) && !defined(GPULOG_USE_PRINTF)

// Their declarations of printf have to come before the macro.
#ifndef __CUDACC_RTC__
#include <cstdio>
#include <stdio.h>
#endif

#include <gpulog/gpulog.cuh>

// Only the pass that generates device code sees the macro.
#ifdef __CUDA_ARCH__

namespace gpulog_detail {

// Unlike gpulog_printf, this evaluates its arguments when the call is filtered out: the code was
// written for printf and may depend on their side effects.
template <class Site, bool Kept, class... Arguments>
GPULOG_SHARED int print_redirected(const char *format, Arguments... arguments) {
  return wanted<Site, Kept>() ? print<Site, Kept>(format, arguments...) : 0;
}

} // namespace gpulog_detail

// The macro's text starts with a name that `::` or `std::` can stand before.
GPULOG_SHARED int gpulog_redirected(int result) {
  return result;
}

namespace std {
using ::gpulog_redirected;
}

#define printf(...)                                                                                \
  gpulog_redirected(__extension__({                                                                \
    GPULOG_SITE(gpulog_site, GL_STYLE_PRINTF, GPULOG_LEVEL_INFO, "", #__VA_ARGS__, "");            \
    ::gpulog_detail::print_redirected<gpulog_site, GPULOG_KEPT(GPULOG_LEVEL_INFO)>(__VA_ARGS__);   \
  }))

#endif
#endif

#endif
