// Clocks, sessions and output for the cases of bench_gpu.
#ifndef BENCH_MEASURE_CUH
#define BENCH_MEASURE_CUH

#include "verify.h"

#include <gpulog/gpulog.cuh>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string>
#include <vector>

#include <fcntl.h>
#include <unistd.h>

// Each prints lines of "name value", and leaves its files in the current folder.
void measure_writer(), measure_saxpy(), measure_matmul(), measure_wgmma();
void measure_idle(), measure_training(), measure_printf_cycles(), measure_printf_flood();
void measure_printf(), measure_text(), measure_patterns(), measure_logs(), measure_replay();
void measure_launches(), measure_spans();
void measure_billion(), measure_empty_program(), measure_empty_drain(), measure_latency();

constexpr int block_size = BENCH_BLOCK_SIZE;
constexpr bench_shape standard{1 << 20, 1, 16, 1};
constexpr size_t MiB = 1 << 20;

// For calls that return 0 on success.
#define MUST(...) must((__VA_ARGS__) == 0, #__VA_ARGS__)
inline void must(bool succeeded, const char *call) {
  if (!succeeded) {
    fprintf(stderr, "failed: %s\n", call);
    exit(1);
  }
}

inline void report(const std::string &name, double value) {
  printf("%s %.9g\n", name.c_str(), value);
}

inline double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

template <class Measure> double median_of(int count, Measure measure) {
  std::vector<double> samples(count);
  std::generate(samples.begin(), samples.end(), measure);
  return median(samples);
}

template <class Work> double wall_seconds(Work work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Keeps the GPU busy until all that is timed has been queued, so that launching is not counted.
static __global__ void lead_in() {
  for (long long start = clock64(); clock64() - start < 1000000;)
    continue;
}

template <class Launch> static double gpu_seconds(Launch launch) {
  cudaEvent_t start, end;
  MUST(cudaEventCreate(&start) || cudaEventCreate(&end));
  lead_in<<<1, 1>>>();
  MUST(cudaEventRecord(start));
  launch();
  float milliseconds = 0;
  MUST(cudaGetLastError() || cudaEventRecord(end) || cudaDeviceSynchronize() ||
       cudaEventElapsedTime(&milliseconds, start, end));
  MUST(cudaEventDestroy(start) || cudaEventDestroy(end));
  return milliseconds / 1e3;
}

inline gpulog_options with_ring(size_t ring, gpulog_on_full on_full = GPULOG_ON_FULL_WAIT) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.on_full = on_full;
  options.ring = ring;
  return options;
}

// Runs `work` in a session that writes a log, which must then hold the records of `shape`.
template <class Work> double with_log(gpulog_options options, bench_shape shape, Work work) {
  static int logs = 0;
  std::string path = std::to_string(logs++) + ".gpulog";
  options.file = path.c_str();
  MUST(gpulog_init(&options));
  double result = work();
  MUST(gpulog_shutdown());
  bench_verify_log(options.file, shape);
  MUST(remove(options.file));
  return result;
}

// The median time of `shape.launches` launches, with a drain after each.
template <class Launch>
static double logging_seconds(gpulog_options options, bench_shape shape, Launch launch) {
  return with_log(options, shape, [&] {
    return median_of(shape.launches, [&] {
      double seconds = gpu_seconds(launch);
      MUST(gpulog_drain());
      return seconds;
    });
  });
}

// Must come before the first kernel that uses printf.
inline void enlarge_printf_fifo() {
  if (!getenv("GPULOG_RUN_BEGAN"))
    MUST(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1024 * MiB));
}

// Runs `work` with printf going to a file, which must then hold the records of `shape`.
template <class Work> double with_printf(bench_shape shape, Work work) {
  fflush(stdout);
  int saved = dup(STDOUT_FILENO);
  int file = open("printf.txt", O_WRONLY | O_CREAT | O_TRUNC, 0644);
  must(saved >= 0 && file >= 0 && dup2(file, STDOUT_FILENO) >= 0, "redirecting stdout");
  double result = work();
  MUST(cudaDeviceSynchronize() || fflush(stdout));
  must(dup2(saved, STDOUT_FILENO) >= 0 && !close(saved) && !close(file), "restoring stdout");
  bench_verify_text("printf.txt", shape, 'f');
  return result;
}

template <class Launch> static double printf_seconds(bench_shape shape, Launch launch) {
  return with_printf(
      shape, [&] { return median_of(shape.launches, [&] { return gpu_seconds(launch); }); });
}

enum logger { no_logger, with_gpulog, with_gpulog_printf, built_in };

template <logger Logger> __device__ __forceinline__ void log_record(int i, int step, float x) {
  if constexpr (Logger == with_gpulog)
    gpulog(BENCH_FORMAT(f), i, step, x);
  else if constexpr (Logger == with_gpulog_printf)
    gpulog_printf(BENCH_FORMAT(f), i, step, x);
  else if constexpr (Logger == built_in)
    printf(BENCH_FORMAT(f), i, step, x);
}

__device__ inline int global_thread() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

template <logger Logger> static __global__ void log_steps(int steps) {
  int i = global_thread();
  float x = bench_x(i);
  for (int step = 0; step < steps; step++)
    log_record<Logger>(i, step, x + step);
}

template <class T> T *device_array(size_t count) {
  T *array = nullptr;
  MUST(cudaMalloc(&array, count * sizeof(T)) || cudaMemset(array, 0, count * sizeof(T)));
  return array;
}

template <class T> T fetch(const T *address) {
  T value;
  MUST(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

#endif
