/* Also compiled as C++ and as CUDA. */
#include <cuda.h>
#include <cuda_runtime_api.h>

/* As a program that traces its calls has. */
#ifndef cudaStreamBeginCapture
#define cudaStreamBeginCapture(stream, mode) (puts("begin"), cudaStreamBeginCapture(stream, mode))
#endif

/* The wrappers must leave these names alone. */
extern int path;
#define image 4

#include <gpulog/gpulog.h>

cudaError_t begin(cudaStream_t stream) {
  return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
}

CUresult load(CUmodule *loaded) {
  return cuModuleLoad(loaded, "kernels.cubin");
}
