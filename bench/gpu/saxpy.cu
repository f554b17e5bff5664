// What logging costs a kernel that memory bandwidth limits.
#include "measure.cuh"

constexpr int length = 1 << 26;

__global__ void fill(float *x) {
  x[global_thread()] = bench_x(global_thread());
}

template <logger Logger, int Stride> __global__ void saxpy(const float *x, float *y) {
  int i = global_thread();
  float value = x[i];
  y[i] = 2 * value + y[i];
  if (i % Stride == 0)
    log_record<Logger>(i, 0, value);
}

void measure_saxpy() {
  enlarge_printf_fifo();
  auto *x = device_array<float>(length);
  auto *y = device_array<float>(length);
  fill<<<length / block_size, block_size>>>(x);
  auto launch = [&](auto kernel) {
    return [=] { kernel<<<length / block_size, block_size>>>(x, y); };
  };
  // The two take turns, so that a change in the GPU's pace falls on both.
  std::vector<double> plain;
  report("saxpy_sparse", with_log(with_ring(0), {length, 1024, 1, 41}, [&] {
           return median_of(41, [&] {
             plain.push_back(gpu_seconds(launch(saxpy<no_logger, 1>)));
             double seconds = gpu_seconds(launch(saxpy<with_gpulog, 1024>));
             MUST(gpulog_drain());
             return seconds;
           });
         }));
  report("saxpy_plain", median(plain));
  report("saxpy_off", with_log(with_ring(0), {32, 1, 1, 1}, [&] {
           // The log must hold these records alone.
           log_steps<with_gpulog><<<1, 32>>>(1);
           MUST(gpulog_configure("level", "warn"));
           return median_of(21, [&] { return gpu_seconds(launch(saxpy<with_gpulog, 1>)); });
         }));
  report("saxpy_all",
         logging_seconds(with_ring(1024 * MiB), {length, 1, 1, 3}, launch(saxpy<with_gpulog, 1>)));
  report("saxpy_printf", printf_seconds({length, 1024, 1, 3}, launch(saxpy<built_in, 1024>)));
}
