// The program starts on its main thread, and OpenMP threads then share out the GPUs.
#include "gpu/session.cuh"

#include <omp.h>

static void a_bad_ordinal_is_blamed_on_its_own_thread_and_call() {
  constexpr int threads = 4;
  gpulog_options options = quiet_options();
  options.devices = "all";
  session log(options);
  int devices = 0;
  CHECK_CUDA(cudaGetDeviceCount(&devices));
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    CHECK_CUDA(GPULOG_CHECK(cudaSetDevice(thread % devices)));
    if (thread == 2)
      cudaSetDevice(devices);
    log_steps<<<1, 32>>>(thread, 1);
    CHECK_EQUAL(gpulog_drain(), thread == 2 ? GPULOG_ERROR_CUDA : GPULOG_OK);
    if (thread == 2)
      CHECK_CONTAINS(gpulog_last_error(), "a launch cannot cause this error");
  }
  CHECK_EQUAL(log.records.size(), threads * 32);
  for (const kept_record &record : log.records)
    CHECK_EQUAL(record.device, record.numbers[1] % devices);
}

TEST_MAIN(TEST(a_bad_ordinal_is_blamed_on_its_own_thread_and_call))
