// Programs that make their own contexts, fill the GPU, or have a slow sink.
#include "gpu/session.cuh"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <thread>

// CUDA must not have started in this process, so each test has a child. Returns its stderr.
static std::string errors_of(void (*program)()) {
  int ends[2];
  CHECK(!pipe(ends));
  const pid_t child = fork();
  if (!child) {
    dup2(ends[1], STDERR_FILENO);
    require_gpu();
    program();
    exit(0);
  }
  close(ends[1]);
  const std::string said = read_to_end(ends[0]);
  int status = 0;
  CHECK_EQUAL(waitpid(child, &status, 0), child);
  fputs(said.c_str(), stderr);
  if (status)
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
  return said;
}

static void a_context_that_the_program_made_logs() {
  errors_of([] {
    CUcontext context;
    auto create = PFN_cuCtxCreate_v3020(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxCreate_v2"));
    CHECK_EQUAL(create(&context, 0, 0), CUDA_SUCCESS);
    session log;
    log_steps<<<1, 2>>>(0, 1);
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(log.records.size(), 2);
    log_steps<<<1, 2>>>(1, 1000);
    std::thread([&] { CHECK_OK(log.stop()); }).join();
    CHECK_EQUAL(log.records.size(), 2002);
    log_steps<<<1, 2>>>(0, 1);
    CHECK_CUDA(cudaDeviceSynchronize());
  });
}

static __global__ void log_then_stop(int *nowhere, double seconds) {
  gpulog("thread %d", global_thread());
  __syncthreads();
  if (seconds)
    await_flag(nullptr, seconds);
  else
    *nowhere = 1;
}

template <bool Hangs> static void stop_on_a_full_gpu() {
  gpulog_options options = quiet_options();
  options.timeout = Hangs ? 0.5 : 0;
  CHECK_OK(gpulog_init(&options));
  log_then_stop<<<1, 1>>>(nullptr, 1e-3);
  CHECK_OK(gpulog_drain());
  size_t available, total;
  void *taken;
  for (size_t size = 1 << 30; size >= 2 << 20; size /= 2)
    while (!cudaMemGetInfo(&available, &total) && available >= size + (100 << 20))
      CHECK_CUDA(cudaMalloc(&taken, size));
  log_then_stop<<<1, 64>>>(nullptr, Hangs ? 5 : 0);
  CHECK_EQUAL(gpulog_drain(), Hangs ? GPULOG_ERROR_TIMEOUT : GPULOG_ERROR_CUDA);
}

static void a_full_gpu_gives_the_records_when_the_program_has_ended() {
  const std::string after_fault = errors_of(stop_on_a_full_gpu<false>);
  CHECK_CONTAINS(after_fault.c_str(), "the GPU is full");
  CHECK_CONTAINS(after_fault.c_str(), "gpulog-rescue saved 64 records");
  const std::string after_hang = errors_of(stop_on_a_full_gpu<true>);
  CHECK_CONTAINS(after_hang.c_str(), "the GPU is full");
  CHECK_CONTAINS(after_hang.c_str(), "gpulog-rescue saved 64 records");
}

// One batch takes this sink far longer than the keeper waits for one that stands still.
static void wait_loses_nothing_behind_a_slow_sink() {
  errors_of([] {
    session log(quiet_options(512 << 10, GPULOG_ON_FULL_WAIT));
    unsigned count = 0;
    log.take = [&](const gpulog_record &) {
      if (++count < 2000)
        usleep(1000);
    };
    log_steps<<<64, 256>>>(0, 100);
    CHECK_OK(log.stop());
    CHECK_EQUAL(count, 64 * 256 * 100);
  });
}

TEST_MAIN(TEST(a_context_that_the_program_made_logs),
          TEST(a_full_gpu_gives_the_records_when_the_program_has_ended),
          TEST(wait_loses_nothing_behind_a_slow_sink))
