// The old cuPrintf interface, on top of gpulog. Copy this file over a program's own.
#include <gpulog/cuprintf.cuh>
