#include "file/decoder.h"
#include "file/encoder.h"
#include "file/sample.h"
#include "support/check.h"

#include <sys/mman.h>
#include <unistd.h>

static void check_same_group(const gl_group *read, const gl_group *written) {
  CHECK_TEXT(read->site->is.format, written->site->is.format);
  CHECK_EQUAL(read->site->is.line, written->site->is.line);
  CHECK_TEXT(read->site->is.template_arguments, written->site->is.template_arguments);
  CHECK_TEXT(gl_kernel_of(read), gl_kernel_of(written));
  CHECK_EQUAL(gl_mark_count(read), gl_mark_count(written));
  for (uint32_t i = 0; i < gl_mark_count(read); i++)
    CHECK_TEXT(read->labels->mark_names[i], written->labels->mark_names[i]);
  CHECK(memcmp(read->marks, written->marks, sizeof read->marks) == 0);
  size_t first = offsetof(gl_group, word_count);
  size_t end = offsetof(gl_group, warp) + sizeof read->warp;
  CHECK(memcmp((const char *)read + first, (const char *)written + first, end - first) == 0);
  CHECK(memcmp(read->words, written->words, read->word_count * sizeof(uint32_t)) == 0);
}

/* Returns the payload's size. */
static size_t check_round_trip(sample_log *log) {
  gl_catalog catalog = GL_CATALOG_INIT;
  gl_decoder *decoder = gl_decoder_create(&catalog);
  gl_batch written = sample_batch(log);
  gl_batch read;
  CHECK(gl_encoder_encode(log->encoder, written));
  gl_chunk chunk = gl_encoder_chunk(log->encoder);
  CHECK_EQUAL(gl_decode_groups(decoder, &chunk, &read), GPULOG_OK);
  CHECK_EQUAL(gl_decode_values(decoder), GPULOG_OK);
  CHECK_EQUAL(read.count, written.count);
  for (size_t i = 0; i < read.count; i++)
    check_same_group(&read.groups[i], &written.groups[i]);
  gl_decoder_destroy(decoder);
  gl_site_table_free(&catalog.table);
  sample_flush(log);
  return chunk.header.payload_size;
}

static sample_log start(void) {
  sample_log log;
  sample_start(&log, memfd_create("log", 0));
  return log;
}

static void random_batches_come_back_bit_for_bit(void) {
  sample_log log = start();
  uint64_t seed = 1;
  for (size_t groups = 1; groups < 4000; groups += 1 + groups / 4) {
    log.labelled = !log.labelled;
    for (size_t i = 0; i < groups; i++)
      sample_add_random(&log, &seed);
    check_round_trip(&log);
  }
  sample_finish(&log);
}

static void the_benchmark_record_takes_under_three_and_a_half_bytes(void) {
  sample_log log = start();
  sample_add_benchmark(&log, 1 << 18, 1, 0, 1);
  CHECK_EQUAL(log.records, GL_BATCH_RECORDS);
  size_t plain = check_round_trip(&log);
  CHECK(plain < GL_BATCH_RECORDS * 7 / 2);
  log.labelled = true;
  sample_add_benchmark(&log, 1 << 18, 1, 0, 1);
  size_t labelled = check_round_trip(&log);
  CHECK(labelled > plain && labelled < plain + plain / 100);
  sample_finish(&log);
}

static void a_batch_may_have_a_site_for_each_group(void) {
  sample_log log = start();
  for (uint32_t i = 0; i < GL_BATCH_GROUPS; i++) {
    gl_site_definition site = {.line = i, .file = "a.cu", .function = "f", .format = "here"};
    gl_group group = sample_warp(gl_site_intern(&log.sites, &site), i, 1024);
    group.lanes = 1U << i % 32;
    sample_add(&log, group, NULL);
  }
  CHECK_EQUAL(sample_batch(&log).count, GL_BATCH_GROUPS);
  check_round_trip(&log);
  sample_finish(&log);
}

static void one_group_may_be_larger_than_a_batch(void) {
  static const double zeros[4 * GPULOG_MAX_ELEMENTS];
  static gpulog_argument arguments[32 * 2];
  const uint8_t code = GPULOG_TYPE_FLOAT64 | 4 << GL_WIDTH_SHIFT | GL_TYPE_ARRAY;
  gl_site_definition site = {
      .file = "", .function = "", .format = "%g %g", .argument_count = 2, .types = {code, code}};
  for (size_t i = 0; i < GL_COUNT(arguments); i++)
    arguments[i] = (gpulog_argument){.length = GL_COUNT(zeros), .value.elements = zeros};
  sample_log log = start();
  sample_add(&log, sample_warp(gl_site_intern(&log.sites, &site), 0, 1), arguments);
  CHECK(sample_batch(&log).groups[0].word_count > GL_BATCH_WORDS);
  check_round_trip(&log);
  sample_finish(&log);
}

TEST_MAIN(TEST(random_batches_come_back_bit_for_bit),
          TEST(the_benchmark_record_takes_under_three_and_a_half_bytes),
          TEST(a_batch_may_have_a_site_for_each_group), TEST(one_group_may_be_larger_than_a_batch))
