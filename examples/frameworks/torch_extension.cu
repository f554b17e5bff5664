// Two PyTorch operators that log. torch_extension.py builds and runs them.
#include <gpulog/gpulog.cuh>

#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

constexpr int block_size = 128;

__global__ void scale_kernel(at::BFloat16 *x, float factor, int64_t count) {
  int64_t i = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (i < count) {
    x[i] = x[i] * factor;
    gpulog("x[%d] = %g", i, x[i]);
  }
}

// It trusts its indices, so a bad one overruns `out`.
__global__ void mark_kernel(at::BFloat16 *out, const int64_t *indices, int64_t count) {
  int64_t i = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (i < count) {
    int64_t index = indices[i];
    gpulog_vars(i, index);
    out[index] = 1.0F;
  }
}

static unsigned blocks_for(const at::Tensor &tensor) {
  TORCH_CHECK(tensor.is_cuda() && tensor.is_contiguous(), "needs a contiguous tensor on the GPU");
  return (tensor.numel() + block_size - 1) / block_size;
}

static void scale(at::Tensor x, double factor) {
  scale_kernel<<<blocks_for(x), block_size, 0, c10::cuda::getCurrentCUDAStream()>>>(
      x.data_ptr<at::BFloat16>(), factor, x.numel());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

static void mark(at::Tensor out, const at::Tensor &indices) {
  mark_kernel<<<blocks_for(indices), block_size, 0, c10::cuda::getCurrentCUDAStream()>>>(
      out.data_ptr<at::BFloat16>(), indices.data_ptr<int64_t>(), indices.numel());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

TORCH_LIBRARY(example, library) {
  library.def("scale_(Tensor(a!) x, float factor) -> ()", scale);
  library.def("mark_(Tensor(a!) out, Tensor indices) -> ()", mark);
}
