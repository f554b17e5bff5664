#include "file/sample.h"

#include "support/check.h"

void sample_start(sample_log *log, int descriptor) {
  *log = (sample_log){.encoder = gl_encoder_create()};
  CHECK(log->encoder);
  CHECK_EQUAL(gl_writer_start(&log->writer, descriptor), 0);
}

gl_batch sample_batch(sample_log *log) {
  gl_batch batch = {(gl_group *)log->groups.data, log->groups.size / sizeof(gl_group)};
  const uint32_t *words = (const uint32_t *)gl_buffer_text(&log->words);
  for (size_t i = 0; i < batch.count; i++) {
    batch.groups[i].words = words;
    words += batch.groups[i].word_count;
  }
  return batch;
}

void sample_flush(sample_log *log) {
  if (!log->records)
    return;
  CHECK(gl_encoder_encode(log->encoder, sample_batch(log)));
  CHECK_EQUAL(gl_writer_append(&log->writer, log->encoder), 0);
  log->groups.size = log->words.size = log->records = 0;
}

void sample_add(sample_log *log, gl_group group, const gpulog_argument *arguments) {
  uint32_t rows = gl_count_lanes(group.lanes);
  if (log->records + rows > GL_BATCH_RECORDS || log->words.size > GL_BATCH_WORDS * 3UL ||
      log->groups.size == GL_BATCH_GROUPS * sizeof group)
    sample_flush(log);
  group.selected = group.lanes;
  group.word_count = gl_group_encode(&log->words, group.site, arguments, rows);
  gl_buffer_append(&log->groups, &group, sizeof group);
  log->records += rows;
}

void sample_finish(sample_log *log) {
  sample_flush(log);
  CHECK_EQUAL(gl_writer_finish(&log->writer), 0);
  gl_encoder_destroy(log->encoder);
  gl_site_table_free(&log->sites);
  gl_buffer_free(&log->groups);
  gl_buffer_free(&log->words);
}

gl_group sample_warp(const gl_site *site, uint32_t warp, uint32_t blocks) {
  return (gl_group){.site = site,
                    .lanes = UINT32_MAX,
                    .launch = 1,
                    .time_ns = 1700000000000000000,
                    .block = {warp / 8},
                    .grid_size = {blocks, 1, 1},
                    .block_size = {256, 1, 1},
                    .sm = (uint16_t)(warp / 8 * 2654435761U % 132),
                    .warp = (uint16_t)(warp % 8)};
}

void sample_label(sample_log *log, gl_group *group, int64_t step) {
  static const gl_labels labels = {.kernel = "bench::kernel<float, 64>(float const*, int)",
                                   .mark_count = 1,
                                   .mark_names = {"step"}};
  if (!log->labelled)
    return;
  group->labels = gl_labels_intern(&log->sites, &labels);
  group->marks[0] = step;
}

static void label_randomly(sample_log *log, gl_group *group, uint64_t *seed) {
  static const char *const kernels[] = {"", "scale", "attn<float, 64>"};
  static const char *const names[] = {"step", "_b", "c.d", "E", "f1", "g", "h", "k", "l"};
  gl_labels labels = {.kernel = kernels[next_random(seed) % GL_COUNT(kernels)]};
  uint64_t bits = next_random(seed);
  labels.mark_count = (uint32_t)(bits % (GPULOG_MAX_MARKS + 1));
  for (uint32_t i = 0; i < labels.mark_count; i++) {
    labels.mark_names[i] = names[i + (bits >> 63)];
    group->marks[i] = (int64_t)next_random(seed) >> bits % 64;
  }
  group->labels = gl_labels_intern(&log->sites, &labels);
}

enum { RANDOM_ARGUMENTS = 4 };

static const gl_site *random_site(sample_log *log, uint64_t seed) {
  static const char *const names[] = {"a", "b[i]", "p->c", ""};
  gl_site_definition site = {.file = "src/random.cu", .function = "kernel"};
  site.line = (uint32_t)seed;
  site.level = (gpulog_level)(seed % 5);
  site.template_arguments = log->labelled && seed % 2 ? "float, 64" : "";
  site.argument_count = (uint32_t)(next_random(&seed) % (RANDOM_ARGUMENTS + 1));
  gl_buffer format = {0};
  gl_buffer_printf(&format, "values");
  for (uint32_t i = 0; i < site.argument_count; i++) {
    uint64_t type = 1 + next_random(&seed) % GPULOG_TYPE_STRING;
    gl_buffer_printf(&format, " %%%c", "dudxggps"[type - 1]);
    if (type != GPULOG_TYPE_STRING && next_random(&seed) % 3 == 0)
      type |= next_random(&seed) % 5 << GL_WIDTH_SHIFT | next_random(&seed) % 2 * GL_TYPE_ARRAY;
    site.types[i] = (uint8_t)type;
    site.names[i] = names[i];
  }
  site.format = gl_buffer_text(&format);
  const gl_site *made = gl_site_intern(&log->sites, &site);
  CHECK(made);
  gl_buffer_free(&format);
  return made;
}

