// From a launch to text or a log in a file. Each sample has a new session and a new file.
#include "measure.cuh"

#include <sys/resource.h>

using kernel = void (*)(int);
constexpr size_t large_ring = 512 * MiB;

template <char Conversion> __global__ void log_steps_as(int steps) {
  int i = global_thread();
  [[maybe_unused]] float x = bench_x(i);
  for (int step = 0; step < steps; step++) {
    if constexpr (Conversion == 'g')
      gpulog(BENCH_FORMAT(g), i, step, x + step);
    else if constexpr (Conversion == 'e')
      gpulog(BENCH_FORMAT(e), i, step, x + step);
    else
      gpulog(BENCH_FORMAT(s), i, step, bench_word(i, step));
  }
}

static void launch(kernel logging, int steps) {
  logging<<<standard.threads / block_size, block_size>>>(steps);
}

// Records a second. The kernel's code is loaded beforehand, by a launch that logs nothing.
static double launch_and_drain(kernel logging, bench_shape shape) {
  launch(logging, 0);
  MUST(gpulog_drain());
  return bench_records(shape) / wall_seconds([&] {
           launch(logging, shape.steps);
           MUST(gpulog_drain());
         });
}

// One step is as many records as the FIFO is sure to hold.
void measure_printf() {
  enlarge_printf_fifo();
  const bench_shape shape{standard.threads, 1, 1, 1};
  launch(log_steps<built_in>, 0);
  std::vector<double> in_kernel;
  double to_text = median_of(3, [&] {
    return with_printf(shape, [&] {
      return wall_seconds([&] {
        in_kernel.push_back(gpu_seconds([] { launch(log_steps<built_in>, 1); }));
        MUST(fflush(stdout));
      });
    });
  });
  report("rate_printf", bench_records(shape) / median(in_kernel));
  report("text_printf", bench_records(shape) / to_text);
}

// For gpulog-run alone. The lines go to stdout, where the caller counts them, and figures to
// stderr.
void measure_printf_flood() {
  const bench_shape shape{standard.threads, 1, 96, 1};
  const double seconds = wall_seconds([&] {
    launch(log_steps<built_in>, shape.steps);
    MUST(cudaDeviceSynchronize());
  });
  rusage usage;
  MUST(getrusage(RUSAGE_SELF, &usage));
  fprintf(stderr, "flood_lines %.0f\nflood_rate %.0f\nflood_memory %ld\n", bench_records(shape),
          bench_records(shape) / seconds, usage.ru_maxrss * 1024);
}

static double text_rate(kernel logging, char conversion, const char *pattern,
                        bench_shape shape = standard) {
  return median_of(3, [&] {
    gpulog_options options = with_ring(large_ring);
    options.pattern = pattern;
    options.text_stream = fopen("timed.txt", "w");
    must(options.text_stream, "opening timed.txt");
    MUST(gpulog_init(&options));
    double rate = launch_and_drain(logging, shape);
    MUST(gpulog_shutdown() || fclose(options.text_stream));
    bench_verify_text("timed.txt", shape, conversion);
    MUST(remove("timed.txt"));
    return rate;
  });
}

// The limit: as many bytes as the messages have, from memory.
static double plain_write_rate() {
  const size_t line = 28;
  const std::vector<char> piece(MiB, 'x');
  return median_of(3, [&] {
    int file = open("plain.txt", O_WRONLY | O_CREAT | O_TRUNC, 0644);
    double seconds = wall_seconds([&] {
      for (size_t written = 0; written < line * bench_records(standard); written += MiB)
        must(write(file, piece.data(), MiB) == MiB, "writing plain.txt");
    });
    MUST(close(file) || remove("plain.txt"));
    return bench_records(standard) / seconds;
  });
}

void measure_text() {
  report("text_message", text_rate(log_steps<with_gpulog>, 'f', "{message}"));
  report("text_short",
         text_rate(log_steps<with_gpulog>, 'f', "{message}", {standard.threads, 1, 1, 1}));
  report("text_limit", plain_write_rate());
}

