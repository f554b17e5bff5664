#include "verify.h"

#include "base/pool.h"
#include "file/decoder.h"
#include "file/scanner.h"

#include <stdio.h>
#include <stdlib.h>

enum { PARTS = 64 };

typedef struct digest {
  uint64_t count, sum;
} digest;

typedef struct job {
  const char *path;
  bench_shape shape;
  char conversion; /* 0 for a log */
  digest found, expected;
  gl_decoder *decoders[GL_MAX_WORKERS];
  gl_chunk chunks[PARTS];
  gl_buffer payloads[PARTS];
} job;

static void require(bool condition, const job *work, const char *problem) {
  if (!condition) {
    fprintf(stderr, "%s: %s\n", work->path, problem);
    exit(1);
  }
}

static void add_in_turn(digest *total, digest part, const gl_task *task) {
  gl_task_await_turn(task);
  total->count += part.count;
  total->sum += part.sum;
}

static uint64_t hash_text(const char *text) {
  uint64_t hash = 0;
  while (*text)
    hash = (hash ^ (uint8_t)*text++) * 0x100000001b3ULL;
  return bench_mix(hash);
}

static uint64_t hash_record(char conversion, int thread, int step) {
  if (!conversion)
    return bench_mix((uint64_t)thread << 32 | (uint32_t)step);
  char format[] = BENCH_FORMAT(f);
  char line[80];
  format[sizeof format - 3] = conversion;
  if (conversion == 's')
    snprintf(line, sizeof line, format, thread, step, bench_word(thread, step));
  else
    snprintf(line, sizeof line, format, thread, step, (double)(bench_x(thread) + (float)step));
  return hash_text(line);
}

static void expect_part(void *context, const gl_task *task) {
  job *work = context;
  bench_shape shape = work->shape;
  digest part = {0};
  for (int i = (int)task->index * shape.stride; i < shape.threads; i += PARTS * shape.stride)
    for (int step = 0; step < shape.steps; step++, part.count++)
      part.sum += hash_record(work->conversion, i, step);
  uint64_t launches = (uint64_t)shape.launches;
  add_in_turn(&work->expected, (digest){part.count * launches, part.sum * launches}, task);
}

static void compare(job *work, gl_pool *pool) {
  gl_pool_run(pool, PARTS, expect_part, work);
  gl_pool_destroy(pool);
  require(work->found.count == work->expected.count, work, "the number of records is wrong");
  require(work->found.sum == work->expected.sum, work, "these are not the records that were made");
}

static void check_group(const job *work, const gl_group *group, digest *part) {
  gpulog_argument values[GPULOG_MAX_ARGUMENTS + 1];
  require(group->site->is.kind <= GPULOG_KIND_PRINT, work, "it tells of a loss or an error");
  uint64_t first = gl_linear_block(group) * group->block_size[0] * group->block_size[1];
  for (gl_cursor at = gl_cursor_at(group); gl_cursor_next(&at, values); part->count++) {
    int thread = (int)(first + gl_linear_thread(group, at.lane));
    int step = (int)values[1].value.i;
    bool right = values[0].value.i == thread;
    for (uint32_t i = 2; i < group->site->is.argument_count; i++)
      right &= values[i].value.f == (double)(bench_x(thread) + (float)(step + (int)i - 2));
    require(right, work, "a record has a wrong value");
    part->sum += hash_record(0, thread, step);
  }
}

static void check_chunk(void *context, const gl_task *task) {
  job *work = context;
  gl_decoder *decoder = work->decoders[task->worker];
  gl_batch batch;
  require(!gl_decode_groups(decoder, &work->chunks[task->index], &batch) &&
              !gl_decode_values(decoder),
          work, "a chunk cannot be decoded");
  digest part = {0};
  for (size_t i = 0; i < batch.count; i++)
    check_group(work, &batch.groups[i], &part);
  add_in_turn(&work->found, part, task);
}

static size_t read_chunks(job *work, gl_scanner *scanner) {
  size_t count = 0;
  gl_chunk chunk;
  for (gpulog_status status; count < PARTS;) {
    if ((status = gl_scanner_next(scanner, &chunk)) == GPULOG_END)
      break;
    require(!status, work, gl_buffer_text(&scanner->problem));
    if (chunk.header.kind != GL_CHUNK_RECORDS)
      continue;
    work->payloads[count].size = 0;
    gl_buffer_append(&work->payloads[count], chunk.payload, chunk.header.payload_size);
    chunk.payload = (const uint8_t *)work->payloads[count].data;
    work->chunks[count++] = chunk;
  }
  return count;
}

void bench_verify_log(const char *path, bench_shape shape) {
  job work = {.path = path, .shape = shape};
  gl_catalog catalog = GL_CATALOG_INIT;
  gl_scanner scanner;
  require(!gl_scanner_open(&scanner, path), &work, "cannot open it");
  for (int i = 0; i < GL_MAX_WORKERS; i++)
    work.decoders[i] = gl_decoder_create(&catalog);
  gl_pool *pool = gl_pool_create();
  for (size_t count; (count = read_chunks(&work, &scanner));)
    gl_pool_run(pool, count, check_chunk, &work);
  compare(&work, pool);
  for (int i = 0; i < GL_MAX_WORKERS; i++)
    gl_decoder_destroy(work.decoders[i]);
  for (int i = 0; i < PARTS; i++)
    gl_buffer_free(&work.payloads[i]);
  gl_site_table_free(&catalog.table);
  gl_scanner_close(&scanner);
}

static bool has_default_prefix(const char *line, const char *message) {
  static const char start[] = "[gpu0 block ", middle[] = " thread ";
  char *rest = NULL;
  if (strncmp(line, start, strlen(start)) != 0)
    return false;
  long block = strtol(line + strlen(start), &rest, 10);
  return strncmp(rest, middle, strlen(middle)) == 0 &&
         block * BENCH_BLOCK_SIZE + strtol(rest + strlen(middle), NULL, 10) ==
             strtol(message + strlen("i="), NULL, 10);
}

void bench_verify_text(const char *path, bench_shape shape, char conversion) {
  job work = {.path = path, .shape = shape, .conversion = conversion};
  static char buffer[1 << 20];
  FILE *file = fopen(path, "r");
  require(file, &work, "cannot open it");
  setvbuf(file, buffer, _IOFBF, sizeof buffer);
  for (char line[256]; fgets_unlocked(line, sizeof line, file); work.found.count++) {
    const char *message = strstr(line, "i=");
    require(message && (message == line || has_default_prefix(line, message)), &work, line);
    work.found.sum += hash_text(message);
  }
  fclose(file);
  compare(&work, gl_pool_create());
}
