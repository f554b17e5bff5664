// What logging costs a Hopper matrix loop: one thread logs while 64 multiplies are in flight.
// tests/compile/machine_code.sh checks that ptxas does not serialize such a loop.
#include "measure.cuh"

constexpr bench_shape shape{1024 * 128, 128, 64, 5};

#define EIGHT(at)                                                                                  \
  "+f"(sum[at]), "+f"(sum[at + 1]), "+f"(sum[at + 2]), "+f"(sum[at + 3]), "+f"(sum[at + 4]),       \
      "+f"(sum[at + 5]), "+f"(sum[at + 6]), "+f"(sum[at + 7])

template <logger Logger> __global__ void multiply_async([[maybe_unused]] float *out) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(128) unsigned halves[1024];
  for (int k = threadIdx.x; k < 1024; k += blockDim.x)
    halves[k] = 0;
  __syncthreads();
  // The address, and the strides between blocks of 8 by 8 values, all in units of 16 bytes.
  unsigned long long matrix = __cvta_generic_to_shared(halves) / 16 | 8 << 16 | 16ULL << 32;
  int i = global_thread();
  float x = bench_x(i);
  float sum[32] = {};
  for (int step = 0; step < shape.steps; step++) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int part = 0; part < 64; part++)
      asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                   "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                   "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, "
                   "%31}, %32, %32, 1, 1, 1, 0, 0;"
                   : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)
                   : "l"(matrix));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    if (threadIdx.x == 0)
      log_record<Logger>(i, step, x + step);
    __syncwarp();
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  for (float value : sum)
    out[i] += value;
#endif
}

void measure_wgmma() {
  int major = 0;
  MUST(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major != 9)
    return;
  auto *out = device_array<float>(shape.threads);
  auto launch = [&](auto kernel) {
    return [=] { kernel<<<shape.threads / shape.stride, shape.stride>>>(out); };
  };
  report("wgmma_plain",
         median_of(5, [&] { return gpu_seconds(launch(multiply_async<no_logger>)); }));
  report("wgmma_gpulog", logging_seconds(with_ring(0), shape, launch(multiply_async<with_gpulog>)));
}
