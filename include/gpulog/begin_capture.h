/* Tells the library of each graph capture that this file begins, so that a drain can leave it
 * alone. These are CUDA's own functions, redefined for inlining as _FORTIFY_SOURCE does with the C
 * library's: unlike a macro, that changes no name and no address. */
#ifndef GPULOG_GPULOG_H
#include <gpulog/gpulog.h>
#elif defined(__CUDA_RUNTIME_API_H__) && defined(__GNUC__) && !defined(GPULOG_INERT) &&            \
    !defined(GPULOG_BEGIN_CAPTURE_H)
#define GPULOG_BEGIN_CAPTURE_H

/* In two steps, since CUDA's names are macros where each thread has its own default stream. */
#define GPULOG_SYMBOL(name) GPULOG_SYMBOL_TEXT(name)
#define GPULOG_SYMBOL_TEXT(name) __asm__(#name)
#define GPULOG_AROUND extern __inline__ __attribute__((__always_inline__, __gnu_inline__))

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t gpulog_private_begin_capture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
    GPULOG_SYMBOL(cudaStreamBeginCapture);

GPULOG_AROUND cudaError_t cudaStreamBeginCapture(cudaStream_t stream,
                                                 enum cudaStreamCaptureMode mode) {
  const cudaError_t error = gpulog_private_begin_capture(stream, mode);
  if (error == cudaSuccess)
    gpulog_private_follow_capture(stream);
  return error;
}

#if CUDART_VERSION >= 12030
cudaError_t gpulog_private_begin_capture_to_graph(cudaStream_t stream, cudaGraph_t graph,
                                                  const cudaGraphNode_t *dependencies,
                                                  const cudaGraphEdgeData *dependencyData,
                                                  size_t numDependencies,
                                                  enum cudaStreamCaptureMode mode)
    GPULOG_SYMBOL(cudaStreamBeginCaptureToGraph);

GPULOG_AROUND cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                                        const cudaGraphNode_t *dependencies,
                                                        const cudaGraphEdgeData *dependencyData,
                                                        size_t numDependencies,
                                                        enum cudaStreamCaptureMode mode) {
  const cudaError_t error = gpulog_private_begin_capture_to_graph(
      stream, graph, dependencies, dependencyData, numDependencies, mode);
  if (error == cudaSuccess)
    gpulog_private_follow_capture(stream);
  return error;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
