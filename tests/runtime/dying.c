/* Leaves a record that only gpulog-rescue can deliver. */
#include <gpulog/gpulog.h>

#include <stdlib.h>

int main(void) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.devices = "none";
  if (gpulog_init(&options))
    return 1;
  gpulog_host(GPULOG_LEVEL_INFO, "last words");
  _Exit(0);
}
