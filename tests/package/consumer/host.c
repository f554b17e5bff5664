#include <gpulog/gpulog.h>

/* gpulog has a function of this name too. */
int gl_buffer_free(void) {
  return 1;
}

int main(void) {
  if (gpulog_init(NULL) != GPULOG_OK)
    return 1;
  gpulog_host(GPULOG_LEVEL_INFO, "host %d", gl_buffer_free());
  return (int)gpulog_shutdown();
}
