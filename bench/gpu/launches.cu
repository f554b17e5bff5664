// What marks and names add to a stream of launches.
#include "measure.cuh"

static __global__ void empty() {}

// Seconds for each, until the GPU has run them all; and, in `name`_call, for the host's call alone.
template <class Launch> static void measure(const std::string &name, Launch launch) {
  constexpr int count = 200; // too few to fill the driver's queue
  std::vector<double> calls;
  report(name, median_of(101, [&] {
           return wall_seconds([&] {
                    calls.push_back(wall_seconds([&] {
                      for (int i = 0; i < count; i++)
                        launch(i);
                    }));
                    MUST(cudaDeviceSynchronize());
                  }) /
                  count;
         }));
  report(name + "_call", median(calls) / count);
}

void measure_launches() {
  MUST(gpulog_init(nullptr));
  measure("launch_empty", [](int) { empty<<<1, 1>>>(); });
  measure("launch_site", [](int) { log_steps<with_gpulog><<<1, 1>>>(0); });
  measure("launch_checked",
          [](int) { MUST(gpulog_launch(log_steps<with_gpulog>, 1, 1, 0, nullptr, 0)); });
  measure("mark", [](int i) { MUST(gpulog_mark(nullptr, "step", i)); });
  MUST(gpulog_shutdown());
}
