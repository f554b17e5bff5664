// Which elements does each thread own? CuTe's print_tensor calls printf once an element, so the
// rows of different threads run into each other. With GPULOG_JOIN=on they stay whole.
//
//   nvcc -std=c++17 --expt-relaxed-constexpr -I cutlass/include cute.cu
//        -include gpulog/redirect_printf.cuh $(pkg-config --cflags --libs gpulog)
#include <cute/tensor.hpp>
#include <gpulog/gpulog.cuh>

using namespace cute;

__global__ void partition() {
  __shared__ half_t memory[4 * 8];
  auto matrix = make_tensor(make_smem_ptr(memory), Layout<Shape<_4, _8>, Stride<_8, _1>>{});
  for (unsigned i = threadIdx.x; i < 4 * 8; i += blockDim.x)
    memory[i] = half_t(float(i));
  __syncthreads();

  auto mine = local_partition(matrix, Layout<Shape<_2, _2>>{}, threadIdx.x);
  // Static integers and half_t are numbers, and a tensor can be indexed.
  gpulog("thread %u owns %dx%d: %g", threadIdx.x, size<0>(mine), size<1>(mine),
         gpulog_array(mine, size(mine)));
  print_tensor(mine, false);
}

int main() {
  if (gpulog_init(NULL) != GPULOG_OK)
    return 1;
  partition<<<1, 4>>>();
  return gpulog_shutdown();
}
