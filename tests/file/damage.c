/* Whatever happens to a log, each chunk that was not touched is read, no other record appears, and
 * the reader says that something is wrong. */
#include <gpulog/reader.h>

#include "file/chunk.h"
#include "file/sample.h"
#include "support/check.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CHUNKS = 6 }; /* with the start and the end */

static struct {
  gl_buffer bytes;
  size_t starts[CHUNKS + 1];
  gl_buffer records[CHUNKS]; /* as text */
} original;

typedef struct outcome {
  gl_buffer records, errors;
  gpulog_status status; /* the last failure */
} outcome;

static const outcome *read_file(int descriptor) {
  static outcome result;
  result.records.size = result.errors.size = result.status = 0;
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
  gpulog_reader *reader;
  const gpulog_record *record;
  gpulog_reader_open(path, &reader);
  for (gpulog_status status; (status = gpulog_reader_next(reader, &record)) != GPULOG_END;) {
    if (!status) {
      gl_buffer_printf(&result.records, "%lld %u %u %u %s\n", (long long)record->time_ns,
                       record->block[0], record->thread[0], record->line, record->message);
      continue;
    }
    gl_buffer_printf(&result.errors, "%s\n", gpulog_reader_error(reader));
    if ((result.status = status) != GPULOG_ERROR_DAMAGED)
      break;
  }
  gpulog_reader_close(reader);
  gl_buffer_text(&result.records);
  gl_buffer_text(&result.errors);
  return &result;
}

static const outcome *read_bytes(const char *bytes, size_t size) {
  int descriptor = memfd_create("log", 0);
  CHECK_EQUAL(write(descriptor, bytes, size), size);
  const outcome *result = read_file(descriptor);
  close(descriptor);
  return result;
}

/* The full warp makes sure that something is compressed. */
static void add_chunk(sample_log *log, uint64_t *seed) {
  sample_add_random(log, seed);
  gl_site_definition site = sample_benchmark_site();
  gl_group group = sample_warp(gl_site_intern(&log->sites, &site), (uint32_t)*seed % 64, 8);
  gpulog_argument arguments[32 * 3];
  sample_benchmark_values(&group, 0, arguments);
  sample_add(log, group, arguments);
  sample_flush(log);
}

static void make_original(void) {
  if (original.bytes.size)
    return;
  int descriptor = memfd_create("log", 0);
  sample_log log;
  uint64_t seed = 5;
  size_t known = 0;
  sample_start(&log, descriptor);
  for (size_t chunk = 1; chunk < CHUNKS; chunk++) {
    original.starts[chunk] = (size_t)lseek(descriptor, 0, SEEK_CUR);
    if (chunk + 1 < CHUNKS)
      add_chunk(&log, &seed);
    else
      sample_finish(&log);
    const gl_buffer *all = &read_file(descriptor)->records;
    gl_buffer_append(&original.records[chunk], all->data + known, all->size - known);
    CHECK((all->size > known) == (chunk + 1 < CHUNKS));
    known = all->size;
  }
  size_t size = original.starts[CHUNKS] = (size_t)lseek(descriptor, 0, SEEK_CUR);
  CHECK_EQUAL(pread(descriptor, gl_buffer_reserve(&original.bytes, size), size, 0), size);
  original.bytes.size = size;
  CHECK_EQUAL(read_file(descriptor)->status, GPULOG_OK);
  close(descriptor);
}

/* The records of the chunks that lie wholly outside these bytes. */
static void append_spared(gl_buffer *out, size_t first, size_t end) {
  for (size_t chunk = 0; chunk < CHUNKS; chunk++)
    if (original.starts[chunk + 1] <= first || original.starts[chunk] >= end)
      gl_buffer_append(out, original.records[chunk].data, original.records[chunk].size);
}

static void check_damaged(const outcome *result, size_t first, size_t end) {
  gl_buffer expected = {0};
  append_spared(&expected, first, end);
  CHECK_TEXT(result->records.data, gl_buffer_text(&expected));
  CHECK_EQUAL(result->status, GPULOG_ERROR_DAMAGED);
  gl_buffer_free(&expected);
}

static void a_cut_at_any_offset_keeps_the_chunks_before_it(void) {
  make_original();
  for (size_t size = 1; size < original.bytes.size; size++) {
    const outcome *result = read_bytes(original.bytes.data, size);
    check_damaged(result, size, SIZE_MAX);
    CHECK_CONTAINS(result->errors.data, "cut short");
  }
}

static void a_lost_beginning_keeps_the_chunks_after_it(void) {
  make_original();
  for (size_t lost = 1; lost <= original.starts[CHUNKS - 1]; lost++)
    check_damaged(read_bytes(original.bytes.data + lost, original.bytes.size - lost), 0, lost);
}