static gpulog_argument random_argument(uint8_t code, const uint32_t *noise, uint64_t *seed) {
  uint64_t bits = next_random(seed);
  gpulog_argument argument = {.type = gl_type_scalar(code), .value.u = bits >> bits % 64};
  uint32_t width = gl_type_width(code);
  if (code == GPULOG_TYPE_STRING) {
    argument.value.s = "say \"hi\", caf\xc3\xa9\t\\";
    argument.length = (uint32_t)(bits % 18);
  } else if (gl_type_has_tail(code)) {
    argument.value.elements = noise + bits % 32;
    argument.length = code & GL_TYPE_ARRAY ? GL_MAX(width, 1) * (uint32_t)(bits >> 62) : width;
  } else if (code == GPULOG_TYPE_FLOAT32 || code == GPULOG_TYPE_FLOAT64) {
    argument.value.f = (double)(int32_t)bits / (double)(1 + (bits >> 50));
  }
  return argument;
}

void sample_add_random(sample_log *log, uint64_t *seed) {
  gl_group group = sample_warp(random_site(log, 1 + next_random(seed) % 40),
                               (uint32_t)(next_random(seed) % 64), 8);
  uint64_t bits = next_random(seed);
  group.lanes = bits % 4 ? (uint32_t)(bits >> 32 & next_random(seed)) | 1U << bits % 32 : ~0U;
  group.time_ns += (int64_t)(next_random(seed) % 10000000000);
  group.launch += (uint32_t)(next_random(seed) % 3);
  group.device = (int32_t)(next_random(seed) % 2);
  if (bits % 3 == 0) {
    group.block_size[0] = group.block_size[1] = 8;
    group.block_size[2] = 4;
    group.grid_size[1] = group.grid_size[2] = 3;
    group.block[1] = (uint32_t)(next_random(seed) % 3);
    group.block[2] = (uint32_t)(next_random(seed) % 3);
  }
  if (log->labelled)
    label_randomly(log, &group, seed);
  uint32_t noise[64];
  for (size_t i = 0; i < GL_COUNT(noise); i++)
    noise[i] = (uint32_t)next_random(seed);
  gpulog_argument arguments[32 * RANDOM_ARGUMENTS];
  uint32_t count = group.site->is.argument_count;
  for (uint32_t i = 0; i < gl_count_lanes(group.lanes) * count; i++)
    arguments[i] = random_argument(group.site->is.types[i % count], noise, seed);
  sample_add(log, group, arguments);
}

gl_site_definition sample_benchmark_site(void) {
  return (gl_site_definition){.level = GPULOG_LEVEL_INFO,
                              .line = 12,
                              .file = "bench.cu",
                              .function = "kernel",
                              .format = "i=%d step=%d x=%f",
                              .argument_count = 3,
                              .types = {GPULOG_TYPE_INT32, GPULOG_TYPE_INT32, GPULOG_TYPE_FLOAT32},
                              .names = {"i", "step", "x"}};
}

void sample_benchmark_values(const gl_group *group, uint32_t step,
                             gpulog_argument arguments[32 * 3]) {
  for (uint32_t lane = 0; lane < 32; lane++) {
    uint32_t thread = group->block[0] * 256 + gl_linear_thread(group, lane);
    uint64_t seed = (uint64_t)step << 32 | thread;
    arguments[3 * lane].value.i = thread;
    arguments[3 * lane + 1].value.i = step;
    arguments[3 * lane + 2].value.f = (double)(next_random(&seed) >> 11) * 0x1p-53 * 100 + step;
  }
}

void sample_add_benchmark(sample_log *log, uint32_t threads, uint32_t steps, int32_t rank,
                          uint64_t seed) {
  enum { RESIDENT = 8192 }; /* warps that a large GPU runs at once */
  gl_site_definition definition = sample_benchmark_site();
  const gl_site *site = gl_site_intern(&log->sites, &definition);
  CHECK(site);
  int64_t elapsed = 0;
  for (uint32_t first = 0; first < threads / 32; first += RESIDENT) {
    uint32_t count = GL_MIN((uint32_t)RESIDENT, threads / 32 - first);
    uint32_t order[RESIDENT];
    for (uint32_t step = 0; step < steps; step++) {
      for (uint32_t i = 0; i < count; i++) {
        uint64_t other = next_random(&seed) % (i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
      }
      for (uint32_t i = 0; i < count; i++) {
        gl_group group = sample_warp(site, first + order[i], (threads + 255) / 256);
        group.rank = rank;
        sample_label(log, &group, step);
        group.time_ns += (elapsed++ + (int64_t)(next_random(&seed) % 512)) / 32 * 32;
        gpulog_argument arguments[32 * 3];
        sample_benchmark_values(&group, step, arguments);
        sample_add(log, group, arguments);
      }
    }
  }
}
