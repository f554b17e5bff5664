# shellcheck shell=sh
# A file that declares cuPrintf's host calls itself links with any number of files that include it.
. "$SOURCE/tests/support/script.sh"

cat >main.cpp <<'END'
#include <cuda_runtime_api.h>
extern "C" cudaError_t cudaPrintfInit(size_t length = 1048576);
extern "C" cudaError_t cudaPrintfDisplay(void *stream = NULL, bool ids = false);
extern "C" void cudaPrintfEnd();
void greet();
int main() {
  if (cudaPrintfInit())
    return 1;
  greet();
  const cudaError_t error = cudaPrintfDisplay();
  cudaPrintfEnd();
  return error;
}
END
printf '#include "cuPrintf.cu"\nvoid greet() { cuPrintf("hello %%d\\n", 7); }\n' >one.cu
echo '#include "cuPrintf.cuh"' >other.cu
nvcc -I"$SOURCE/device/cuprintf" main.cpp one.cu other.cu -L"$BUILD/lib" -lgpulog -o program
GPULOG_DEVICES=none LD_LIBRARY_PATH=$BUILD/lib:${LD_LIBRARY_PATH-} ./program >printed
contains printed 'hello 7'