void measure_patterns() {
  report("text_default", text_rate(log_steps<with_gpulog>, 'f', nullptr));
  report("text_g", text_rate(log_steps_as<'g'>, 'g', "{message}"));
  report("text_e", text_rate(log_steps_as<'e'>, 'e', "{message}"));
  report("text_s", text_rate(log_steps_as<'s'>, 's', "{message}"));
}

void measure_logs() {
  auto rate = [](gpulog_options options) {
    return median_of(3, [&] {
      return with_log(options, standard,
                      [] { return launch_and_drain(log_steps<with_gpulog>, standard); });
    });
  };
  report("log_drained", rate(with_ring(large_ring)));
  report("log_streamed", rate(with_ring(0)));
}

// Leaves one run as live.txt and as live.gpulog.
void measure_replay() {
  gpulog_options options = with_ring(large_ring);
  options.pattern = "{message}";
  options.file = "live.gpulog";
  options.text_stream = fopen("live.txt", "w");
  must(options.text_stream, "opening live.txt");
  MUST(gpulog_init(&options));
  launch(log_steps<with_gpulog>, standard.steps);
  MUST(gpulog_shutdown() || fclose(options.text_stream));
  bench_verify_text("live.txt", standard, 'f');
  report("replay_records", bench_records(standard));
}

static double peak_bytes() {
  rusage usage;
  MUST(getrusage(RUSAGE_SELF, &usage));
  return usage.ru_maxrss * 1024.0;
}

void measure_billion() {
  const bench_shape shape{standard.threads, 1, 954, 1};
  report("billion_rate", with_log(with_ring(0), shape, [&] {
           double rate = launch_and_drain(log_steps<with_gpulog>, shape);
           report("billion_memory", peak_bytes());
           return rate;
         }));
}

void measure_empty_program() {
  launch(log_steps<no_logger>, 0);
  MUST(cudaDeviceSynchronize());
  report("empty_memory", peak_bytes());
}

// Runs until the host has seen its record, or for about a second.
__global__ void log_and_wait(volatile int *seen) {
  gpulog("waiting");
  for (long long start = clock64(); !*seen && clock64() - start < 2000000000;)
    continue;
}

// The longest that a running kernel's record takes to reach a sink, after the ring has been idle.
void measure_latency() {
  int *seen = nullptr;
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.flush = 0.01;
  options.text = "off";
  auto notice = [](const gpulog_record *, void *flag) { *static_cast<volatile int *>(flag) = 1; };
  MUST(cudaMallocHost(&seen, sizeof *seen) || gpulog_add_sink(notice, seen) ||
       gpulog_init(&options));
  double longest = 0;
  for (int i = 0; i < 20; i++) {
    *seen = 0;
    usleep(50000 + 1000 * i);
    longest = std::max(longest, wall_seconds([&] {
                         log_and_wait<<<1, 1>>>(seen);
                         MUST(cudaDeviceSynchronize());
                       }));
    must(*seen, "seeing the record");
  }
  MUST(gpulog_shutdown());
  report("latency", longest);
}

// The two take turns, so that a change in the machine's pace falls on both.
void measure_empty_drain() {
  with_log(with_ring(0), {32, 1, 1, 1}, [] {
    log_steps<with_gpulog><<<1, 32>>>(1);
    std::vector<double> synchronize, drain;
    for (int i = 0; i < 5000; i++) {
      synchronize.push_back(wall_seconds([] {
        log_steps<with_gpulog><<<1, 32>>>(0);
        MUST(cudaDeviceSynchronize());
      }));
      drain.push_back(wall_seconds([] {
        log_steps<with_gpulog><<<1, 32>>>(0);
        MUST(gpulog_drain());
      }));
    }
    report("empty_synchronize", median(synchronize));
    report("empty_drain", median(drain));
    return 0;
  });
}
