#include "dump/input/source.h"

#include "dump/filter/selection.h"
#include "dump/input/named.h"
#include "dump/names/steps.h"
#include "file/owner.h"
#include "file/parts.h"
#include "tensor/sites.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  WINDOW_BYTES = 8 << 20,
  PARALLEL_RECORDS = 8192, /* fewer are decoded sooner than workers wake */
  /* With a shortcut, slots need no decoders, so a window of small chunks can be wider. */
  WIDE_SLOTS = 256,
  WIDE_RECORDS = 1 << 16,
  WIDE_PAYLOAD = 1 << 16, /* the most that a further slot keeps between windows */
  TASK_RECORDS = 2048
};

/* A chunk, or a problem, that has been read ahead. */
typedef struct slot {
  gl_decoder *decoder;
  gl_chunk chunk;
  gl_buffer payload, problem;
  gpulog_status status;
  bool stray; /* the problem leaves the log complete */
  gl_batch batch;
  uint64_t run;
  uint32_t session;
} slot;

struct source {
  reading *input;
  const char *path; /* NULL for a temporary log, whose records have been filtered and counted */
  gl_scanner scanner;
  gl_parts parts;
  bool ended, waiting, has_origin;
  bool has_summaries; /* in this window, which is then decoded in order to count their steps */
  gl_map steps;
  int64_t origin;
  uint64_t run;     /* among all files' */
  uint32_t session; /* among this file's */
  size_t width, filled, task_count, current, next_group;
  slot slots[WIDE_SLOTS];
};

source *source_open(reading *input, const char *path, size_t sharers) {
  source *file = allocate(sizeof *file);
  file->input = input;
  file->path = strcmp(path, "-") == 0 ? "standard input" : path;
  file->width = input->follow ? 1 : GL_MAX(GL_MAX_WORKERS / sharers, 1);
  if (gl_scanner_open(&file->scanner, path)) {
    console_check_file_limit(errno);
    console_defer(EXIT_UNUSABLE, file->path, gl_buffer_text(&file->scanner.problem));
    file->ended = input->incomplete = true;
  }
  errno = 0;
  gl_parts_open(&file->parts, &file->scanner, path);
  console_check_file_limit(errno);
  input->total_bytes += file->parts.older_size;
  file->scanner.impatient = input->follow;
  return file;
}

source *source_open_temporary(reading *input, int descriptor) {
  console_check_file_limit(descriptor < 0 ? errno : 0);
  if (descriptor < 0 || lseek(descriptor, 0, SEEK_SET) < 0)
    console_fail("cannot read a temporary file: %s", strerror(errno));
  source *file = allocate(sizeof *file);
  file->input = input;
  file->width = 1;
  gl_scanner_adopt(&file->scanner, descriptor);
  return file;
}

void source_close(source *file) {
  if (!file)
    return;
  gl_map_free(&file->steps);
  for (size_t i = 0; i < GL_COUNT(file->slots); i++) {
    gl_decoder_destroy(file->slots[i].decoder);
    gl_buffer_free(&file->slots[i].payload);
    gl_buffer_free(&file->slots[i].problem);
  }
  gl_parts_close(&file->parts, &file->scanner);
  free(file);
}

static gl_decoder *decoder_of(source *file, slot *one) {
  if (!one->decoder)
    one->decoder = must_have(gl_decoder_create(&file->input->catalog));
  return one->decoder;
}

/* Whether the values are needed. With --dtype the sites are not final until those are decoded. */
static bool select_early(source *file, const slot *one, unsigned worker, gl_batch batch) {
  const selection *filters = file->input->filters;
  return (!filters->last_launches ||
          select_last_launches(&file->input->last_launches, one->session, batch)) &&
         (filters->retyping.type || select_groups(filters, worker, file->origin, batch));
}

