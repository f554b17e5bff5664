// Trains for eight steps, with a NaN planted in one input before the last. The first line that the
// guards log names its step and row.
#include "training.cuh"

int main() {
  gpulog_init(NULL);
  training::model model;
  for (int step = 0; step < 8; step++) {
    float value = NAN;
    if (step == 7)
      cudaMemcpy(model.inputs + 37 * training::features + 5, &value, sizeof value,
                 cudaMemcpyDefault);
    model.train<true>(step, [](const char *, auto launch) { launch(); });
    cudaMemcpy(&value, model.loss, sizeof value, cudaMemcpyDefault);
    gpulog_drain();
    gpulog("step %d has loss %.2f", step, value);
  }
  return gpulog_shutdown();
}
