// What the NaN guards of examples/training.cuh cost each part of a training step.
#include "measure.cuh"

#include "../../examples/training.cuh"

#include <map>

void measure_training() {
  MUST(gpulog_init(NULL));
  training::model model;
  std::map<std::string, std::vector<double>> samples;
  auto timed_as = [&](const char *way) {
    return [&samples, way](std::string part, auto launch) {
      samples["training_" + part + way].push_back(gpu_seconds(launch));
    };
  };
  // The two take turns, so that a change in the GPU's pace falls on both.
  for (int step = 0; step < 82; step += 2) {
    model.train<false>(step, timed_as("_plain"));
    model.train<true>(step + 1, timed_as("_guarded"));
  }
  must(std::isfinite(fetch(model.loss)), "training");
  for (const auto &[name, times] : samples)
    report(name, median(times));
  MUST(gpulog_shutdown());
}
