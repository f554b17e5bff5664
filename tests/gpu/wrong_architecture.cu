// Built with machine code for sm_75 and no PTX, so no later GPU can run it.
#include "gpu/session.cuh"

static void the_message_has_the_flag_to_add() {
  require_gpu();
  cudaDeviceProp device;
  CHECK_CUDA(cudaGetDeviceProperties(&device, 0));
  if (device.major == 7) {
    fputs("skipped: this GPU may run sm_75 code\n", stderr);
    exit(77);
  }
  const std::string own = std::to_string(device.major * 10 + device.minor);
  session log;
  CHECK_CONTAINS(log.reports().c_str(), "wrong_architecture.cu cannot log");
  log_steps<<<1, 32>>>(0, 1);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  for (const std::string &part : std::vector<std::string>{
           "never ran", device.name, "built for: compute_75, in wrong_architecture.cu",
           "-gencode arch=compute_" + own + ",code=sm_" + own, "-DCMAKE_CUDA_ARCHITECTURES=" + own,
           "embeds PTX"})
    CHECK_CONTAINS(gpulog_last_error(), part.c_str());
}

TEST_MAIN(TEST(the_message_has_the_flag_to_add))
