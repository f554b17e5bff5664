// The kernel that nvrtc.c loads: compiled there at run time, and by nvcc -cubin -DGPULOG_MODULE.
#include <gpulog/gpulog.cuh>

extern "C" __global__ void squares(int first) {
  int number = first + threadIdx.x;
  gpulog("%d squared is %d", number, number * number);
}
