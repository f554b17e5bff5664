#include <gpulog/gpulog.h>

int main(void) {
  if (gpulog_init(NULL) != GPULOG_OK)
    return 1;
  gpulog_host(GPULOG_LEVEL_INFO, "host %d", 1);
  return (int)gpulog_shutdown();
}
