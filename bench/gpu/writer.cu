// How fast a kernel can log, beside printf and beside a writer that checks nothing.
#include "measure.cuh"

// The limit: one atomic add, a 32-byte header and three columns. It takes whole warps, never wraps,
// and has no site table, checksum or test of capacity.
constexpr unsigned bare_words = 8 + 3 * 32;

__global__ void bare_steps(unsigned long long *head, unsigned *ring, int steps) {
  int i = global_thread();
  float x = bench_x(i);
  unsigned lane = threadIdx.x % 32;
  for (int step = 0; step < steps; step++) {
    unsigned long long at = lane ? 0 : atomicAdd(head, bare_words);
    unsigned *packet = ring + __shfl_sync(~0U, at, 0);
    if (!lane) {
      long long time = clock64();
      reinterpret_cast<uint4 *>(packet)[0] = {1, ~0U, blockIdx.x, threadIdx.x};
      reinterpret_cast<uint4 *>(packet)[1] = {unsigned(time), unsigned(time >> 32), 0, 0};
    }
    packet[8 + lane] = i;
    packet[40 + lane] = step;
    packet[72 + lane] = __float_as_uint(x + step);
  }
}

__global__ void one_lane(int steps) {
  int i = global_thread();
  float x = bench_x(i);
  for (int step = 0; step < steps && i % 32 == 0; step++)
    gpulog(BENCH_FORMAT(f), i, step, x + step);
}

// In each step, a warp's lanes split at random among four sites.
__global__ void divergent(int steps) {
  int i = global_thread();
  float x = bench_x(i);
  auto choices = unsigned(bench_mix(i) >> 32);
  for (int step = 0; step < steps; step++) {
    unsigned choice = choices >> step % 16 * 2 & 3;
    if (choice == 0)
      gpulog("first: " BENCH_FORMAT(f), i, step, x + step);
    else if (choice == 1)
      gpulog("second: " BENCH_FORMAT(f), i, step, x + step);
    else if (choice == 2)
      gpulog("third: " BENCH_FORMAT(f), i, step, x + step);
    else
      gpulog("fourth: " BENCH_FORMAT(f), i, step, x + step);
    __syncwarp();
  }
}

__global__ void sixteen_arguments(int steps) {
  int i = global_thread();
  float x = bench_x(i);
  for (int s = 0; s < steps; s++)
    gpulog("%d %d %f %f %f %f %f %f %f %f %f %f %f %f %f %f", i, s, x + s, x + (s + 1), x + (s + 2),
           x + (s + 3), x + (s + 4), x + (s + 5), x + (s + 6), x + (s + 7), x + (s + 8),
           x + (s + 9), x + (s + 10), x + (s + 11), x + (s + 12), x + (s + 13));
}

template <logger Logger>
__global__ void count_cycles(unsigned block, int steps, long long *cycles) {
  if (blockIdx.x != block)
    return;
  int i = global_thread();
  float x = bench_x(i);
  long long start = clock64();
  for (int step = 0; step < steps; step++)
    log_record<Logger>(i, step, x + step);
  *cycles = clock64() - start;
}

// An atomic takes far longer from some SMs than from others, so one warp on each takes a turn.
static bench_shape cycles_shape() {
  int blocks = 0;
  MUST(cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0));
  return {32 * blocks, 1, 256, 1};
}

template <logger Logger> static double cycles_of_a_call() {
  const bench_shape shape = cycles_shape();
  const int blocks = shape.threads / 32;
  auto *cycles = device_array<long long>(1);
  double total = 0;
  for (int block = 0; block < blocks; block++) {
    count_cycles<Logger><<<blocks, 32>>>(block, shape.steps, cycles);
    total += double(fetch(cycles));
  }
  return total / blocks / shape.steps;
}

void measure_printf_cycles() {
  enlarge_printf_fifo();
  report("cycles_printf", with_printf(cycles_shape(), cycles_of_a_call<built_in>));
}

static void measure_limits() {
  const size_t words = size_t(bench_records(standard)) / 32 * bare_words;
  auto *head = device_array<unsigned long long>(1);
  auto *ring = device_array<unsigned>(words);
  double bare = median_of(5, [&] {
    MUST(cudaMemset(head, 0, sizeof *head));
    double seconds = gpu_seconds([&] {
      bare_steps<<<standard.threads / block_size, block_size>>>(head, ring, standard.steps);
    });
    must(fetch(head) == words, "the bare writer");
    return seconds;
  });
  report("rate_bare", bench_records(standard) / bare);
  double memset =
      median_of(5, [&] { return gpu_seconds([&] { MUST(cudaMemsetAsync(ring, 1, words * 4)); }); });
  report("memset_bytes", words * 4 / memset);
  MUST(cudaFree(ring));
}

static double rate_of(void (*kernel)(int), size_t ring, bench_shape shape,
                      gpulog_on_full on_full = GPULOG_ON_FULL_WAIT) {
  double seconds = logging_seconds(with_ring(ring, on_full), shape, [&] {
    kernel<<<shape.threads / block_size, block_size>>>(shape.steps);
  });
  return bench_records(shape) / shape.launches / seconds;
}

void measure_writer() {
  report("cycles_gpulog", with_log(with_ring(0), cycles_shape(), cycles_of_a_call<with_gpulog>));
  report("cycles_gpulog_printf",
         with_log(with_ring(0), cycles_shape(), cycles_of_a_call<with_gpulog_printf>));
  measure_limits();
  const int threads = standard.threads;
  const int steps = standard.steps;
  const double rate = rate_of(log_steps<with_gpulog>, 256 * MiB, {threads, 1, steps, 5});
  report("rate_gpulog", rate);
  // Its 216 MiB just fill half of this ring.
  report("rate_half", rate_of(log_steps<with_gpulog>, 432 * MiB, {threads, 1, steps, 5}));
  report("rate_drop",
         rate_of(log_steps<with_gpulog>, 432 * MiB, {threads, 1, steps, 5}, GPULOG_ON_FULL_DROP));
  report("rate_bytes", rate / 32 * (gpulog_detail::GL_HEADER_WORDS + 3 * 32) * 4);
  report("rate_gpulog_printf",
         rate_of(log_steps<with_gpulog_printf>, 256 * MiB, {threads, 1, steps, 3}));
  report("rate_short", rate_of(log_steps<with_gpulog>, 0, {threads, 1, 1, 5}));
  report("rate_one_lane", rate_of(one_lane, 64 * MiB, {threads, 32, steps, 5}));
  report("rate_divergent", rate_of(divergent, 512 * MiB, {threads, 1, steps, 3}));
  report("rate_sixteen", rate_of(sixteen_arguments, 512 * MiB, {threads, 1, steps / 4, 3}));
}
