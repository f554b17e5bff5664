// Prints how many of the calls evaluated their arguments.
#include <gpulog/gpulog.cuh>

int main() {
  int evaluated = 0;
  gpulog_trace("%d", ++evaluated);
  gpulog_debug("%d", ++evaluated);
  gpulog("%d", ++evaluated);
  gpulog_vars(++evaluated);
  gpulog_printf("%d\n", ++evaluated);
  gpulog_host(GPULOG_LEVEL_ERROR, "%d", ++evaluated);
  gpulog_warn("%d", ++evaluated);
  gpulog_first(1, "%d", ++evaluated);
  gpulog_error("%d", ++evaluated);
  gpulog_assert(++evaluated, "%d", ++evaluated);
  printf("%d evaluated\n", evaluated);
}
