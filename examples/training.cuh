// One step of training a linear classifier behind a layer norm, with a NaN guard in each kernel.
// The benchmark times it with and without the guards. Where a kernel holds many values, its guard
// comes after it has stored them, so that the call can have their registers.
#ifndef EXAMPLES_TRAINING_CUH
#define EXAMPLES_TRAINING_CUH

#include <gpulog/gpulog.cuh>

#include <cstdlib>

namespace training {

constexpr int batch = 2048, features = 4096, classes = 4096, threads = 256;

// Combines one value from each thread of the block, and gives all of them the result.
template <class Combine> __device__ float across_block(float value, Combine combine) {
  __shared__ float of_warp[threads / 32];
  for (int distance = 16; distance; distance /= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  __syncthreads();
  if (threadIdx.x % 32 == 0)
    of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warp[0];
  for (int warp = 1; warp < threads / 32; warp++)
    value = combine(value, of_warp[warp]);
  return value;
}

__device__ inline float block_sum(float value) {
  return across_block(value, [](float a, float b) { return a + b; });
}

// A block for each row.
template <bool Guarded> __global__ void layer_norm(const float *inputs, float *normal, int step) {
  const int first = blockIdx.x * features + threadIdx.x;
  float own[features / threads], sum = 0, squares = 0;
  for (int i = 0; i < features / threads; i++)
    sum += own[i] = inputs[first + i * threads];
  const float mean = block_sum(sum) / features;
  for (float value : own)
    squares += (value - mean) * (value - mean);
  const float scale = rsqrtf(block_sum(squares) / features + 1e-5F);
  for (int i = 0; i < features / threads; i++)
    normal[first + i * threads] = (own[i] - mean) * scale;
  if (Guarded && !isfinite(sum))
    gpulog_first(4, "layer norm: step %d, row %u sums to %g", step, blockIdx.x, sum);
}

// out = a b, or a' b if `Transposed`. A block makes 64 by 64 values, and a thread 4 by 4. Without
// its bounds, the guard would tempt ptxas to take more registers than four blocks can have.
template <bool Guarded, bool Transposed>
__global__ __launch_bounds__(threads, 4) void matmul(const float *a, const float *b, float *out,
                                                     int rows, int inner, int step) {
  __shared__ __align__(16) float a_tile[16][68], b_tile[16][64];
  const int top = blockIdx.y * 64, left = blockIdx.x * 64;
  const int y = threadIdx.x / 16 * 4, x = threadIdx.x % 16 * 4;
  float sums[4][4] = {};
  for (int start = 0; start < inner; start += 16) {
    for (int i = threadIdx.x; i < 16 * 64; i += threads) {
      if (Transposed)
        a_tile[i / 64][i % 64] = a[(start + i / 64) * rows + top + i % 64];
      else
        a_tile[i % 16][i / 16] = a[(top + i / 16) * inner + start + i % 16];
      b_tile[i / 64][i % 64] = b[(start + i / 64) * classes + left + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 16; k++)
      for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
          sums[row][column] += a_tile[k][y + row] * b_tile[k][x + column];
    __syncthreads();
  }
  float total = 0;
  for (int i = 0; i < 16; i++)
    total += sums[i / 4][i % 4];
  for (int i = 0; i < 16; i++)
    out[(top + y + i / 4) * classes + left + x + i % 4] = sums[i / 4][i % 4];
  if (Guarded && !isfinite(total))
    gpulog_first(4, "matmul: step %d, tile at %d, %d sums to %g", step, top + y, left + x, total);
}

// Turns each row of scores into the gradient of its cross-entropy. Row r has class r.
template <bool Guarded> __global__ void softmax(float *scores, float *loss, int step) {
  const int first = blockIdx.x * classes + threadIdx.x;
  float own[classes / threads], most = -INFINITY, sum = 0;
  for (int i = 0; i < classes / threads; i++)
    most = fmaxf(most, own[i] = scores[first + i * threads]);
  most = across_block(most, [](float a, float b) { return fmaxf(a, b); });
  for (float &value : own)
    sum += value = __expf(value - most);
  const float total = block_sum(sum);
  for (int i = 0; i < classes / threads; i++) {
    const bool right = i * threads + threadIdx.x == blockIdx.x;
    const float chance = __fdividef(own[i], total);
    if (right)
      atomicAdd(loss, -__logf(chance) / batch);
    scores[first + i * threads] = (chance - right) / batch;
  }
  if (Guarded && !isfinite(sum))
    gpulog_first(4, "softmax: step %d, row %u has maximum %g and sum %g", step, blockIdx.x, most,
                 sum);
}

template <bool Guarded>
__global__ void adam(float *weights, const float *gradients, float2 *moments, float rate,
                     int step) {
  const int i = blockIdx.x * threads + threadIdx.x;
  const float gradient = gradients[i];
  const float2 moment = {0.9F * moments[i].x + 0.1F * gradient,
                         0.999F * moments[i].y + 0.001F * gradient * gradient};
  const float change = rate * moment.x / (sqrtf(moment.y) + 1e-8F);
  if (Guarded && !isfinite(change))
    gpulog_first(4, "adam: step %d, weight %d has gradient %g", step, i, gradient);
  moments[i] = moment;
  weights[i] -= change;
}

static __global__ void make_up(float *inputs) {
  unsigned bits = (blockIdx.x * threads + threadIdx.x + 1) * 0x9e3779b1U;
  bits = (bits ^ bits >> 15) * 0x85ebca77U;
  inputs[blockIdx.x * threads + threadIdx.x] = float((bits ^ bits >> 13) % 2001) / 1000 - 1;
}

template <class T> T *zeros(size_t count) {
  T *made = nullptr;
  if (GPULOG_CHECK(cudaMalloc(&made, count * sizeof(T))) ||
      GPULOG_CHECK(cudaMemset(made, 0, count * sizeof(T))))
    exit(1);
  return made;
}

struct model {
  float *inputs = zeros<float>(batch * features), *normal = zeros<float>(batch * features);
  float *weights = zeros<float>(features * classes), *gradients = zeros<float>(features * classes);
  float2 *moments = zeros<float2>(features * classes);
  float *scores = zeros<float>(batch * classes), *loss = zeros<float>(1);

  model() {
    make_up<<<batch * features / threads, threads>>>(inputs);
  }

  // Hands `run` each part's name, and a function that launches it.
  template <bool Guarded, class Run> void train(int step, Run run) {
    const float rate = 1e-4F * sqrtf(1 - powf(0.999F, step + 1.F)) / (1 - powf(0.9F, step + 1.F));
    cudaMemsetAsync(loss, 0, sizeof *loss);
    run("layer_norm", [&] { layer_norm<Guarded><<<batch, threads>>>(inputs, normal, step); });
    run("forward", [&] {
      matmul<Guarded, false><<<dim3(classes / 64, batch / 64), threads>>>(normal, weights, scores,
                                                                          batch, features, step);
    });
    run("softmax", [&] { softmax<Guarded><<<batch, threads>>>(scores, loss, step); });
    run("backward", [&] {
      matmul<Guarded, true><<<dim3(classes / 64, features / 64), threads>>>(
          normal, scores, gradients, features, batch, step);
    });
    run("adam", [&] {
      adam<Guarded>
          <<<features * classes / threads, threads>>>(weights, gradients, moments, rate, step);
    });
  }
};

} // namespace training

#endif
