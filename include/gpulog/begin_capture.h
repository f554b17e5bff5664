/* Tells the library of each graph capture that this file begins, so that a drain can leave it
 * alone, and of each reset. These are CUDA's own functions, redefined for inlining as
 * _FORTIFY_SOURCE does with the C library's: unlike a macro, that changes no name. Their addresses
 * are still CUDA's, and a call through a volatile pointer is not inlined. */
#ifndef GPULOG_GPULOG_H
#include <gpulog/gpulog.h>
#elif defined(__CUDA_RUNTIME_API_H__) && defined(__GNUC__) && !defined(GPULOG_INERT) &&            \
    !defined(GPULOG_NO_CAPTURE_WRAPPERS) && !defined(GPULOG_BEGIN_CAPTURE_H)
#define GPULOG_BEGIN_CAPTURE_H

#define GPULOG_AROUND                                                                              \
  extern __inline__ __attribute__((__always_inline__, __gnu_inline__, __visibility__("default")))

#ifdef __cplusplus
extern "C" {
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

/* A reset destroys what kernels have logged while they were not bound to a ring. */
GPULOG_AROUND cudaError_t(cudaDeviceReset)(void) {
  __typeof__(cudaDeviceReset) *volatile gpulog_reset = cudaDeviceReset;
  gpulog_private_before_reset();
  return gpulog_reset();
}

#ifdef __cplusplus
}
#endif

#endif
