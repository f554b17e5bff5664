/* Tells the library of this file's graph captures, resets and loads, which it has no other
 * way to see. These are CUDA's own functions, redefined for inlining as _FORTIFY_SOURCE does with
 * the C library's: unlike a macro, that changes no name. Their addresses are still CUDA's, and a
 * call through a volatile pointer is not inlined. */
#ifndef GPULOG_GPULOG_H
#include <gpulog/gpulog.h>
#elif defined(__GNUC__) && !defined(GPULOG_INERT) && !defined(GPULOG_NO_CAPTURE_WRAPPERS) &&       \
    !defined(GPULOG_AROUND)

/* Linters would object that the parameters lack CUDA's names, which a program may be using. */
#pragma GCC system_header

#define GPULOG_AROUND                                                                              \
  extern __inline__ __attribute__((__always_inline__, __gnu_inline__, __visibility__("default")))

/* `kind` is module or library. The first parameter is gpulog_code. */
#define GPULOG_AROUND_LOAD(Result, name, kind, arguments, ...)                                     \
  GPULOG_AROUND Result(name)(__VA_ARGS__) {                                                        \
    __typeof__(name) *volatile gpulog_load = name;                                                 \
    const Result gpulog_result = gpulog_load arguments;                                            \
    if (!gpulog_result)                                                                            \
      gpulog_private_after_##kind##_load(*gpulog_code);                                            \
    return gpulog_result;                                                                          \
  }

#define GPULOG_AROUND_MODULE_LOAD(name, Source)                                                    \
  GPULOG_AROUND_LOAD(CUresult, name, module, (gpulog_code, gpulog_from), CUmodule *gpulog_code,    \
                     const Source *gpulog_from)

#define GPULOG_AROUND_LIBRARY_LOAD(Result, name, Source, JitOption, Option)                        \
  GPULOG_AROUND_LOAD(                                                                              \
      Result, name, library,                                                                       \
      (gpulog_code, gpulog_from, gpulog_a, gpulog_b, gpulog_c, gpulog_d, gpulog_e, gpulog_f),      \
      struct CUlib_st **gpulog_code, const Source *gpulog_from, JitOption *gpulog_a,               \
      void **gpulog_b, unsigned gpulog_c, Option *gpulog_d, void **gpulog_e, unsigned gpulog_f)

#ifdef __cplusplus
extern "C" {
#endif

/* A program that finds the driver's functions itself may have given their names to pointers. */
#if defined(__cuda_cuda_h__) && CUDA_VERSION >= 12000 && !defined(cuModuleLoad) &&                 \
    !defined(cuModuleLoadData) && !defined(cuModuleLoadDataEx) &&                                  \
    !defined(cuModuleLoadFatBinary) && !defined(cuLibraryLoadData) &&                              \
    !defined(cuLibraryLoadFromFile)
GPULOG_AROUND_MODULE_LOAD(cuModuleLoad, char)
GPULOG_AROUND_MODULE_LOAD(cuModuleLoadData, void)
GPULOG_AROUND_MODULE_LOAD(cuModuleLoadFatBinary, void)
GPULOG_AROUND_LOAD(CUresult, cuModuleLoadDataEx, module,
                   (gpulog_code, gpulog_from, gpulog_a, gpulog_b, gpulog_c), CUmodule *gpulog_code,
                   const void *gpulog_from, unsigned gpulog_a, CUjit_option *gpulog_b,
                   void **gpulog_c)
GPULOG_AROUND_LIBRARY_LOAD(CUresult, cuLibraryLoadData, void, CUjit_option, CUlibraryOption)
GPULOG_AROUND_LIBRARY_LOAD(CUresult, cuLibraryLoadFromFile, char, CUjit_option, CUlibraryOption)
#endif

#ifdef __CUDA_RUNTIME_API_H__
#if CUDART_VERSION >= 12080 && !defined(cudaLibraryLoadData) && !defined(cudaLibraryLoadFromFile)
GPULOG_AROUND_LIBRARY_LOAD(cudaError_t, cudaLibraryLoadData, void, enum cudaJitOption,
                           enum cudaLibraryOption)
GPULOG_AROUND_LIBRARY_LOAD(cudaError_t, cudaLibraryLoadFromFile, char, enum cudaJitOption,
                           enum cudaLibraryOption)
#endif

GPULOG_AROUND cudaError_t(cudaStreamBeginCapture)(cudaStream_t stream,
                                                  enum cudaStreamCaptureMode mode) {
  __typeof__(cudaStreamBeginCapture) *volatile gpulog_begin = cudaStreamBeginCapture;
  const cudaError_t gpulog_result = gpulog_begin(stream, mode);
  if (gpulog_result == cudaSuccess)
    gpulog_private_follow_capture(stream);
  return gpulog_result;
}

#if CUDART_VERSION >= 12030
GPULOG_AROUND cudaError_t(cudaStreamBeginCaptureToGraph)(cudaStream_t stream, cudaGraph_t graph,
                                                         const cudaGraphNode_t *dependencies,
                                                         const cudaGraphEdgeData *dependencyData,
                                                         size_t numDependencies,
                                                         enum cudaStreamCaptureMode mode) {
  __typeof__(cudaStreamBeginCaptureToGraph) *volatile gpulog_begin = cudaStreamBeginCaptureToGraph;
  const cudaError_t gpulog_result =
      gpulog_begin(stream, graph, dependencies, dependencyData, numDependencies, mode);
  if (gpulog_result == cudaSuccess)
    gpulog_private_follow_capture(stream);
  return gpulog_result;
}
#endif

/* It destroys what kernels have logged while they were not bound to a ring. */
GPULOG_AROUND cudaError_t(cudaDeviceReset)(void) {
  __typeof__(cudaDeviceReset) *volatile gpulog_reset = cudaDeviceReset;
  gpulog_private_before_reset();
  return gpulog_reset();
}
#endif

#ifdef __cplusplus
}
#endif

#endif
