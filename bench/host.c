/* What host records and small deliveries cost, each beside stdio. It needs no GPU, and writes
 * bench_host.gpulog in the current folder. */
#include <gpulog/gpulog.h>

#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOG "bench_host.gpulog"

enum { RECORDS = 100000, ROUND = 50000, TRIES = 3 };

static FILE *nowhere;

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void count(const gpulog_record *record, void *bytes) {
  *(size_t *)bytes += record->message_length;
}

typedef struct trial {
  const char *name;
  gpulog_level level;
  bool text, file, callback;
  int per_drain;
} trial;

/* Nanoseconds a record, in the calls and in the drains. */
static void run(trial how, double *calls, double *drains) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.devices = "none";
  options.text = "off";
  options.text_stream = how.text ? nowhere : NULL;
  options.file = how.file ? LOG : NULL;
  size_t bytes = 0;
  unlink(LOG);
  if (gpulog_init(&options) || (how.callback && gpulog_add_sink(count, &bytes)))
    exit(1);
  *calls = *drains = 0;
  for (int i = 0; i < RECORDS;) {
    const double start = seconds();
    for (int end = i + how.per_drain; i < end; i++)
      gpulog_host(how.level, "i=%d step=%d x=%f", i, i / 1000, i * 0.37);
    const double logged = seconds();
    gpulog_drain();
    *calls += (logged - start) * 1e9 / RECORDS;
    *drains += (seconds() - logged) * 1e9 / RECORDS;
  }
  gpulog_stats stats = GPULOG_STATS_INIT;
  if (gpulog_shutdown() || (how.callback && gpulog_remove_sink(count, &bytes)) ||
      gpulog_get_stats(&stats) || stats.delivered != (how.level < GPULOG_LEVEL_INFO ? 0 : RECORDS))
    exit(1);
}

int main(void) {
  static const trial trials[] = {
      {"Switched off", GPULOG_LEVEL_DEBUG, .per_drain = ROUND},
      {"To text", GPULOG_LEVEL_INFO, .text = true, .per_drain = ROUND},
      {"To a log", GPULOG_LEVEL_INFO, .file = true, .per_drain = ROUND},
      {"To a callback", GPULOG_LEVEL_INFO, .callback = true, .per_drain = ROUND},
      {"To text, a drain for each", GPULOG_LEVEL_INFO, .text = true, .per_drain = 1},
      {"To a log, a drain for each", GPULOG_LEVEL_INFO, .file = true, .per_drain = 1}};
  nowhere = fopen("/dev/null", "w");
  const double start = seconds();
  for (int i = 0; i < RECORDS; i++)
    fprintf(nowhere, "i=%d step=%d x=%f\n", i, i / 1000, i * 0.37);
  const double stdio = (seconds() - start) * 1e9 / RECORDS;
  printf(
      "| A host record | Call, ns | Drain, ns | Both, over fprintf's %.0f ns | Bytes in the log |\n"
      "|---|--:|--:|--:|--:|\n",
      stdio);
  for (const trial *how = trials; how < trials + sizeof trials / sizeof *trials; how++) {
    double best[2] = {1e18, 0};
    for (int i = 0; i < TRIES; i++) {
      double calls = 0;
      double drains = 0;
      run(*how, &calls, &drains);
      if (calls + drains < best[0] + best[1])
        best[0] = calls, best[1] = drains;
    }
    printf("| %s | %.0f | %.0f | %.2fx |", how->name, best[0], best[1],
           (best[0] + best[1]) / stdio);
    struct stat log = {0};
    const bool has_log = !stat(LOG, &log);
    printf(has_log ? " %.1f |\n" : " |\n", (double)log.st_size / RECORDS);
  }
  unlink(LOG);
  return 0;
}
