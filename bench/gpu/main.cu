// Runs one case of the benchmark. run.py runs them all, each in a process of its own.
#include "measure.cuh"

#include <map>

static void name_gpu() {
  cudaDeviceProp properties;
  MUST(cudaGetDeviceProperties(&properties, 0));
  printf("%s, CUDA %d.%d\n", properties.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

int main(int count, char **arguments) {
  const std::map<std::string, void (*)()> cases = {{"gpu", name_gpu},
                                                   {"writer", measure_writer},
                                                   {"idle", measure_idle},
                                                   {"spans", measure_spans},
                                                   {"training", measure_training},
                                                   {"saxpy", measure_saxpy},
                                                   {"matmul", measure_matmul},
                                                   {"wgmma", measure_wgmma},
                                                   {"printf", measure_printf},
                                                   {"printf_cycles", measure_printf_cycles},
                                                   {"printf_flood", measure_printf_flood},
                                                   {"text", measure_text},
                                                   {"patterns", measure_patterns},
                                                   {"logs", measure_logs},
                                                   {"replay", measure_replay},
                                                   {"billion", measure_billion},
                                                   {"empty_program", measure_empty_program},
                                                   {"launches", measure_launches},
                                                   {"latency", measure_latency},
                                                   {"empty_drain", measure_empty_drain}};
  if (count != 2 || !cases.count(arguments[1])) {
    fprintf(stderr, "usage: %s CASE, which is one of:\n", arguments[0]);
    for (const auto &entry : cases)
      fprintf(stderr, "  %s\n", entry.first.c_str());
    return 2;
  }
  if (GPULOG_CHECK(cudaFree(nullptr)) != cudaSuccess)
    return 1;
  cases.at(arguments[1])();
}
