// Streams, polls, resets and forks.
#include "gpu/session.cuh"

#include <atomic>
#include <set>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

// words[0] releases it; words[1] says whether that came in time.
static __global__ void log_then_wait(volatile int *words) {
  gpulog("waiting");
  words[1] = await_flag(words, 5);
}

static void a_stream_drain_leaves_other_streams_running() {
  session log;
  volatile int *words = mapped_words();
  cudaStream_t slow, quick;
  CHECK_CUDA(cudaStreamCreateWithFlags(&slow, cudaStreamNonBlocking));
  CHECK_CUDA(cudaStreamCreateWithFlags(&quick, cudaStreamNonBlocking));
  // A kernel's first launch waits for those that are running.
  log_steps<<<1, 32, 0, quick>>>(0, 0);
  log_then_wait<<<1, 1, 0, slow>>>(words);
  log_steps<<<1, 32, 0, quick>>>(0, 1);
  CHECK_OK(gpulog_drain_stream(quick));
  CHECK(log.records.size() >= 32);
  words[0] = 1;
  CHECK_OK(gpulog_drain());
  CHECK(words[1]);
  CHECK_EQUAL(log.records.size(), 33);
}

static void records_come_while_the_kernel_runs() {
  for (double flush : {0.0, 0.01}) {
    gpulog_options options = quiet_options();
    options.flush = flush;
    volatile int *words = mapped_words();
    session log(options);
    log.take = [&](const gpulog_record &) { words[0] = 1; };
    log_then_wait<<<1, 1>>>(words);
    while (!flush && cudaStreamQuery(nullptr) == cudaErrorNotReady)
      CHECK_OK(gpulog_poll());
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK(words[1]);
  }
}

static void other_calls_leave_the_pending_error() {
  require_gpu();
  CHECK_EQUAL(cudaSetDevice(1000), cudaErrorInvalidDevice);
  session log;
  CHECK_OK(gpulog_poll());
  CHECK_OK(gpulog_attach());
  CHECK_OK(gpulog_configure("level", "debug"));
  CHECK_CONTAINS(gpulog_explain(cudaErrorMemoryAllocation), "MiB are free");
  CHECK_EQUAL(cudaGetLastError(), cudaErrorInvalidDevice);
  CHECK_OK(log.stop());
  CHECK_CUDA(cudaGetLastError());
}

static void a_forked_child_leaves_the_session_alone() {
  session log;
  log_steps<<<1, 32>>>(0, 1);
  pid_t child = fork();
  if (!child)
    _exit(gpulog_drain() == GPULOG_ERROR_USAGE && strstr(gpulog_last_error(), "fork") &&
                  gpulog_init(nullptr) == GPULOG_ERROR_USAGE
              ? 0
              : 1);
  int status = 1;
  CHECK_EQUAL(wait(&status), child);
  CHECK_EQUAL(status, 0);
  CHECK_EQUAL(wait(&status), -1);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 32);
}

static void a_reset_loses_nothing() {
  for (gpulog_on_full on_full : {GPULOG_ON_FULL_DROP, GPULOG_ON_FULL_WAIT}) {
    session log(quiet_options(0, on_full));
    log_steps<<<1, 32>>>(0, 1);
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaDeviceReset());
    log_steps<<<1, 32>>>(1, 1);
    CHECK_OK(gpulog_drain());
    CHECK(log.reports().empty());
    CHECK_EQUAL(log.records.size(), 64);
    log_steps<<<1, 32>>>(2, 1);
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaDeviceReset());
    CHECK_OK(log.stop());
    CHECK_EQUAL(log.records.size(), 96);
  }
}

TEST_MAIN(TEST(a_stream_drain_leaves_other_streams_running),
          TEST(records_come_while_the_kernel_runs), TEST(other_calls_leave_the_pending_error),
          TEST(a_forked_child_leaves_the_session_alone), TEST(a_reset_loses_nothing))
