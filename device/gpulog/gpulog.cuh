// Logging for CUDA kernels. The same calls work in host code. See docs/kernels.md.
#ifndef GPULOG_GPULOG_CUH
#define GPULOG_GPULOG_CUH

#if __cplusplus < 201703L
#error "gpulog.cuh needs C++17 or later: compile with -std=c++17"
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700 && !defined(GPULOG_DISABLE) &&                   \
    !defined(GPULOG_USE_PRINTF)
#error "gpulog needs sm_70 or newer: compile with -arch=sm_70 or your GPU's architecture"
#endif

// Plain printf has no level at run time, so the default one is applied here.
#if !defined(GPULOG_MIN_LEVEL) && defined(GPULOG_USE_PRINTF)
#define GPULOG_MIN_LEVEL GPULOG_LEVEL_INFO
#elif !defined(GPULOG_MIN_LEVEL)
#define GPULOG_MIN_LEVEL GPULOG_LEVEL_TRACE
#endif

#ifdef __CUDA_ARCH__
#define GPULOG_COPY memcpy
#define GPULOG_LOOP _Pragma("unroll 1")
#else
#define GPULOG_COPY __builtin_memcpy
#define GPULOG_LOOP
#endif

#ifndef __CUDACC_RTC__
#include <gpulog/gpulog.h>
#endif

#if defined(GPULOG_HARDWARE)
#include GPULOG_HARDWARE
#elif defined(__CUDACC__) && !defined(GPULOG_DISABLE) && !defined(GPULOG_USE_PRINTF)
#include <gpulog/detail/hardware.cuh>
#ifndef __CUDACC_RTC__
#include <gpulog/detail/module.cuh>
#endif
#endif

#include <gpulog/detail/call.cuh>

#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#include <gpulog/detail/launch.cuh>
#endif

// One record and one line: gpulog("x[%d] = %f", i, x[i]). The format is checked at compile time.
#define gpulog(...) GPULOG_MESSAGE(GPULOG_LEVEL_INFO, #__VA_ARGS__, __VA_ARGS__)
#define gpulog_trace(...) GPULOG_MESSAGE(GPULOG_LEVEL_TRACE, #__VA_ARGS__, __VA_ARGS__)
#define gpulog_debug(...) GPULOG_MESSAGE(GPULOG_LEVEL_DEBUG, #__VA_ARGS__, __VA_ARGS__)
#define gpulog_warn(...) GPULOG_MESSAGE(GPULOG_LEVEL_WARN, #__VA_ARGS__, __VA_ARGS__)
#define gpulog_error(...) GPULOG_MESSAGE(GPULOG_LEVEL_ERROR, #__VA_ARGS__, __VA_ARGS__)

// A warning that keeps its first `count` records on each device, and counts the rest.
#define gpulog_first(count, ...)                                                                   \
  GPULOG_CALL(GL_STYLE_MESSAGE, GPULOG_LEVEL_WARN, true, static_cast<long long>(count),            \
              #__VA_ARGS__, __VA_ARGS__)

// gpulog_vars(a, b[i]) prints "a=1 b[i]=2.5".
#define gpulog_vars(...)                                                                           \
  GPULOG_CALL(GL_STYLE_VARS, GPULOG_LEVEL_INFO, false, 0, "\"\", " #__VA_ARGS__, "", __VA_ARGS__)

// A stand-in for printf: an int expression, any format, exact bytes.
#define gpulog_printf(...) GPULOG_PRINT(#__VA_ARGS__, __VA_ARGS__)

// Unless `condition` holds, records it with the values and stops the kernel, or aborts host code.
#define gpulog_assert(condition, ...)                                                              \
  GPULOG_DO {                                                                                      \
    GPULOG_SITE(gpulog_site, GL_STYLE_ASSERT, GPULOG_LEVEL_ERROR, GPULOG_FIRST("" __VA_ARGS__, 0), \
                #__VA_ARGS__, #condition);                                                         \
    if (GPULOG_KEPT(GPULOG_LEVEL_OFF) && !(condition))                                             \
      ::gpulog_detail::fail<gpulog_site>("" __VA_ARGS__);                                          \
  }                                                                                                \
  GPULOG_DONE

// Times the rest of the scope, for gpulog-dump --format trace.
#define gpulog_span(name)                                                                          \
  GPULOG_SITE(GPULOG_JOIN(gpulog_span_site, __LINE__), GL_STYLE_SPAN, GPULOG_LEVEL_INFO, "" name,  \
              "\"\", nanoseconds", "");                                                            \
  ::gpulog_detail::span<GPULOG_JOIN(gpulog_span_site, __LINE__), GPULOG_KEPT(GPULOG_LEVEL_INFO),   \
                        decltype(gpulog_collector)>                                                \
  GPULOG_JOIN(gpulog_span_, __LINE__)(gpulog_collector)

// The spans in the rest of the scope are kept, and written `count` at a time or as the scope ends.
#define gpulog_collect_spans(count)                                                                \
  GPULOG_LOCAL_MEMORY(gpulog_span_memory, GPULOG_KEPT(GPULOG_LEVEL_INFO)                           \
                                              ? (count) * ::gpulog_detail::bytes_of_a_span         \
                                              : 0);                                                \
  [[maybe_unused]] ::gpulog_detail::span_scope<(count), GPULOG_KEPT(GPULOG_LEVEL_INFO)>            \
  gpulog_collector(gpulog_span_memory)

// gpulog_launch(kernel, grid, block, shared_bytes, stream, arguments...) launches, explains a
// refusal, and yields the cudaError_t.
#define gpulog_launch(...) ::gpulog_detail::launch(__FILE__, __LINE__, #__VA_ARGS__, __VA_ARGS__)

#endif
