/* Writes a log of the benchmark record to standard output, with no GPU. */
#include "file/sample.h"
#include "support/check.h"

#include <unistd.h>

/* A record at a time: from thread 0 of each block of a large grid, or from four host threads. */
static void add_singly(sample_log *log, uint32_t threads, uint32_t steps, int32_t rank,
                       uint64_t seed, bool host) {
  enum { RESIDENT = 1024 }; /* blocks that a large GPU runs at once */
  gl_site_definition definition = sample_benchmark_site();
  const gl_site *site = gl_site_intern(&log->sites, &definition);
  int64_t elapsed = 0;
  for (uint32_t step = 0; step < steps; step++) {
    for (uint32_t i = 0; i < threads; i++) {
      uint32_t block = host ? i : (uint32_t)((i + next_random(&seed) % RESIDENT) % threads);
      gl_group group = sample_warp(site, 8 * block, threads);
      gpulog_argument arguments[32 * 3];
      sample_benchmark_values(&group, step, arguments);
      group.launch += step;
      if (host)
        group = (gl_group){.site = site,
                           .time_ns = group.time_ns,
                           .device = GPULOG_HOST,
                           .block = {(uint32_t)(next_random(&seed) % 4)},
                           .grid_size = {1, 1, 1},
                           .block_size = {1, 1, 1}};
      elapsed += (int64_t)(next_random(&seed) % (host ? 512 : 16));
      group.time_ns += host ? elapsed : elapsed / 32 * 32;
      group.lanes = 1;
      group.rank = rank;
      sample_add(log, group, arguments);
    }
    sample_flush(log); /* as a drain after each launch would */
  }
}

int main(int argc, char **argv) {
  uint32_t numbers[4];
  const char *shape = argc == 6 ? argv[5] : "warps";
  bool host = strcmp(shape, "host") == 0;
  bool singly = host || strcmp(shape, "lanes") == 0;
  bool labelled = strcmp(shape, "marked") == 0;
  if (argc < 5 || argc > 6 || !(singly || labelled || strcmp(shape, "warps") == 0) ||
      isatty(STDOUT_FILENO)) {
    fputs("usage: bench_make_log THREADS STEPS RANK SEED [warps|marked|lanes|host] > FILE\n",
          stderr);
    return 2;
  }
  for (size_t i = 0; i < GL_COUNT(numbers); i++)
    numbers[i] = (uint32_t)strtoul(argv[1 + i], NULL, 10);
  sample_log log;
  sample_start(&log, STDOUT_FILENO);
  log.labelled = labelled;
  if (singly)
    add_singly(&log, numbers[0], numbers[1], (int32_t)numbers[2], numbers[3], host);
  else
    sample_add_benchmark(&log, numbers[0], numbers[1], (int32_t)numbers[2], numbers[3]);
  sample_finish(&log);
  return 0;
}
