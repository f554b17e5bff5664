// GPULOG_ON_FULL=wait: no call of the program's can keep the host from making room.
#include "gpu/session.cuh"

#include <unistd.h>

static __device__ int symbol;

template <int Variant> static __global__ void fresh_kernel() {}

// Each call comes while a kernel waits for room, and blocks until that kernel has ended.
static void no_cuda_call_causes_a_loss() {
  session log(quiet_options(64 << 10, GPULOG_ON_FULL_WAIT));
  step_checker checker;
  log.take = std::ref(checker);
  int pageable = 0;
  void *on_device[2];
  void *pinned = nullptr;
  CHECK_CUDA(cudaMalloc(&on_device[0], 4));
  CHECK_CUDA(cudaMalloc(&on_device[1], 64 << 20));
  CHECK_CUDA(cudaMallocHost(&pinned, 4));
  const std::function<cudaError_t()> calls[] = {
      [&] { return cudaMemcpy(&pageable, on_device[0], 4, cudaMemcpyDeviceToHost); },
      [&] { return cudaFree(on_device[1]); },
      [&] { return cudaFreeHost(pinned); },
      [&] { return cudaMemcpyToSymbol(symbol, &pageable, 4); },
      [] { return cudaDeviceSetLimit(cudaLimitStackSize, 2048); },
      [] { return fresh_kernel<0><<<1, 1>>>(), cudaGetLastError(); },
      [] {
        for (int i = 0; i < 5000; i++)
          fresh_kernel<1><<<1, 1>>>();
        return cudaGetLastError();
      },
      [] { return cudaDeviceSynchronize(); },
      [&] { return cudaMalloc(&on_device[1], 64 << 20); },
      [&] { return cudaMallocHost(&pinned, 4); }};
  fresh_kernel<1><<<1, 1>>>();
  int launches = 0;
  for (const auto &call : calls) {
    log_steps<<<100, 256>>>(launches++ * 10, 10);
    CHECK_CUDA(call());
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(checker.count, launches * 256000);
  }
  CHECK_EQUAL(log.stats().lost, 0);
}

static __global__ void count_to_the_end(volatile int *finished, int first_step) {
  for (int step = first_step; step < first_step + 1000; step++)
    gpulog("%d %d %u", global_thread(), step, seal(global_thread(), step));
  __syncthreads();
  if (!threadIdx.x)
    finished[blockIdx.x] = 1;
}

// Were each of the 1,000 steps to wait its five seconds, the sink would give up first.
static void a_stalled_host_turns_waits_into_counted_drops() {
  volatile int *finished = mapped_words();
  session log(quiet_options(16 << 10, GPULOG_ON_FULL_WAIT));
  step_checker checker;
  log.take = [&](const gpulog_record &record) {
    for (int waited = 0; !(finished[0] && finished[1]); waited++, usleep(100000))
      CHECK(waited < 600);
    checker(record);
  };
  count_to_the_end<<<2, 256>>>(finished, 0);
  CHECK_OK(gpulog_drain());
  unsigned long long lost = log.stats().lost;
  CHECK(lost > 0);
  CHECK_EQUAL(checker.count + lost, 512000);
  count_to_the_end<<<2, 256>>>(finished, 1000);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(checker.count + lost, 2 * 512000);
}

TEST_MAIN(TEST(no_cuda_call_causes_a_loss), TEST(a_stalled_host_turns_waits_into_counted_drops))
