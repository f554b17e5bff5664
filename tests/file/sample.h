/* Makes batches and logs for the tests and the benchmark, as a GPU's ring would yield them. */
#ifndef TESTS_SAMPLE_H
#define TESTS_SAMPLE_H

#include "file/writer.h"

typedef struct sample_log {
  gl_site_table sites;
  gl_writer writer;
  gl_encoder *encoder;
  gl_buffer groups, words; /* of the chunk in hand */
  size_t records;
  bool labelled; /* the samples below get kernels, marks and template arguments */
} sample_log;

/* Starts a log on the descriptor, which stays the caller's. */
void sample_start(sample_log *log, int descriptor);

/* Adds a group whose words are made from `arguments`, one row for each lane. */
void sample_add(sample_log *log, gl_group group, const gpulog_argument *arguments);

/* The groups since the last flush. */
gl_batch sample_batch(sample_log *log);
void sample_flush(sample_log *log);
void sample_finish(sample_log *log);

/* A full warp of a one-dimensional launch with 256 threads in a block. */
gl_group sample_warp(const gl_site *site, uint32_t warp, uint32_t blocks);

/* Gives the group a kernel's name and one mark, if the log is labelled. */
void sample_label(sample_log *log, gl_group *group, int64_t step);

/* Adds a group with a random site, place and values, of every type and shape. */
void sample_add_random(sample_log *log, uint64_t *seed);

/* The benchmark record, "i=%d step=%d x=%f", and its values in a full warp. */
gl_site_definition sample_benchmark_site(void);
void sample_benchmark_values(const gl_group *group, uint32_t step,
                             gpulog_argument arguments[32 * 3]);

/* Adds that record from each thread at each step. The seed scrambles the order of the warps as a
 * GPU does, and leaves the values alone. */
void sample_add_benchmark(sample_log *log, uint32_t threads, uint32_t steps, int32_t rank,
                          uint64_t seed);

#endif