/* Every bit of the headers, and a bit of each other byte: a payload's checksum treats all alike. */
static void a_flipped_bit_costs_only_its_chunk(void) {
  make_original();
  uint8_t *bytes = (uint8_t *)original.bytes.data;
  for (size_t offset = 0, chunk = 0; offset < original.bytes.size; offset++) {
    chunk += offset == original.starts[chunk + 1];
    bool in_header = offset - original.starts[chunk] < GL_HEADER_SIZE;
    for (size_t bit = in_header ? 0 : offset % 8; bit < 8; bit += in_header ? 1 : 8) {
      bytes[offset] ^= (uint8_t)(1 << bit);
      check_damaged(read_bytes(original.bytes.data, original.bytes.size), offset, offset + 1);
      bytes[offset] ^= (uint8_t)(1 << bit);
    }
  }
}

static const outcome *read_joined(size_t first_size, size_t second_start) {
  gl_buffer joined = {0};
  gl_buffer_append(&joined, original.bytes.data, first_size);
  gl_buffer_append(&joined, original.bytes.data + second_start, original.bytes.size - second_start);
  const outcome *result = read_bytes(joined.data, joined.size);
  gl_buffer_free(&joined);
  return result;
}

static void a_missing_chunk_is_counted(void) {
  make_original();
  gl_header third;
  gl_header fourth;
  memcpy(&third, original.bytes.data + original.starts[2], GL_HEADER_SIZE);
  memcpy(&fourth, original.bytes.data + original.starts[3], GL_HEADER_SIZE);
  char expected[80];
  snprintf(expected, sizeof expected, "%d records are missing after the first %d",
           (int)(fourth.records_before - third.records_before), (int)third.records_before);
  const outcome *result = read_joined(original.starts[2], original.starts[3]);
  check_damaged(result, original.starts[2], original.starts[3]);
  CHECK_CONTAINS(result->errors.data, expected);
}

static void a_repeated_chunk_is_read_once(void) {
  make_original();
  const outcome *result = read_joined(original.starts[3], original.starts[2]);
  check_damaged(result, SIZE_MAX, SIZE_MAX);
  CHECK_CONTAINS(result->errors.data, "repeated");
}

static void a_log_that_follows_a_cut_one_is_read_whole(void) {
  make_original();
  for (size_t size = 1; size <= original.bytes.size; size += size < 300 ? 1 : 7) {
    gl_buffer expected = {0};
    append_spared(&expected, size, SIZE_MAX);
    append_spared(&expected, SIZE_MAX, SIZE_MAX);
    const outcome *result = read_joined(size, 0);
    CHECK_TEXT(result->records.data, gl_buffer_text(&expected));
    CHECK_EQUAL(result->status, size < original.bytes.size ? GPULOG_ERROR_DAMAGED : GPULOG_OK);
    gl_buffer_free(&expected);
  }
}

static void a_full_disk_is_an_error_at_the_start(void) {
  gl_writer writer;
  int descriptor = open("/dev/full", O_WRONLY);
  CHECK_EQUAL(gl_writer_start(&writer, descriptor), ENOSPC);
  close(descriptor);
}

/* A limit on the file's size stops a write halfway, as a disk does. */
static void a_disk_that_fills_and_empties_costs_one_chunk(void) {
  int descriptor = memfd_create("log", 0);
  sample_log log;
  sample_start(&log, descriptor);
  sample_add_benchmark(&log, 64, 1, 0, 1);
  CHECK(gl_encoder_encode(log.encoder, sample_batch(&log)));
  CHECK_EQUAL(gl_writer_append(&log.writer, log.encoder), 0);
  size_t one_chunk = read_file(descriptor)->records.size;
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  rlim_t room = (rlim_t)lseek(descriptor, 0, SEEK_CUR) + 100;
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
  int error = gl_writer_append(&log.writer, log.encoder);
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK_EQUAL(error, EFBIG);
  CHECK_EQUAL(read_file(descriptor)->records.size, one_chunk);
  sample_finish(&log);
  const outcome *result = read_file(descriptor);
  CHECK_EQUAL(result->records.size, 2 * one_chunk);
  CHECK_CONTAINS(result->errors.data, "64 records are missing after the first 64");
  close(descriptor);
}

TEST_MAIN(TEST(a_cut_at_any_offset_keeps_the_chunks_before_it),
          TEST(a_lost_beginning_keeps_the_chunks_after_it),
          TEST(a_flipped_bit_costs_only_its_chunk), TEST(a_missing_chunk_is_counted),
          TEST(a_repeated_chunk_is_read_once), TEST(a_log_that_follows_a_cut_one_is_read_whole),
          TEST(a_full_disk_is_an_error_at_the_start),
          TEST(a_disk_that_fills_and_empties_costs_one_chunk))
