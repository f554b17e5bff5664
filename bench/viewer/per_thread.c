/* What one core does with a batch: format it, beside snprintf, and encode and decode it. Times are
 * the thread's own, so a busy machine changes them little. */
#include "file/decoder.h"
#include "file/encoder.h"
#include "file/sample.h"
#include "support/check.h"
#include "text/text.h"

#include <fcntl.h>
#include <time.h>

typedef struct workload {
  gl_batch batch;
  size_t records;
  gl_buffer text;
  gl_text_style style;
  gl_encoder *encoder;
  gl_decoder *decoder;
} workload;

static void with_snprintf(workload *work) {
  gpulog_argument arguments[3];
  work->text.size = 0;
  for (size_t i = 0; i < work->batch.count; i++) {
    const char *format = work->batch.groups[i].site->is.format;
    for (gl_cursor at = gl_cursor_at(&work->batch.groups[i]); gl_cursor_next(&at, arguments);) {
      char *to = gl_buffer_reserve(&work->text, 100);
      int thread = (int)arguments[0].value.i;
      int step = (int)arguments[1].value.i;
      CHECK(to);
      int size = arguments[2].type == GPULOG_TYPE_STRING
                     ? snprintf(to, 100, format, thread, step, arguments[2].value.s)
                     : snprintf(to, 100, format, thread, step, arguments[2].value.f);
      to[size] = '\n';
      work->text.size += (size_t)size + 1;
    }
  }
}

static void format(workload *work) {
  work->text.size = 0;
  gl_text_write(&work->text, &work->style, work->batch, NULL, NULL);
}

static void encode(workload *work) {
  CHECK(gl_encoder_encode(work->encoder, work->batch));
}

static void decode(workload *work) {
  gl_chunk chunk = gl_encoder_chunk(work->encoder);
  gl_batch batch;
  CHECK(!gl_decode_groups(work->decoder, &chunk, &batch) && !gl_decode_values(work->decoder));
}

static double seconds_used(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void print_rate(void (*step)(workload *), workload *work) {
  double start = seconds_used();
  size_t records = 0;
  for (; seconds_used() < start + 0.15; records += work->records)
    step(work);
  printf(" %9.1f", (double)records / (seconds_used() - start) / 1e6);
}

static void print_format_rate(workload *work, const char *pattern) {
  gl_pattern *parsed = gl_pattern_parse(pattern, &work->text);
  work->style.pattern = parsed;
  print_rate(format, work);
  gl_pattern_free(parsed);
}

static void fill_batch(sample_log *log, const char *text, uint32_t lanes) {
  static const char *const words[] = {"load", "softmax", "reduce", "store"};
  bool string = strstr(text, "%s");
  gl_site_definition site = sample_benchmark_site();
  site.format = text;
  site.types[2] = string ? GPULOG_TYPE_STRING : GPULOG_TYPE_FLOAT32;
  uint64_t seed = 1;
  for (size_t i = 0; i < GL_MIN(GL_BATCH_RECORDS / gl_count_lanes(lanes), GL_BATCH_GROUPS); i++) {
    gl_group group = sample_warp(gl_site_intern(&log->sites, &site),
                                 (uint32_t)(next_random(&seed) % 32768), 4096);
    group.lanes = lanes;
    group.time_ns += (int64_t)(i + next_random(&seed) % 512) / 32 * 32;
    gpulog_argument arguments[32 * 3];
    sample_benchmark_values(&group, 7, arguments);
    for (size_t lane = 0; string && lane < 32; lane++) {
      const char *word = words[next_random(&seed) % GL_COUNT(words)];
      arguments[3 * lane + 2] =
          (gpulog_argument){.length = (uint32_t)strlen(word), .value.s = word};
    }
    sample_add(log, group, arguments);
  }
}

static void print_row(int nowhere, const char *text, uint32_t lanes) {
  sample_log log;
  gl_catalog catalog = GL_CATALOG_INIT;
  sample_start(&log, nowhere);
  fill_batch(&log, text, lanes);
  workload work = {.batch = sample_batch(&log),
                   .records = log.records,
                   .encoder = log.encoder,
                   .decoder = gl_decoder_create(&catalog)};
  printf("%-22s %5u", text, gl_count_lanes(lanes));
  print_rate(with_snprintf, &work);
  gl_buffer expected = work.text;
  work.text = (gl_buffer){0};
  print_format_rate(&work, "{message}");
  CHECK_TEXT(gl_buffer_text(&work.text), gl_buffer_text(&expected));
  print_format_rate(&work, NULL);
  print_rate(encode, &work);
  print_rate(decode, &work);
  printf(" %9.2f\n", gl_encoder_chunk(work.encoder).header.payload_size / (double)work.records);
  gl_buffer_free(&expected);
  gl_buffer_free(&work.text);
  gl_decoder_destroy(work.decoder);
  gl_site_table_free(&catalog.table);
  sample_finish(&log);
}

int main(void) {
  static const char *const formats[] = {"i=%d step=%d x=%f", "i=%d step=%d x=%g",
                                        "i=%d step=%d x=%e", "i=%d step=%d x=%s",
                                        "i=%08x step=%3u %8.3f"};
  int nowhere = open("/dev/null", O_WRONLY);
  printf("Millions of records a second on one thread, and bytes a record in a log\n"
         "%-22s %5s %9s %9s %9s %9s %9s %9s\n",
         "format", "lanes", "snprintf", "{message}", "default", "encode", "decode", "bytes");
  for (size_t i = 0; i < GL_COUNT(formats); i++)
    print_row(nowhere, formats[i], UINT32_MAX);
  print_row(nowhere, formats[0], 1);
  return 0;
}
