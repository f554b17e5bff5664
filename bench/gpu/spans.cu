// What an empty span costs, with and without gpulog_collect_spans. spans.py has Proton's.
#include "measure.cuh"

constexpr int turns = 200; // as in spans.py

enum way { written, collected };

// The loop's cycles, which hold no write if the spans are collected. The kernel's time holds all.
template <way Way> __global__ void timed_loop(int count, long long *cycles) {
  const long long start = clock64();
  if constexpr (Way == collected) {
    gpulog_collect_spans(256);
#pragma unroll 4
    for (int i = 0; i < count; i++) {
      gpulog_span("s");
    }
    *cycles = clock64() - start;
  } else {
#pragma unroll 4
    for (int i = 0; i < count; i++) {
      gpulog_span("s");
    }
    *cycles = clock64() - start;
  }
}

template <way Way> static void measure(const std::string &name) {
  auto *cycles = device_array<long long>(1);
  auto seconds = [&](int blocks, int threads) {
    return median_of(5, [&] {
      gpulog_stats before = GPULOG_STATS_INIT, after = GPULOG_STATS_INIT;
      MUST(gpulog_get_stats(&before));
      const double taken =
          gpu_seconds([&] { timed_loop<Way><<<blocks, threads>>>(turns, cycles); });
      MUST(gpulog_drain() || gpulog_get_stats(&after));
      must(after.delivered - before.delivered == 1ULL * blocks * threads * turns, "every span");
      return taken;
    });
  };
  report(name + "_warp", seconds(1, 32));
  report(name + "_cycles", double(fetch(cycles)) / turns);
  report(name + "_grid", seconds(256, 128));
}

void measure_spans() {
  gpulog_options options = with_ring(256 * MiB);
  options.file = "spans.gpulog";
  MUST(gpulog_init(&options));
  measure<written>("span");
  measure<collected>("collected");
  MUST(gpulog_shutdown());
}
