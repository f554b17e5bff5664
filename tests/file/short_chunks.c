/* A log of many small deliveries is small, and damage to it costs only what follows up to the next
 * full chunk. */
#include <gpulog/reader.h>

#include "file/sample.h"
#include "support/check.h"

#include <sys/mman.h>
#include <unistd.h>

enum { CHUNKS = 200 };

static uint8_t bytes[CHUNKS * 300];
static size_t size;

/* Two sites take turns, and the record of chunk `i` has the value and the step `i`. */
static void write_log(void) {
  int descriptor = memfd_create("log", 0);
  sample_log log;
  sample_start(&log, descriptor);
  log.writer.abridge = log.labelled = true;
  for (uint32_t i = 0; i < CHUNKS; i++) {
    gl_site_definition site = sample_benchmark_site();
    site.line += i % 2;
    gl_group group = sample_warp(gl_site_intern(&log.sites, &site), i, 64);
    gpulog_argument arguments[32 * 3];
    sample_benchmark_values(&group, i, arguments);
    group.lanes = 1;
    sample_label(&log, &group, i);
    sample_add(&log, group, arguments);
    sample_flush(&log);
  }
  sample_finish(&log);
  size = (size_t)pread(descriptor, bytes, sizeof bytes, 0);
  close(descriptor);
}

/* Returns how many records there are, each of which must be right and in order. */
static int read_log(size_t length, int *damage) {
  int descriptor = memfd_create("log", 0);
  CHECK_EQUAL(write(descriptor, bytes, length), length);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  gpulog_reader *reader = NULL;
  const gpulog_record *record = NULL;
  CHECK_EQUAL(gpulog_reader_open(path, &reader), GPULOG_OK);
  int count = 0;
  int64_t last = -1;
  *damage = 0;
  for (gpulog_status status; (status = gpulog_reader_next(reader, &record)) != GPULOG_END;) {
    CHECK(!status || status == GPULOG_ERROR_DAMAGED);
    *damage += status != GPULOG_OK;
    if (status)
      continue;
    CHECK(record->arguments[1].value.i > last);
    last = record->arguments[1].value.i;
    CHECK_EQUAL(record->arguments[0].value.i, last * 32);
    CHECK(record->mark_count == 1 && record->marks[0].value == last);
    CHECK_CONTAINS(record->kernel, "bench::kernel");
    count++;
  }
  gpulog_reader_close(reader);
  close(descriptor);
  return count;
}

static void each_takes_under_sixty_bytes_and_is_read(void) {
  write_log();
  int damage = 0;
  CHECK(size < (size_t)60 * CHUNKS);
  CHECK_EQUAL(read_log(size, &damage), CHUNKS);
  CHECK_EQUAL(damage, 0);
}

static void a_changed_byte_is_reported_and_costs_at_most_one_run(void) {
  write_log();
  for (size_t at = 200; at < size; at += 17) {
    int damage = 0;
    bytes[at] ^= (uint8_t)(1 << at % 7);
    CHECK(read_log(size, &damage) >= CHUNKS - 64 && damage);
    bytes[at] ^= (uint8_t)(1 << at % 7);
  }
}

static void a_cut_keeps_all_before_it(void) {
  write_log();
  int before = 0;
  for (size_t length = 200; length < size; length += 19) {
    int damage = 0;
    int count = read_log(length, &damage);
    CHECK(damage && (count == before || count == before + 1));
    before = count;
  }
  CHECK_EQUAL(before, CHUNKS);
}

TEST_MAIN(TEST(each_takes_under_sixty_bytes_and_is_read),
          TEST(a_changed_byte_is_reported_and_costs_at_most_one_run),
          TEST(a_cut_keeps_all_before_it))
