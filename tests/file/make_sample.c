/* Writes a log of random sites, types and places to standard output, in chunks of many sizes. */
#include "file/sample.h"

#include <unistd.h>

int main(void) {
  sample_log log;
  uint64_t seed = 1;
  sample_start(&log, STDOUT_FILENO);
  for (size_t groups = 1; groups < 1000; groups *= 3) {
    log.labelled = !log.labelled;
    for (size_t i = 0; i < groups; i++)
      sample_add_random(&log, &seed);
    sample_flush(&log);
  }
  sample_add_benchmark(&log, 1024, 2, 3, 1);
  sample_finish(&log);
  return 0;
}
