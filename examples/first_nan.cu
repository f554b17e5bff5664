// A softmax gives NaN. Every row logs its steps, and the log says which step went wrong first.
// usage: first_nan LOG, then gpulog-dump --where nonfinite --head 3 LOG
#include <gpulog/gpulog.cuh>

#include <algorithm>
#include <cmath>
#include <thread>
#include <vector>

constexpr int rows = 4096;
constexpr int columns = 16;

// The bug: the row's maximum should be subtracted first, since expf overflows above 88.7.
__host__ __device__ void softmax(float *values, int row) {
  float *x = values + row * columns;
  float sum = 0;
  for (int column = 0; column < columns; column++) {
    float power = expf(x[column]);
    gpulog("row %d: exp(%g) = %g", row, x[column], power);
    x[column] = power;
    sum += power;
  }
  for (int column = 0; column < columns; column++) {
    float share = x[column] / sum;
    gpulog("row %d: %g / %g = %g", row, x[column], sum, share);
    x[column] = share;
  }
}

__global__ void softmax_rows(float *values) {
  softmax(values, blockIdx.x * blockDim.x + threadIdx.x);
}

static void run_on_gpu(std::vector<float> &values) {
  size_t bytes = values.size() * sizeof(float);
  float *copy = nullptr;
  GPULOG_CHECK(cudaMalloc(&copy, bytes));
  GPULOG_CHECK(cudaMemcpy(copy, values.data(), bytes, cudaMemcpyHostToDevice));
  softmax_rows<<<rows / 128, 128>>>(copy);
  gpulog_drain();
  GPULOG_CHECK(cudaMemcpy(values.data(), copy, bytes, cudaMemcpyDeviceToHost));
  GPULOG_CHECK(cudaFree(copy));
}

static void run_on_cpu(std::vector<float> &values) {
  constexpr int count = 4;
  std::vector<std::thread> threads;
  for (int first = 0; first < count; first++)
    threads.emplace_back([&values, first] {
      for (int row = first; row < rows; row += count)
        softmax(values.data(), row);
    });
  for (std::thread &thread : threads)
    thread.join();
}

int main(int argc, char **argv) {
  int gpus = 0;
  cudaError_t no_gpu = cudaGetDeviceCount(&gpus);
  if (no_gpu)
    printf("No usable GPU (%s), so the same code runs on CPU threads.\n", cudaGetErrorName(no_gpu));

  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.file = argc > 1 ? argv[1] : "first_nan.gpulog";
  options.devices = no_gpu ? "none" : "current";
  if (gpulog_init(&options) != GPULOG_OK)
    return 1;

  std::vector<float> values(rows * columns);
  for (int i = 0; i < rows * columns; i++)
    values[i] = float(i * 37 % 101) / 10 - 5;
  values[2718 * columns + 5] = 91.5f;
  (no_gpu ? run_on_cpu : run_on_gpu)(values);

  auto bad = std::count_if(values.begin(), values.end(), [](float x) { return std::isnan(x); });
  printf("%td of %zu results is NaN.\n", bad, values.size());
  return gpulog_shutdown();
}
