/* Prints records as text, JSON Lines or CSV. They gather in batches, which workers format at once
 * and write in turn. A worker that has decoded a batch can also print it as it is. */
#include "dump/common/store.h"
#include "dump/stages/export.h"

#include <inttypes.h>

enum {
  BATCH_COUNT = 2 * GL_MAX_WORKERS,
  SPILL_SIZE = 4 << 20,
  EXPORT_BATCH_RECORDS = 8192 /* so that a batch of long lines seldom waits its turn to spill */
};

typedef struct printer {
  stage base;
  const options *settings;
  gl_pool *pool;
  /* CSV's header names the values, so the first records are held until it has been written. */
  bool holds;
  store held;
  columns named;
  size_t current;
  store batches[BATCH_COUNT];
  gl_buffer texts[GL_MAX_WORKERS];
} printer;

static uint64_t batch_records(const printer *state) {
  return state->settings->format == FORMAT_TEXT ? GL_BATCH_RECORDS : EXPORT_BATCH_RECORDS;
}

static void write_in_turn(void *task, gl_buffer *text) {
  gl_task_await_turn(task);
  console_write(text);
}

static void print_report(const gl_group *group) {
  argument_list arguments;
  SCOPED gl_buffer message = {0};
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    gpulog_record record = format_lane(&message, group, cursor.lane, arguments);
    console_write_error(record.message, record.message_length);
  }
}

/* Reports go to standard error, between the lines around them. A line that --collapse kept for
 * several gets their count. All other lines are written in runs. */
static void append_text_batch(gl_buffer *out, const options *settings, gl_batch batch,
                              gl_task *task) {
  gl_group *first = batch.groups;
  for (gl_group *group = first; group < batch.groups + batch.count; group++) {
    const collapsed shared = settings->collapse ? collapsed_in(group) : (collapsed){1, ""};
    if (shared.count == 1 && group->site->is.kind != GPULOG_KIND_REPORT)
      continue;
    gl_text_write(out, &settings->style, (gl_batch){first, (size_t)(group - first)}, write_in_turn,
                  task);
    first = group + 1;
    const size_t start = out->size;
    gl_text_write(out, &settings->style, (gl_batch){group, 1}, NULL, NULL);
    if (out->size > start) {
      out->size--;
      gl_buffer_printf(out, "  [%" PRIu64 " times: %s]\n", shared.count, shared.threads);
    }
    if (out->size > SPILL_SIZE || group->site->is.kind == GPULOG_KIND_REPORT)
      write_in_turn(task, out);
    if (group->site->is.kind == GPULOG_KIND_REPORT)
      print_report(group);
  }
  gl_text_write(out, &settings->style,
                (gl_batch){first, (size_t)(batch.groups + batch.count - first)}, write_in_turn,
                task);
}

static void print_batch(void *context, gl_batch batch, const gl_task *given, bool ends_task) {
  printer *state = context;
  gl_task task = *given;
  /* A copy, because neighbouring workers' buffers share a cache line. */
  gl_buffer out = state->texts[task.worker];
  if (batch.count && state->settings->format == FORMAT_TEXT)
    append_text_batch(&out, state->settings, batch, &task);
  else if (batch.count)
    append_exports(&out, state->settings, &state->named, batch, write_in_turn, &task);
  if (ends_task)
    write_in_turn(&task, &out);
  state->texts[task.worker] = out;
}

static void print_stored(void *context, const gl_task *task) {
  printer *state = context;
  print_batch(state, store_batch(&state->batches[task->index]), task, true);
  store_clear(&state->batches[task->index]);
}

static bool put(stage *self, const gl_group *group);

static void release(printer *state) {
  state->holds = false;
  columns_append_header(&state->named, &state->texts[0], state->settings->collapse);
  console_write(&state->texts[0]);
  const gl_batch batch = store_batch(&state->held);
  for (size_t i = 0; i < batch.count; i++)
    put(&state->base, &batch.groups[i]);
  store_free(&state->held);
}

static void flush(stage *self) {
  printer *state = (printer *)self;
  if (state->holds && state->held.records)
    release(state);
  gl_pool_run(state->pool, state->current + 1, print_stored, state);
  state->current = 0;
}

static void catch_up(void *context) {
  flush(context);
}

static bool put(stage *self, const gl_group *group) {
  printer *state = (printer *)self;
  if (state->holds) {
    columns_add(&state->named, group);
    store_add(&state->held, group);
    if (store_bytes(&state->held) > state->settings->sort_memory)
      release(state);
    return true;
  }
  const store *batch = &state->batches[state->current];
  if (!store_has_room(batch, group) || batch->records >= batch_records(state)) {
    if (state->current + 1 == BATCH_COUNT)
      flush(self);
    else
      state->current++;
  }
  store_add(&state->batches[state->current], group);
  return true;
}

static void finish(stage *self) {
  printer *state = (printer *)self;
  if (state->holds)
    release(state);
  flush(self);
  if (state->named.missed)
    console_note("--format csv: some values are only in the column args. The header has at most %d "
                 "names, from the first --sort-memory of records; choose sites with --site",
                 MOST_COLUMNS);
}

static shortcut offer_shortcut(stage *self) {
  const printer *state = (printer *)self;
  return state->holds ? (shortcut){0}
                      : (shortcut){catch_up, print_batch, self, batch_records(state)};
}

stage *print_stage(const options *settings, gl_pool *pool) {
  return &NEW(printer, {put, flush, finish, .shortcut = offer_shortcut}, settings, pool,
              .holds = settings->format == FORMAT_CSV)
              ->base;
}
