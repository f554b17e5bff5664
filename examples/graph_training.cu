// A training loop that replays a CUDA graph, with a NaN planted at step 37. It needs no init:
//
//   gpulog-run --file run.gpulog ./graph_training
//   gpulog-dump --where nonfinite --head 1 --before 1 run.gpulog
#include <gpulog/gpulog.cuh>

constexpr int blocks = 64, threads = 64, size = blocks * threads;

__device__ float inputs[size], weights[size], errors[size];

// Both kernels log from this one line.
__device__ float watched(float value) {
  gpulog("value=%.4f", value);
  return value;
}

// A filter of two taps, which learns to halve its input.
__global__ void forward() {
  const int i = blockIdx.x * threads + threadIdx.x, left = (i + size - 100) % size;
  const float x = inputs[i];
  gpulog("x=%.4f", x);
  errors[i] = watched((weights[i] + weights[left]) * sqrtf(x) - 0.5F * sqrtf(x));
}

__global__ void update() {
  const int i = blockIdx.x * threads + threadIdx.x, right = (i + 100) % size;
  weights[i] = watched(weights[i] - 0.05F * (errors[i] + errors[right]));
}

__global__ void load_batch(int step) {
  const int i = blockIdx.x * threads + threadIdx.x;
  inputs[i] = step == 37 && i == 1234 ? -1 : 1 + 0.5F * sinf(i * 0.004F + step * 0.3F);
}

int main() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t train;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  forward<<<blocks, threads, 0, stream>>>();
  update<<<blocks, threads, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&train, graph);
  for (int step = 0; step < 60; step++) {
    gpulog_mark(stream, "step", step);
    load_batch<<<blocks, threads, 0, stream>>>(step);
    cudaGraphLaunch(train, stream);
  }
  return GPULOG_CHECK(cudaDeviceSynchronize());
}
