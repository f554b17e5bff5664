#include "every_call.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

__global__ void every_call(const float *values, __half half, __nv_bfloat16 brain,
                           __nv_fp8_e4m3 tiny, float4 four) {
  gpulog_assert(values);
  log_every_call(int(threadIdx.x), values);
  gpulog("%f %f %f %f %u", half, brain, tiny, four, threadIdx);
}

#ifdef __CUDACC_EXTENDED_LAMBDA__
template <class Function> __global__ void apply(Function function) {
  function(threadIdx.x);
}

void launch_lambdas() {
  apply<<<1, 1>>>([] __device__(unsigned index) { gpulog("device %u", index); });
  apply<<<1, 1>>>([] __host__ __device__(unsigned index) { gpulog_printf("both %u\n", index); });
}
#endif

int main() {
  gpulog_init(NULL);
  GPULOG_CHECK(cudaSetDevice(0));
  gpulog_launch(every_call, 1, 32, 0, 0, nullptr, __half(), __nv_bfloat16(), __nv_fp8_e4m3(),
                float4());
  gpulog_drain_stream(0);
  gpulog_drain();
  return gpulog_shutdown();
}
