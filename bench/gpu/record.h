/* What the benchmarks log. The first two values are a thread and a step, and they decide the rest,
 * so each record can be checked alone. */
#ifndef BENCH_RECORD_H
#define BENCH_RECORD_H

#include <stdint.h>

#ifdef __CUDACC__
#define BENCH_SHARED __host__ __device__ inline
#else
#define BENCH_SHARED static inline
#endif

enum { BENCH_BLOCK_SIZE = 256 };

#define BENCH_FORMAT(conversion) "i=%d step=%d x=%" #conversion "\n"

BENCH_SHARED uint64_t bench_mix(uint64_t value) {
  value = (value + 1) * 0x9e3779b97f4a7c15ULL;
  value = (value ^ value >> 32) * 0xd6e8feb86659fd93ULL;
  return value ^ value >> 32;
}

/* A thread's random float in [0, 100). It logs this plus the step. */
BENCH_SHARED float bench_x(int thread) {
  return (float)((double)(uint32_t)bench_mix((uint64_t)thread) * (100.0 / 4294967296.0));
}

BENCH_SHARED const char *bench_word(int thread, int step) {
  int choice = (thread * 7 + step) % 3;
  return choice == 0 ? "load" : choice == 1 ? "softmax" : "reduce";
}

/* In each launch, every `stride`th thread logs once in each step. */
typedef struct bench_shape {
  int threads, stride, steps, launches;
} bench_shape;

BENCH_SHARED double bench_records(bench_shape shape) {
  int loggers = shape.threads / shape.stride;
  return (double)loggers * shape.steps * shape.launches;
}

#endif
