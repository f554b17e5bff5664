#include "cuPrintf.cu"

__global__ void greet() {
  cuPrintf("thread %u\n", threadIdx.x);
}

int main() {
  cudaPrintfInit();
  greet<<<1, 2>>>();
  cudaPrintfDisplay();
  cudaPrintfEnd();
}
