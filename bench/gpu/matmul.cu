// What logging costs a tiled matrix multiply: one thread of each block logs at each tile.
#include "measure.cuh"

constexpr int size = 2048;
constexpr int tile = 32;
constexpr int tiles = size / tile;

template <logger Logger>
__device__ __forceinline__ void multiply_tiles(const float *a, const float *b, float *c) {
  __shared__ float a_tile[tile][tile], b_tile[tile][tile];
  int column = threadIdx.x, row = threadIdx.y;
  int top = blockIdx.y * tile, left = blockIdx.x * tile;
  int i = (blockIdx.y * tiles + blockIdx.x) * tile * tile;
  float x = bench_x(i);
  float sum = 0;
  for (int step = 0; step < tiles; step++) {
    a_tile[row][column] = a[(top + row) * size + step * tile + column];
    b_tile[row][column] = b[(step * tile + row) * size + left + column];
    __syncthreads();
    if (row == 0 && column == 0)
      log_record<Logger>(i, step, x + step);
    for (int k = 0; k < tile; k++)
      sum += a_tile[row][k] * b_tile[k][column];
    __syncthreads();
  }
  c[(top + row) * size + left + column] = sum;
}

template <logger Logger> __global__ void multiply(const float *a, const float *b, float *c) {
  multiply_tiles<Logger>(a, b, c);
}

// Other architectures have no room for a second block of this size.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define BOUNDS __launch_bounds__(tile *tile, 2)
#else
#define BOUNDS __launch_bounds__(tile *tile)
#endif

__global__ void BOUNDS multiply_within_bounds(const float *a, const float *b, float *c) {
  multiply_tiles<with_gpulog>(a, b, c);
}

void measure_matmul() {
  enlarge_printf_fifo();
  auto *a = device_array<float>(size * size);
  auto *b = device_array<float>(size * size);
  auto *c = device_array<float>(size * size);
  auto launch = [&](auto kernel) {
    return [=] { kernel<<<dim3(tiles, tiles), dim3(tile, tile)>>>(a, b, c); };
  };
  const bench_shape shape{size * size, tile * tile, tiles, 3};
  report("matmul_plain", median_of(5, [&] { return gpu_seconds(launch(multiply<no_logger>)); }));
  report("matmul_gpulog", logging_seconds(with_ring(0), shape, launch(multiply<with_gpulog>)));
  report("matmul_bounded", logging_seconds(with_ring(0), shape, launch(multiply_within_bounds)));
  report("matmul_printf", printf_seconds(shape, launch(multiply<built_in>)));
}
