// Runs every call on the host. An argument makes the last assert fail.
#include "every_call.cuh"

int main(int argc, char **) {
  const float values[] = {0.5F, 2.25F, -3};
  gpulog_init(NULL);
  log_every_call(argc > 1 ? 107 : 7, values);
  gpulog_host(GPULOG_LEVEL_DEBUG, "host debug");
  gpulog_host(GPULOG_LEVEL_INFO, "host %d", 1);
  return gpulog_shutdown();
}
