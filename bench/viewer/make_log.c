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

/* Sixteen arguments: the benchmark's three, and thirteen floats around 0. */
static gl_site_definition wide_site(void) {
  static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g",
                                      "h", "j", "k", "l", "m", "n"};
  gl_site_definition site = sample_benchmark_site();
  site.format =
      "i=%d step=%d x=%f a=%f b=%f c=%f d=%f e=%f f=%f g=%f h=%f j=%f k=%f l=%f m=%f n=%f";
  for (size_t i = 0; i < GL_COUNT(names); i++) {
    site.names[site.argument_count] = names[i];
    site.types[site.argument_count++] = GPULOG_TYPE_FLOAT32;
  }
  return site;
}

/* A launch for each step, with no drain between them. Its warps take turns among the sites, whose
 * first arguments are the benchmark's. */
static void add_launches(sample_log *log, uint32_t threads, uint32_t steps, int32_t rank,
                         uint64_t seed, const gl_site *const *sites, size_t site_count) {
  static gpulog_argument arguments[32 * GPULOG_MAX_ARGUMENTS];
  int64_t elapsed = 0;
  for (uint32_t step = 0; step < steps; step++) {
    for (uint32_t warp = 0; warp * 32 < threads; warp++) {
      const gl_site *site = sites[next_random(&seed) % site_count];
      gl_group group = sample_warp(site, warp, (threads + 255) / 256);
      group.lanes >>= 32 - GL_MIN(threads - warp * 32, 32);
      group.launch += step;
      group.rank = rank;
      group.time_ns += elapsed += (int64_t)(next_random(&seed) % 4) * 32;
      gpulog_argument first[32 * 3];
      sample_benchmark_values(&group, step, first);
      for (size_t lane = 0; lane < 32; lane++) {
        gpulog_argument *row =
            memcpy(arguments + lane * site->is.argument_count, first + 3 * lane, 3 * sizeof *first);
        for (size_t i = 3; i < site->is.argument_count; i++)
          row[i].value.f = (double)(int64_t)next_random(&seed) * 0x1p-63 * (double)i;
      }
      sample_add(log, group, arguments);
    }
  }
}

/* As Triton prints them: each program has a tile of 64 by 64, and each thread 16 of its elements.
 */
static void add_tiles(sample_log *log, uint32_t elements, uint32_t steps, uint64_t seed) {
  enum { SIDE = 64, WARPS = 8, PRINTS = SIDE * SIDE / WARPS / 32 };
  gl_site_definition definition = {.kind = GPULOG_KIND_PRINT,
                                   .level = GPULOG_LEVEL_INFO,
                                   .file = "",
                                   .function = "",
                                   .format = "pid (%u, %u, %u) idx (%2u, %2u) x: %f\n",
                                   .argument_count = 6};
  memset(definition.types, GPULOG_TYPE_UINT32, 5);
  definition.types[5] = GPULOG_TYPE_FLOAT64;
  const gl_site *site = gl_site_intern(&log->sites, &definition);
  const uint32_t programs = GL_MAX(elements / SIDE / SIDE, 1);
  for (uint32_t i = 0; i < steps * programs * PRINTS * WARPS; i++) {
    const uint32_t program = i / WARPS / PRINTS % programs;
    gl_group group = sample_warp(site, program * WARPS + i % WARPS, programs);
    group.launch += i / WARPS / PRINTS / programs;
    group.time_ns += i;
    gpulog_argument arguments[32][6] = {0};
    for (uint32_t lane = 0, index = i % (PRINTS * WARPS) * 32; lane < 32; lane++, index++) {
      arguments[lane][0].value.u = program;
      arguments[lane][3].value.u = index / SIDE;
      arguments[lane][4].value.u = index % SIDE;
      arguments[lane][5].value.f = (float)(next_random(&seed) >> 40) * 0x1p-24F;
    }
    sample_add(log, group, arguments[0]);
  }
}

static bool add_shape(sample_log *log, const char *shape, uint32_t threads, uint32_t steps,
                      int32_t rank, uint64_t seed) {
  static const char *const formats[] = {"i=%d step=%d x=%f", "row %d of tile %d has max %g",
                                        "token %5d, layer %d: loss %.3f",
                                        "index %d is past %d (scale %e)"};
  const gl_site *sites[2000];
  for (size_t i = 0; i < GL_COUNT(sites); i++) {
    gl_site_definition site = strcmp(shape, "wide") == 0 ? wide_site() : sample_benchmark_site();
    site.format = i ? formats[i % GL_COUNT(formats)] : site.format;
    site.line += (uint32_t)(i / GL_COUNT(formats));
    sites[i] = gl_site_intern(&log->sites, &site);
  }
  log->labelled = strcmp(shape, "marked") == 0;
  if (log->labelled || strcmp(shape, "warps") == 0)
    sample_add_benchmark(log, threads, steps, rank, seed);
  else if (strcmp(shape, "lanes") == 0 || strcmp(shape, "host") == 0)
    add_singly(log, threads, steps, rank, seed, strcmp(shape, "host") == 0);
  else if (strcmp(shape, "launches") == 0 || strcmp(shape, "wide") == 0)
    add_launches(log, threads, steps, rank, seed, sites, 1);
  else if (strcmp(shape, "sites") == 0)
    add_launches(log, threads, steps, rank, seed, sites, GL_COUNT(formats));
  else if (strcmp(shape, "many") == 0)
    add_launches(log, threads, steps, rank, seed, sites, GL_COUNT(sites));
  else if (strcmp(shape, "tiles") == 0)
    add_tiles(log, threads, steps, seed);
  else
    return false;
  return true;
}

static int show_usage(void) {
  fputs("usage: bench_make_log THREADS STEPS RANK SEED "
        "[warps|marked|lanes|host|launches|wide|sites|many|tiles] > FILE\n",
        stderr);
  return 2;
}

int main(int argc, char **argv) {
  uint32_t numbers[4];
  if (argc < 5 || argc > 6 || isatty(STDOUT_FILENO))
    return show_usage();
  for (size_t i = 0; i < GL_COUNT(numbers); i++)
    numbers[i] = (uint32_t)strtoul(argv[1 + i], NULL, 10);
  sample_log log;
  sample_start(&log, STDOUT_FILENO);
  const bool is_known = add_shape(&log, argc == 6 ? argv[5] : "warps", numbers[0], numbers[1],
                                  (int32_t)numbers[2], numbers[3]);
  sample_finish(&log);
  return is_known ? 0 : show_usage();
}
