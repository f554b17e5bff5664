// What a site costs a kernel when it never fires. Each kernel has values that live across the call.
#include "measure.cuh"

enum call { no_call, by_printf, by_warn, by_error, by_assert, by_gpulog_printf, call_count };

#define GUARD(wrong, ...)                                                                          \
  if constexpr (Call == by_assert)                                                                 \
    gpulog_assert(!(wrong), __VA_ARGS__);                                                          \
  else if (wrong) {                                                                                \
    if constexpr (Call == by_printf)                                                               \
      printf(__VA_ARGS__);                                                                         \
    else if constexpr (Call == by_warn)                                                            \
      gpulog_warn(__VA_ARGS__);                                                                    \
    else if constexpr (Call == by_error)                                                           \
      gpulog_error(__VA_ARGS__);                                                                   \
    else if constexpr (Call == by_gpulog_printf)                                                   \
      gpulog_printf(__VA_ARGS__);                                                                  \
  }

constexpr int length = 1 << 26;

template <call Call, int Copy> __global__ void guarded_saxpy(float *y, float *x) {
  const int i = global_thread();
  const float sum = 2 * x[i] + y[i];
  GUARD(sum < 0, "y[%d] = %f\n", i, sum)
  y[i] = sum;
}

template <call Call, int Copy> __global__ void guarded_adam(float *weights, float *gradients) {
  const int i = global_thread();
  float *means = weights + length, *squares = gradients + length;
  const float gradient = gradients[i];
  const float mean = 0.9F * means[i] + 0.1F * gradient;
  const float square = 0.999F * squares[i] + 0.001F * gradient * gradient;
  means[i] = mean;
  squares[i] = square;
  const float step = mean / (sqrtf(square + 1) + 1e-8F);
  GUARD(!isfinite(step), "i=%d g=%f m=%f v=%f\n", i, gradient, mean, square)
  weights[i] -= 1e-3F * (step + 0.1F * weights[i]);
}

// Solves x^3 + x = goal by halving. Each copy's site has other constants, and that alone can decide
// whether ptxas computes the loop's values twice to spare registers.
template <call Call, int Copy> __device__ __forceinline__ void solve(float *roots, float *goals) {
  const int i = global_thread();
  const double goal = goals[i];
  double low = 0, high = 10, middle = 0;
  for (int turn = 0; turn < 40; turn++) {
    middle = (low + high) / 2;
    const double miss = middle * middle * middle + middle - goal;
    GUARD(miss != miss, "%g in [%g, %g] for %g at %d\n", miss, low, high, goal, i)
    (miss > 0 ? high : low) = middle;
  }
  roots[i] = goal ? float(middle) : 0;
}

template <call Call, int Copy> __global__ void guarded_loop(float *roots, float *goals) {
  solve<Call, Copy>(roots, goals);
}

template <call Call, int Copy>
__global__ void __launch_bounds__(256, 4) bounded_loop(float *roots, float *goals) {
  solve<Call, Copy>(roots, goals);
}

// Eight guards in one loop, with next to no work between them.
template <call Call, int Copy> __global__ void guarded_stages(float *results, float *inputs) {
  const int i = global_thread();
  float x = inputs[i];
#pragma unroll 1
  for (int turn = 0; turn < 10; turn++) {
#pragma unroll
    for (int stage = 0; stage < 8; stage++) {
      x = x * x * 0.5F;
      GUARD(x != x, "i=%d turn=%d stage=%d\n", i, turn, stage)
    }
  }
  results[i] = x;
}

// Square matrices of 2,048, in tiles of 32.
template <call Call, int Copy> __global__ void guarded_matmul(float *a, float *b) {
  constexpr int size = 2048, tile = 32, tiles = size / tile;
  __shared__ float a_tile[tile][tile], b_tile[tile][tile];
  const int column = threadIdx.x % tile, row = threadIdx.x / tile;
  const int top = blockIdx.x / tiles * tile, left = blockIdx.x % tiles * tile;
  float sum = 0;
  for (int step = 0; step < tiles; step++) {
    a_tile[row][column] = a[(top + row) * size + step * tile + column];
    b_tile[row][column] = b[(step * tile + row) * size + left + column];
    __syncthreads();
    for (int k = 0; k < tile; k++)
      sum += a_tile[row][k] * b_tile[k][column];
    GUARD(sum != sum, "c[%d][%d] = %f at %d\n", top + row, left + column, sum, step)
    __syncthreads();
  }
  a[length + (top + row) * size + left + column] = sum;
}

#define EACH_CALL(kernel, copy)                                                                    \
  {                                                                                                \
    kernel<no_call, copy>, kernel<by_printf, copy>, kernel<by_warn, copy>, kernel<by_error, copy>, \
        kernel<by_assert, copy>, kernel<by_gpulog_printf, copy>                                    \
  }

struct idle_case {
  std::string name;
  int threads;
  void (*kernels[call_count])(float *, float *);
  int elements = length;
};

template <int... Copies> static std::vector<idle_case> all_cases() {
  return {{"saxpy", 256, EACH_CALL(guarded_saxpy, 0)},
          {"wide_saxpy", 1024, EACH_CALL(guarded_saxpy, 0)},
          {"adam", 512, EACH_CALL(guarded_adam, 0)},
          {"matmul", 1024, EACH_CALL(guarded_matmul, 0), 2048 * 2048},
          {"stages", 256, EACH_CALL(guarded_stages, 0)},
          {"loop" + std::to_string(Copies), 256, EACH_CALL(guarded_loop, Copies)}...,
          {"bounded" + std::to_string(Copies), 256, EACH_CALL(bounded_loop, Copies)}...};
}

void measure_idle() {
  const char *const calls[] = {"plain", "printf", "warn", "error", "assert", "gpulog_printf"};
  auto *a = device_array<float>(2 * length);
  auto *b = device_array<float>(2 * length);
  MUST(gpulog_init(NULL));
  for (const auto &[name, threads, kernels, elements] : all_cases<0, 1, 2, 3, 4, 5, 6, 7>()) {
    // They take turns, so that a change in the GPU's pace falls on all.
    std::vector<double> samples[call_count];
    for (size_t turn = 0; turn < 21 * call_count; turn++)
      samples[turn % call_count].push_back(
          gpu_seconds([&, kernel = kernels[turn % call_count], size = threads, all = elements] {
            kernel<<<all / size, size>>>(a, b);
          }));
    for (size_t i = 0; i < call_count; i++) {
      cudaFuncAttributes facts;
      MUST(cudaFuncGetAttributes(&facts, kernels[i]));
      report("idle_" + name + "_" + calls[i], median(samples[i]));
      report("registers_" + name + "_" + calls[i], facts.numRegs);
    }
  }
  MUST(gpulog_shutdown());
}