static void decode_with(source *file, slot *one, gl_decoder *decoder, unsigned worker) {
  const selection *filters = file->path ? file->input->filters : NULL;
  gl_batch batch;
  if (one->status)
    return;
  one->status = gl_decode_groups(decoder, &one->chunk, &batch);
  SCOPED GL_VECTOR(const gl_labels *) logged = {0};
  for (size_t i = 0; file->has_summaries && file->input->as_logged && i < batch.count; i++)
    must_fit(gl_push(&logged, batch.groups[i].labels));
  if (file->has_summaries && !one->status && !(one->status = gl_decode_values(decoder)))
    file->input->counts_steps |= count_steps(&file->steps, &file->input->catalog, batch);
  bool wanted = !one->status &&
                (!filters || select_early(file, one, worker, batch) || file->input->unselected_too);
  if (wanted && !file->has_summaries)
    wanted = !(one->status = gl_decode_values(decoder));
  if (wanted && filters && filters->retyping.type) {
    dtype_apply(&filters->retyping, &file->input->catalog, batch);
    select_groups(filters, worker, file->origin, batch);
  }
  if (wanted && filters && !filters->picks_tiles)
    select_records(filters, worker, batch);
  for (size_t i = 0; i < logged.count; i++) {
    gl_group *group = &batch.groups[i];
    if (group->labels != logged.at[i])
      group->marks[gl_mark_count(group) - 1] = 0;
    group->labels = logged.at[i];
  }
  if (one->status)
    gl_explain_decoding(one->status, &one->chunk, &one->problem);
  else
    one->batch = batch;
}

static void decode(void *context, const gl_task *task) {
  source *file = context;
  slot *one = &file->slots[task->index];
  decode_with(file, one, decoder_of(file, one), task->worker);
}

/* Each batch is done with at once, so each worker keeps to one decoder. */
static void decode_and_pass(void *context, const gl_task *task) {
  source *file = context;
  const shortcut *direct = &file->input->direct;
  size_t end = (task->index + 1) * file->filled / file->task_count;
  for (size_t i = task->index * file->filled / file->task_count; i < end; i++) {
    slot *one = &file->slots[i];
    decode_with(file, one, decoder_of(file, &file->slots[task->worker]), task->worker);
    direct->take(direct->context, one->batch, task, i + 1 == end);
    one->batch.count = 0;
    if (i >= file->width && one->payload.size > WIDE_PAYLOAD)
      gl_buffer_free(&one->payload);
  }
}

static void keep_chunk(source *file, slot *one) {
  gl_batch batch;
  gl_buffer_append(&one->payload, one->chunk.payload, one->chunk.header.payload_size);
  one->chunk.payload = (const uint8_t *)must_hold(&one->payload);
  if (file->path && !file->has_summaries)
    file->has_summaries =
        gl_chunk_has_site(decoder_of(file, file->slots), &one->chunk, gl_is_summary);
  if (!file->has_origin && !gl_decode_groups(decoder_of(file, file->slots), &one->chunk, &batch)) {
    file->origin = batch.groups[0].time_ns;
    file->has_origin = true;
  }
}

static gpulog_status next_records(source *file, gl_chunk *chunk) {
  gpulog_status status = GPULOG_OK;
  do {
    status = gl_parts_next(&file->parts, &file->scanner, chunk);
    if (!status && chunk->header.kind == GL_CHUNK_START && !file->parts.continues) {
      file->run = ++file->input->runs;
      file->session++;
    }
  } while (!status && chunk->header.kind != GL_CHUNK_RECORDS);
  return status;
}

/* A program that has shut down may init again, and then appends to the file of the same name. */
static bool program_may_return(const source *file) {
  struct stat log;
  return file->parts.path && !file->parts.ended && !fstat(file->scanner.descriptor, &log) &&
         log.st_nlink && gl_owner_lives(gl_owner_of(file->scanner.descriptor));
}

