#include "many_files.cuh"

__device__ void from_other_file(unsigned thread) {
  gpulog("across files, parity %u", thread % 2);
}

static __global__ void same_name() {
  from_inline("other");
  from_template(2);
  from_template(2.5F);
}

void launch_other_file() {
  same_name<<<3, 20>>>();
  from_kernel_template<1><<<1, 7>>>(2);
  from_kernel_template<2><<<1, 9>>>(2);
  from_template(20);
}
