/* Prints records as text, JSON Lines or CSV. They gather in batches, which workers format at once
 * and write in turn. */
#include "dump/common/console.h"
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
  bool started;
  size_t current;
  store batches[BATCH_COUNT];
  gl_buffer texts[GL_MAX_WORKERS];
} printer;

static void write_in_turn(void *task, gl_buffer *text) {
  gl_task_await_turn(task);
  console_write(text);
}

static void append_collapsed_line(gl_buffer *out, const gl_text_style *style, gl_group *group) {
  collapsed shared = collapsed_in(group);
  size_t start = out->size;
  gl_text_write(out, style, (gl_batch){group, 1}, NULL, NULL);
  if (shared.count == 1 || out->size == start)
    return;
  out->size--;
  gl_buffer_printf(out, "  [%" PRIu64 " times: %s]\n", shared.count, shared.threads);
}

static void append_exports(gl_buffer *out, const options *settings, const gl_group *group,
                           gl_buffer *message, gl_task *task) {
  argument_list arguments;
  collapsed shared = settings->collapse ? collapsed_in(group) : (collapsed){0};
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    gpulog_record record = format_lane(message, group, cursor.lane, arguments);
    if (settings->format == FORMAT_CSV)
      append_csv_record(out, &record, settings->collapse ? &shared : NULL);
    else
      append_json_record(out, &record, settings->collapse ? &shared : NULL);
    if (out->size > SPILL_SIZE)
      write_in_turn(task, out);
  }
}

static void print_batch(void *context, const gl_task *given) {
  printer *state = context;
  const options *settings = state->settings;
  gl_task task = *given;
  gl_batch batch = store_batch(&state->batches[task.index]);
  /* A copy, because neighbouring workers' buffers share a cache line. */
  gl_buffer out = state->texts[task.worker];
  gl_buffer message = {0};
  if (settings->format == FORMAT_TEXT && !settings->collapse) {
    gl_text_write(&out, &settings->style, batch, write_in_turn, &task);
  } else {
    for (size_t i = 0; i < batch.count; i++) {
      if (settings->format == FORMAT_TEXT)
        append_collapsed_line(&out, &settings->style, &batch.groups[i]);
      else
        append_exports(&out, settings, &batch.groups[i], &message, &task);
      if (out.size > SPILL_SIZE)
        write_in_turn(&task, &out);
    }
  }
  write_in_turn(&task, &out);
  state->texts[task.worker] = out;
  gl_buffer_free(&message);
  store_clear(&state->batches[task.index]);
}

static void flush(stage *self) {
  printer *state = (printer *)self;
  if (!state->started && state->settings->format == FORMAT_CSV) {
    append_csv_header(&state->texts[0], state->settings->collapse);
    console_write(&state->texts[0]);
  }
  state->started = true;
  gl_pool_run(state->pool, state->current + 1, print_batch, state);
  state->current = 0;
}

static void print_report(const gl_group *group) {
  argument_list arguments;
  gl_buffer message = {0};
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    gpulog_record record = format_lane(&message, group, cursor.lane, arguments);
    console_write_error(record.message, record.message_length);
  }
  gl_buffer_free(&message);
}

static bool put(stage *self, const gl_group *group) {
  printer *state = (printer *)self;
  bool text = state->settings->format == FORMAT_TEXT;
  if (text && group->site->is.kind == GPULOG_KIND_REPORT) {
    flush(self);
    print_report(group);
    return true;
  }
  const store *batch = &state->batches[state->current];
  if (!store_has_room(batch, group) || (!text && batch->records >= EXPORT_BATCH_RECORDS)) {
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
  flush(self);
  for (size_t i = 0; i < BATCH_COUNT; i++)
    store_free(&state->batches[i]);
  for (size_t i = 0; i < GL_MAX_WORKERS; i++)
    gl_buffer_free(&state->texts[i]);
}

stage *print_stage(const options *settings, gl_pool *pool) {
  printer *state = allocate(sizeof *state);
  state->base = (stage){.put = put, .pause = flush, .finish = finish};
  state->settings = settings;
  state->pool = pool;
  return &state->base;
}
