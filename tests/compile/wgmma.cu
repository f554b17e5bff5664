// A Hopper matrix loop that logs with LOG while multiplies are in flight, and asserts between.
#include <gpulog/gpulog.cuh>

__global__ void multiply(float *out, unsigned long long a, unsigned long long b, int steps) {
  float sum[4] = {};
#ifdef COLLECT
  gpulog_collect_spans(16);
#define LOG(...)                                                                                   \
  { gpulog_span("in flight"); }
#endif
  for (int step = 0; step < steps; step++) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int part = 0; part < 4; part++)
      asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                   "{%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                   : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                   : "l"(a + 4 * step + part), "l"(b + 4 * step + part));
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    LOG("step %d of %d\n", step, steps);
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    gpulog_assert(sum[0] < 1000, "%f", sum[0]);
  }
  for (int i = 0; i < 4; i++)
    out[4 * threadIdx.x + i] = sum[i];
}
