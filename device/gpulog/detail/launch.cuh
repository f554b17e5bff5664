// gpulog_launch. Its functions are static so that they call this file's copy of cudart: an inline
// function could bind to another library's.
#ifndef GPULOG_DETAIL_LAUNCH_CUH
#define GPULOG_DETAIL_LAUNCH_CUH

#include <gpulog/detail/overloads.cuh>
#include <gpulog/detail/private.h>

namespace gpulog_detail {

// The kernel alone decides the types, so that NULL and braces convert as they do in a launch.
template <class T> struct as_declared { using type = T; };

template <class T> using handed_on = typename either<__is_constructible(T, T &&), T &&, T &>::type;

template <class... Parameters>
static cudaError_t launch(const char *file, int line, const char *call,
                          void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                          cudaStream_t stream,
                          typename as_declared<Parameters>::type... arguments) {
#ifdef GPULOG_INERT
  (void)file, (void)line, (void)call;
  kernel<<<grid, block, shared_bytes, stream>>>(static_cast<handed_on<Parameters>>(arguments)...);
  return cudaGetLastError();
#else
  gpulog_private_launch facts = {
      file, line, call, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, 0,
      0,    0,    0};
  gpulog_private_before_launch(&facts, cudaGetLastError());
  cudaFunction_t function = nullptr;
  // The launch will fail in the same way.
  if (cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(kernel)) != cudaSuccess)
    cudaGetLastError();
  gpulog_private_note_launch(function, gpulog_own_stream(stream));
  kernel<<<grid, block, shared_bytes, stream>>>(static_cast<handed_on<Parameters>>(arguments)...);
  gpulog_private_confirm_launch();
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) {
    gpulog_private_follow_capture(stream);
  } else {
    cudaFuncAttributes attributes;
    if (cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess) {
      facts.max_threads = attributes.maxThreadsPerBlock;
      facts.registers = attributes.numRegs;
      facts.max_dynamic_shared = attributes.maxDynamicSharedSizeBytes;
      facts.static_shared = attributes.sharedSizeBytes;
    }
    cudaGetLastError();
  }
  gpulog_private_after_launch(&facts, error);
  return error;
#endif
}

} // namespace gpulog_detail

#endif
