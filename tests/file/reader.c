#include <gpulog/reader.h>

#include "file/sample.h"
#include "support/check.h"

#include <sys/file.h>
#include <unistd.h>

static char path[] = "reader-XXXXXX";

static int create(void) {
  memset(path + strlen("reader-"), 'X', 6);
  int descriptor = mkstemp(path);
  CHECK(descriptor >= 0);
  return descriptor;
}

/* The count of records before the next status that is not GPULOG_OK, which must be `expected`. */
static size_t read_until(gpulog_reader *reader, gpulog_status expected) {
  const gpulog_record *record;
  size_t count = 0;
  gpulog_status status;
  while (!(status = gpulog_reader_next(reader, &record)))
    count++;
  CHECK_EQUAL(status, expected);
  CHECK(!record);
  return count;
}

static void records_come_with_their_place_and_typed_values(void) {
  int descriptor = create();
  sample_log log;
  sample_start(&log, descriptor);
  gl_site_definition site = sample_benchmark_site();
  gl_group group = sample_warp(gl_site_intern(&log.sites, &site), 8 * 3 + 2, 5);
  group.lanes = 1 << 4;
  sample_add(&log, group, (gpulog_argument[]){{.value.i = -7}, {.value.i = 2}, {.value.f = 0.25}});
  sample_finish(&log);
  gpulog_reader *reader;
  const gpulog_record *record;
  CHECK_EQUAL(gpulog_reader_open(path, &reader), GPULOG_OK);
  CHECK_EQUAL(gpulog_reader_next(reader, &record), GPULOG_OK);
  CHECK_TEXT(record->message, "i=-7 step=2 x=0.250000");
  CHECK_TEXT(record->file, "bench.cu");
  CHECK(record->block[0] == 3 && record->thread[0] == 68 && record->grid_size[0] == 5);
  CHECK_EQUAL(record->argument_count, 3);
  CHECK_TEXT(record->arguments[2].name, "x");
  CHECK(record->arguments[2].type == GPULOG_TYPE_FLOAT32 && record->arguments[2].value.f == 0.25);
  CHECK_EQUAL(read_until(reader, GPULOG_END), 0);
  CHECK(!gpulog_reader_growing(reader));
  CHECK_TEXT(gpulog_reader_error(reader), "");
  gpulog_reader_close(reader);
  close(descriptor);
  unlink(path);
}

static void a_locked_log_is_growing_and_an_abandoned_one_is_cut(void) {
  int descriptor = create();
  CHECK_EQUAL(flock(descriptor, LOCK_EX), 0);
  gpulog_reader *reader;
  CHECK_EQUAL(gpulog_reader_open(path, &reader), GPULOG_OK);
  sample_log log;
  sample_start(&log, descriptor);
  for (int round = 0; round < 3; round++) {
    sample_add_benchmark(&log, 64, 1, 0, 1);
    sample_flush(&log);
    CHECK_EQUAL(read_until(reader, GPULOG_END), 64);
    CHECK(gpulog_reader_growing(reader));
  }
  CHECK_EQUAL(flock(descriptor, LOCK_UN), 0);
  CHECK_EQUAL(read_until(reader, GPULOG_ERROR_DAMAGED), 0);
  CHECK_CONTAINS(gpulog_reader_error(reader), "stops after 192 records");
  CHECK_EQUAL(read_until(reader, GPULOG_END), 0);
  CHECK(!gpulog_reader_growing(reader));
  gpulog_reader_close(reader);
  sample_finish(&log);
  close(descriptor);
  unlink(path);
}

static void check_refused(const char *name, gpulog_status status, const char *cause) {
  gpulog_reader *reader;
  CHECK_EQUAL(gpulog_reader_open(name, &reader), status);
  CHECK_CONTAINS(gpulog_reader_error(reader), cause);
  CHECK_EQUAL(read_until(reader, status), 0);
  gpulog_reader_close(reader);
}

static void what_is_no_log_is_refused_for_good(void) {
  check_refused("no such file", GPULOG_ERROR_IO, "no such file: cannot be opened");
  check_refused(".", GPULOG_ERROR_IO, "is a directory");
  check_refused("/dev/null", GPULOG_ERROR_FORMAT, "is empty");
  check_refused("/dev/zero", GPULOG_ERROR_FORMAT, "is not a gpulog log");
  check_refused(NULL, GPULOG_ERROR_USAGE, "NULL");
  gpulog_reader_close(NULL);
}

TEST_MAIN(TEST(records_come_with_their_place_and_typed_values),
          TEST(a_locked_log_is_growing_and_an_abandoned_one_is_cut),
          TEST(what_is_no_log_is_refused_for_good))
