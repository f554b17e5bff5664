// Code that logs from a header, and so from each file that includes it.
#ifndef TESTS_BUILDS_MANY_FILES_CUH
#define TESTS_BUILDS_MANY_FILES_CUH

#include <gpulog/gpulog.cuh>

inline __device__ __noinline__ void from_inline(const char *file) {
  gpulog("inline in %s", file);
}

template <class T> __host__ __device__ void from_template(T value) {
  gpulog_vars(value);
}

template <int Number> __global__ void from_kernel_template(int file) {
  gpulog("kernel %d of file %d", Number, file);
}

// Only with -rdc can a kernel call it from another file.
__device__ void from_other_file(unsigned thread);

void launch_other_file();

#endif
