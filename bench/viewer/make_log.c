/* Writes a log of the benchmark record to standard output, with no GPU. */
#include "file/sample.h"
#include "support/check.h"

#include <unistd.h>

int main(int argc, char **argv) {
  uint32_t numbers[4];
  if (argc != 1 + (int)GL_COUNT(numbers) || isatty(STDOUT_FILENO)) {
    fputs("usage: bench_make_log THREADS STEPS RANK SEED > FILE\n", stderr);
    return 2;
  }
  for (size_t i = 0; i < GL_COUNT(numbers); i++)
    numbers[i] = (uint32_t)strtoul(argv[1 + i], NULL, 10);
  sample_log log;
  sample_start(&log, STDOUT_FILENO);
  sample_add_benchmark(&log, numbers[0], numbers[1], (int32_t)numbers[2], numbers[3]);
  sample_finish(&log);
  return 0;
}
