/* Also compiled as C++ and as CUDA. */
#include <cuda_runtime_api.h>

#include <gpulog/gpulog.h>

cudaError_t begin(cudaStream_t stream) {
  return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
}
