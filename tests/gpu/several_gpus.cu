// A program of its own, since its skip would hide other tests' results.
#include "gpu/session.cuh"

#include <thread>

static void several_gpus() {
  require_gpu();
  int count = 0;
  CHECK_CUDA(cudaGetDeviceCount(&count));
  if (count < 2) {
    fputs("skipped: this needs two GPUs\n", stderr);
    exit(77);
  }
  session log;
  CHECK_CUDA(cudaSetDevice(1));
  log_steps<<<1, 32>>>(0, 1);
  CHECK_OK(gpulog_drain());
  CHECK_CONTAINS(log.reports().c_str(), "GPULOG_DEVICES=all");
  std::vector<std::thread> workers;
  for (int device = 0; device < count; device++)
    workers.emplace_back([device] {
      CHECK_CUDA(cudaSetDevice(device));
      CHECK_OK(gpulog_attach());
      log_steps<<<1, 32>>>(device, 1);
      CHECK_OK(gpulog_drain());
    });
  for (std::thread &worker : workers)
    worker.join();
  CHECK_EQUAL(log.records.size(), 32 * count);
  for (const kept_record &record : log.records)
    CHECK_EQUAL(record.device, record.numbers[1]);
}

TEST_MAIN(TEST(several_gpus))
