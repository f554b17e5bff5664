// By default nothing is lost: neither a call of the program's nor a sink keeps the host from making
// room.
#include "gpu/session.cuh"

#include <sys/resource.h>
#include <unistd.h>

static __device__ int symbol;

template <int Variant> static __global__ void fresh_kernel() {}

// Each call comes while a kernel waits for room, and blocks until that kernel has ended.
static void no_cuda_call_causes_a_loss() {
  session log(quiet_options(64 << 10));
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

static void a_sink_that_waits_for_the_kernel_loses_nothing() {
  volatile int *finished = mapped_words();
  session log(quiet_options(16 << 10));
  step_checker checker;
  log.take = [&](const gpulog_record &record) {
    for (int waited = 0; !(finished[0] && finished[1]); waited++, usleep(100000))
      CHECK(waited < 600);
    checker(record);
  };
  for (int launches = 1; launches <= 2; launches++) {
    count_to_the_end<<<2, 256>>>(finished, launches * 1000);
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(checker.count, launches * 512000);
  }
}

static void nor_does_one_that_calls_cuda() {
  session log(quiet_options(1 << 20));
  step_checker checker;
  log.take = [&](const gpulog_record &record) {
    if (checker.count % 500000 == 0)
      CHECK_CUDA(cudaDeviceSynchronize());
    checker(record);
  };
  log_steps<<<100, 256>>>(0, 100);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(checker.count, 2560000);
}

static void a_hundred_million_records_pass_a_thread_that_sits_in_cudaMemcpy() {
  session log;
  step_checker checker{std::vector<int>(1 << 20), 0, true};
  log.take = std::ref(checker);
  int pageable = 0;
  log_steps<<<4096, 256>>>(0, 96);
  CHECK_CUDA(cudaMemcpyFromSymbol(&pageable, symbol, 4));
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(checker.count, 96 << 20);
  rusage usage;
  CHECK(!getrusage(RUSAGE_SELF, &usage));
  printf("peak: %ld MiB\n", usage.ru_maxrss >> 10);
  CHECK(usage.ru_maxrss < 512 << 10);
}

TEST_MAIN(TEST(a_hundred_million_records_pass_a_thread_that_sits_in_cudaMemcpy),
          TEST(no_cuda_call_causes_a_loss), TEST(a_sink_that_waits_for_the_kernel_loses_nothing),
          TEST(nor_does_one_that_calls_cuda))
