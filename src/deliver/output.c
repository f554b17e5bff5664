#include "deliver/output.h"

#include "text/format.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct job {
  gl_output *output;
  const gl_queue *queue;
  const gl_batch *batches;
  bool to_text, to_file;
} job;

typedef struct turn {
  gl_output *output;
  const gl_task *task;
} turn;

void gl_output_set_text(gl_output *output, FILE *stream) {
  const char *no_colour = getenv("NO_COLOR");
  output->text = stream;
  output->style.escape = stream && fileno(stream) >= 0 && isatty(fileno(stream));
  output->style.colour = output->style.escape && !(no_colour && *no_colour);
}

static void write_text(void *context, gl_buffer *text) {
  const turn *mine = context;
  gl_output *output = mine->output;
  gl_task_await_turn(mine->task);
  if (text->failed) {
    output->text_state.error = ENOMEM;
  } else if (!output->text_state.error && text->size &&
             (fwrite(text->data, 1, text->size, output->text) != text->size ||
              fflush(output->text) != 0)) {
    output->text_state.error = errno ? errno : EIO;
  }
  text->size = 0;
}

static void call_back(const gl_buffer *callbacks, gl_batch batch, gl_buffer *message) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  const gl_callback *list = (const gl_callback *)callbacks->data;
  for (const gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
      gpulog_record record = gl_group_record(group, cursor.lane, arguments);
      gl_format_record(message, &record);
      for (size_t i = 0; i < callbacks->size / sizeof *list; i++)
        list[i].sink(&record, list[i].context);
      message->size = 0;
    }
  }
}

static bool has_callbacks(const gl_output *output) {
  return output->callbacks && output->callbacks->size;
}

static void count_unwritten(gl_sink_state *state, gl_batch batch) {
  for (size_t i = 0; state->error && i < batch.count; i++)
    state->unwritten += gl_count_lanes(batch.groups[i].lanes);
}

static void write_batch(void *context, const gl_task *task) {
  const job *work = context;
  gl_output *output = work->output;
  struct gl_scratch *scratch = &output->scratch[task->worker];
  gl_batch batch = work->batches[task->index];
  turn mine = {output, task};
  if (work->to_file && !scratch->encoder)
    scratch->encoder = gl_encoder_create();
  bool encoded = work->to_file && scratch->encoder && gl_encoder_encode(scratch->encoder, batch);
  if (work->to_text) {
    gl_text_write(&scratch->text, &output->style, batch, write_text, &mine);
    write_text(&mine, &scratch->text);
  }
  gl_task_await_turn(task);
  if (work->to_file && !output->file_state.error)
    output->file_state.error =
        encoded ? gl_writer_append(&output->writer, scratch->encoder) : ENOMEM;
  count_unwritten(&output->text_state, batch);
  count_unwritten(&output->file_state, batch);
  if (has_callbacks(output))
    call_back(output->callbacks, batch, &scratch->text);
  gl_queue_release(work->queue, (size_t)(batch.groups - (gl_group *)work->queue->groups.data),
                   batch.count);
}

static size_t text_of(const gl_site *site) {
  size_t size = strlen(site->is.file) + strlen(site->is.function) + strlen(site->is.format);
  for (uint32_t i = 0; i < site->is.argument_count; i++)
    size += strlen(site->is.names[i]);
  return size;
}

/* The longest batch at the start of `rest`. Its sites' text is overestimated, which is cheap. */
static gl_batch first_batch(gl_batch rest) {
  size_t records = 0;
  size_t words = 0;
  size_t text = 0;
  const gl_site *counted[64] = {0};
  gl_batch batch = {rest.groups, 0};
  for (; batch.count < GL_MIN(rest.count, GL_BATCH_GROUPS); batch.count++) {
    const gl_group *group = &rest.groups[batch.count];
    const gl_site **slot = &counted[group->site->index % GL_COUNT(counted)];
    records += gl_count_lanes(group->lanes);
    words += group->word_count;
    text += *slot == group->site ? 0 : text_of(group->site);
    *slot = group->site;
    if (batch.count &&
        (records > GL_BATCH_RECORDS || words > GL_BATCH_WORDS || text > GL_BATCH_SITES_TEXT))
      break;
  }
  return batch;
}

bool gl_output_write(gl_output *output, gl_queue *queue, gl_errand *errand, void *context) {
  output->batches.size = 0;
  for (gl_batch rest = gl_queue_groups(queue); rest.count;) {
    gl_batch batch = first_batch(rest);
    gl_buffer_append(&output->batches, &batch, sizeof batch);
    rest = (gl_batch){rest.groups + batch.count, rest.count - batch.count};
  }
  size_t count = output->batches.size / sizeof(gl_batch);
  if (count && !output->pool)
    output->pool = gl_pool_create();
  bool whole = !queue->failed && !output->batches.failed && (output->pool || !count);
  /* A run of one task stays on this thread, which is where callbacks belong. */
  size_t step = has_callbacks(output) ? 1 : count;
  for (size_t first = 0; output->pool && first < count; first += step) {
    job work = {output, queue, (const gl_batch *)output->batches.data + first,
                output->text && !output->text_state.error,
                output->has_file && !output->file_state.error};
    gl_pool_start(output->pool, step, write_batch, &work);
    if (errand && step > 1) {
      errand(context);
      errand = NULL;
    }
    gl_pool_finish(output->pool);
  }
  if (errand)
    errand(context);
  gl_queue_empty(queue);
  return whole;
}

void gl_output_free(gl_output *output) {
  gl_pool_destroy(output->pool);
  gl_buffer_free(&output->batches);
  for (int i = 0; i < GL_MAX_WORKERS; i++) {
    gl_buffer_free(&output->scratch[i].text);
    if (output->scratch[i].encoder)
      gl_encoder_destroy(output->scratch[i].encoder);
  }
}
