/* Also compiled as C++ and as CUDA. */
#include <cuda.h>
#include <cuda_runtime_api.h>

/* As a program that traces its calls has. */
#ifndef cudaStreamBeginCapture
#define cudaStreamBeginCapture(stream, mode) (puts("begin"), cudaStreamBeginCapture(stream, mode))
#endif

#include <gpulog/gpulog.h>

cudaError_t begin(cudaStream_t stream) {
  return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
}

CUresult load(CUmodule *module) {
  return cuModuleLoad(module, "kernels.cubin");
}