/* False where the file ends, if only for now. */
static bool fill_slot(source *file, slot *one) {
  gl_scanner *scanner = &file->scanner;
  const bool follow = file->input->follow;
  one->batch.count = one->payload.size = one->problem.size = 0;
  one->status = next_records(file, &one->chunk);
  const bool at_rest = follow && one->status == GPULOG_END && !scanner->growing;
  const bool may_return = at_rest && program_may_return(file);
  /* It may have come back, and ended, since that read. */
  if (at_rest && !may_return)
    one->status = next_records(file, &one->chunk);
  file->waiting = follow && one->status == GPULOG_END && (scanner->growing || may_return);
  file->ended = one->status && one->status != GPULOG_ERROR_DAMAGED && !file->waiting;
  file->input->found_log |=
      !one->status || one->status == GPULOG_ERROR_DAMAGED || one->status == GPULOG_END;
  if (one->status == GPULOG_END && (file->waiting || !scanner->growing))
    return false;
  one->run = file->run;
  one->session = file->session;
  one->stray = scanner->damage == GL_DAMAGE_STRAY;
  if (file->path)
    mention_rescued(scanner, file->path, file->input->named, file->input->named_count);
  if (!one->status)
    keep_chunk(file, one);
  else
    append_text(&one->problem, one->status == GPULOG_END
                                   ? "still being written; --follow waits for the rest"
                                   : gl_buffer_text(&scanner->problem));
  return true;
}

static void show_progress(reading *input, uint64_t records, uint64_t bytes) {
  input->records += records;
  input->bytes += bytes;
  double scale = input->bytes ? (double)input->total_bytes / (double)input->bytes : 0;
  if (!input->follow)
    console_progress("reading", input->records,
                     (uint64_t)GL_MIN((double)input->records * scale, 0x1p63));
}

static uint64_t bytes_read(const source *file) {
  return file->parts.passed + file->scanner.offset;
}

static bool has_free_slot(const source *file, uint64_t records) {
  return file->filled < file->width ||
         (file->input->direct.take && file->filled < WIDE_SLOTS && records < WIDE_RECORDS);
}

static void fill_window(source *file) {
  uint64_t start = bytes_read(file);
  uint64_t records = 0;
  file->filled = file->current = 0;
  file->has_summaries = false;
  while (!file->ended && has_free_slot(file, records) && bytes_read(file) - start < WINDOW_BYTES &&
         fill_slot(file, &file->slots[file->filled])) {
    const slot *one = &file->slots[file->filled++];
    records += one->status ? 0 : one->chunk.header.records;
  }
  const shortcut *direct = &file->input->direct;
  if (direct->take && !file->has_summaries && file->filled &&
      records <= direct->most_records * file->filled) {
    direct->catch_up(direct->context);
    file->task_count = GL_MIN(records / TASK_RECORDS + 1, file->filled);
    gl_pool_run(file->input->pool, file->task_count, decode_and_pass, file);
  } else if (records >= PARALLEL_RECORDS && !file->has_summaries) {
    gl_pool_run(file->input->pool, file->filled, decode, file);
  } else {
    for (size_t i = 0; i < file->filled; i++)
      decode(file, &(gl_task){.index = i});
  }
  if (file->path)
    show_progress(file->input, records, bytes_read(file) - start);
}

static void report_problem(source *file, slot *one) {
  const char *problem = gl_buffer_text(&one->problem);
  if (!file->path)
    console_fail("a temporary file: %s", problem);
  file->input->incomplete |= !one->stray;
  if (one->status == GPULOG_ERROR_DAMAGED) {
    console_defer(EXIT_DAMAGED, file->path, problem);
    return;
  }
  console_defer(one->status == GPULOG_END ? 0 : EXIT_UNUSABLE, file->path, problem);
  file->ended = true;
  file->filled = 0;
}

/* --diff pairs launches by their count, in which those before the last ones must have no part. */
static bool is_in_last_launches(const source *file, const slot *one, gl_group group) {
  group.selected = group.lanes;
  return !file->input->filters->last_launches ||
         select_last_launches(&file->input->last_launches, one->session, (gl_batch){&group, 1});
}

const gl_group *source_next(source *file) {
  for (;; file->current++, file->next_group = 0) {
    if (file->current >= file->filled)
      fill_window(file);
    if (!file->filled)
      return NULL;
    slot *one = &file->slots[file->current];
    if (one->status)
      report_problem(file, one);
    while (file->next_group < one->batch.count) {
      const gl_group *group = &one->batch.groups[file->next_group++];
      if (file->input->launches && file->path && is_in_last_launches(file, one, *group))
        launches_observe(file->input->launches, group);
      if (group->selected || file->input->unselected_too)
        return group;
    }
  }
}

uint64_t source_run(const source *file) {
  return file->slots[file->current].run;
}

bool source_waiting(const source *file) {
  return file->waiting;
}
