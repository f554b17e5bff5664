// An old program's source, with both spellings of the include.
#include "cuPrintf.cu"
#include "cuPrintf.cuh"

__global__ void greet(const char *format, int *recorded) {
  cuPrintfRestrict(0, CUPRINTF_UNRESTRICTED);
  cuPrintf("hello\n");
  *recorded = cuPrintf(format, threadIdx.x, 1.5F, "text", 1LL << 40);
}

int main() {
  cudaError_t error = cudaPrintfInit();
  greet<<<2, 2>>>(nullptr, nullptr);
  cudaThreadSynchronize();
  cudaPrintfDisplay();
  cudaPrintfDisplay(stderr, true);
  cudaPrintfEnd();
  return error;
}
