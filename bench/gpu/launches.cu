// What marks and names add to a stream of launches.
#include "measure.cuh"

#include <thread>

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

// Seconds for each, from 16 threads with a stream each.
static double launch_from_threads() {
  constexpr int count = 2000;
  return median_of(7, [] {
    return wall_seconds([] {
             std::thread threads[16];
             for (std::thread &thread : threads)
               thread = std::thread([] {
                 for (int i = 0; i < count; i++)
                   log_steps<built_in><<<1, 1, 0, cudaStreamPerThread>>>(0);
                 MUST(cudaStreamSynchronize(cudaStreamPerThread));
               });
             for (std::thread &thread : threads)
               thread.join();
           }) /
           (16 * count);
  });
}

static cudaGraphExec_t graph_of_sites() {
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  MUST(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 10; i++)
    log_steps<built_in><<<1, 1, 0, cudaStreamPerThread>>>(0);
  MUST(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  MUST(cudaGraphInstantiate(&replay, graph));
  return replay;
}

void measure_launches() {
  MUST(gpulog_init(nullptr));
  measure("launch_empty", [](int) { empty<<<1, 1>>>(); });
  measure("launch_site", [](int) { log_steps<with_gpulog><<<1, 1>>>(0); });
  measure("launch_printf", [](int) { log_steps<built_in><<<1, 1>>>(0); });
  report("launch_threads", launch_from_threads());
  measure("launch_graph",
          [replay = graph_of_sites()](int) { MUST(cudaGraphLaunch(replay, nullptr)); });
  measure("launch_checked",
          [](int) { MUST(gpulog_launch(log_steps<with_gpulog>, 1, 1, 0, nullptr, 0)); });
  measure("mark", [](int i) { MUST(gpulog_mark(nullptr, "step", i)); });
  MUST(gpulog_shutdown());
}
