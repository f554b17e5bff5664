#include "deliver/output.h"

#include "report/stream.h"
#include "text/format.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_PREPARED = 4 << 20 };

/* Some batches, which workers write. Then the calling thread hands them to the callbacks. */
typedef struct job {
  gl_output *output;
  const gl_queue *queue;
  gl_sources from;
  bool must_refill;
  const gl_batch *batches;
  size_t count;
  bool to_text, to_file, to_callbacks;
  bool holds_stream;
  /* Or a terminal. It gets no more at a time than it has room for. So a slow reader is seen to
   * move, and the program's own printf does not wait for the stream's lock behind one that has
   * stopped. */
  bool to_pipe;
  void (*prints)(const gl_chunk *chunk); /* as in gl_callback */
} job;

typedef struct turn {
  const job *work;
  const gl_task *task;
} turn;

void gl_output_set_text(gl_output *output, FILE *stream) {
  const char *no_colour = getenv("NO_COLOR");
  output->text = stream;
  output->style.is_live = true;
  output->style.escape = stream && fileno(stream) >= 0 && isatty(fileno(stream));
  output->style.colour = output->style.escape && !(no_colour && *no_colour);
}

/* One thread at a time calls this, for each record, and only the keeper reads it. */
static void note_movement(const job *work) {
  for (size_t i = 0; i < work->from.count; i++) {
    atomic_uint *moves = &work->from.at[i].ring->sink_moves;
    atomic_store_explicit(moves, atomic_load_explicit(moves, memory_order_relaxed) + 1,
                          memory_order_relaxed);
  }
}

static void refill_once(job *work) {
  for (size_t i = 0; work->must_refill && i < work->from.count; i++)
    gl_ring_refill(work->from.at[i].ring);
  work->must_refill = false;
}

static void write_text(void *context, gl_buffer *text) {
  const turn *mine = context;
  const job *work = mine->work;
  int *error = &work->output->text_state.error;
  gl_task_await_turn(mine->task);
  if (text->failed) {
    *error = ENOMEM;
    gl_buffer_free(text);
  }
  for (size_t at = 0, size = 0; !*error && at < text->size; at += size) {
    size = text->size - at;
    if (work->to_pipe) {
      /* Whole lines, since ranks may share the stream. */
      const char *end = size > PIPE_BUF ? memrchr(text->data + at, '\n', PIPE_BUF) : NULL;
      size = end ? (size_t)(end + 1 - text->data) - at : size;
      gl_await(fileno(work->output->text), POLLOUT, -1);
    }
    *error = (work->holds_stream ? gl_stream_write_unlocked
                                 : gl_stream_write)(work->output->text, text->data + at, size);
    note_movement(work);
  }
  text->size = 0;
}

/* Formats as many of the first records as fit. */
static void prepare_messages(gl_buffer *messages, gl_batch batch) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  const gl_group *end = batch.groups + batch.count;
  for (const gl_group *group = batch.groups; group < end && messages->size < MAX_PREPARED;
       group++) {
    /* A message does not depend on the lane. */
    gpulog_record record = gl_group_record(group, 0, arguments);
    for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
      const size_t start = messages->size;
      gl_buffer_append(messages, &start, sizeof start);
      gl_format_record(messages, &record);
      gl_buffer_append(messages, "", 1);
      if (messages->failed) {
        gl_buffer_free(messages);
        return;
      }
      memcpy(messages->data + start, &record.message_length, sizeof start);
    }
  }
}

/* Uses up the prepared messages. False if memory ran out. */
static bool call_back(const job *work, gl_batch batch, gl_buffer *messages) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  size_t at = 0;
  size_t prepared = messages->size;
  for (const gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
      gpulog_record record = gl_group_record(group, cursor.lane, arguments);
      if (at < prepared) {
        memcpy(&record.message_length, messages->data + at, sizeof at);
        record.message = messages->data + at + sizeof at;
        at += sizeof at + record.message_length + 1;
      } else {
        messages->size = 0;
        gl_format_record(messages, &record);
      }
      GL_EACH (callback, work->output->callbacks)
        callback->sink(&record, callback->context);
      note_movement(work);
    }
  }
  messages->size = 0;
  const bool whole = !messages->failed;
  if (!whole)
    gl_buffer_free(messages);
  return whole;
}

static void count_unwritten(gl_sink_state *state, gl_batch batch) {
  for (size_t i = 0; state->error && i < batch.count; i++)
    state->unwritten += gl_count_lanes(batch.groups[i].selected);
}

static size_t place_of(const job *work, gl_batch batch) {
  return (size_t)(batch.groups - work->queue->groups.at);
}

static void release(const job *work, gl_batch batch) {
  gl_queue_release(work->queue, place_of(work, batch), batch.count);
}

/* The batch as the log gets it. If memory runs out, the scratch's groups have failed. */
static gl_batch for_log(const job *work, gl_batch batch, struct gl_scratch *scratch) {
  if (!work->queue->is_mixed || !gl_reserve(&scratch->groups, batch.count))
    return batch;
  const gl_receipt *receipts = work->queue->receipts.at + place_of(work, batch);
  gl_batch kept = {scratch->groups.at, 0};
  for (size_t i = 0; i < batch.count; i++) {
    kept.groups[kept.count] = batch.groups[i];
    kept.groups[kept.count].selected = batch.groups[i].lanes;
    kept.count += !receipts[i].not_for_log;
  }
  return kept;
}

static void write_batch(void *context, const gl_task *task) {
  const job *work = context;
  gl_output *output = work->output;
  struct gl_scratch *scratch = &output->scratch[task->worker];
  gl_batch batch = work->batches[task->index];
  turn mine = {work, task};
  const gl_batch logged = for_log(work, batch, scratch);
  const bool has_prints = work->prints && gl_has_print(logged);
  const bool wants_chunk = work->to_file || has_prints;
  if (wants_chunk && !scratch->encoder)
    scratch->encoder = gl_encoder_create();
  const bool encoded = wants_chunk && logged.count && !scratch->groups.failed && scratch->encoder &&
                       gl_encoder_encode(scratch->encoder, logged);
  if (work->to_callbacks && work->count > 1) {
    /* A copy, since its neighbours share its cache line. */
    gl_buffer messages = output->messages[task->index];
    prepare_messages(&messages, batch);
    output->messages[task->index] = messages;
  }
  if (work->to_text) {
    gl_text_write(&scratch->text, &output->style, batch, write_text, &mine);
    write_text(&mine, &scratch->text);
  }
  gl_task_await_turn(task);
  if (has_prints) {
    const gl_chunk chunk = encoded ? gl_encoder_chunk(scratch->encoder) : (gl_chunk){0};
    work->prints(&chunk);
  }
  if (encoded && work->to_file && !output->file_state.error) {
    output->file_state.error = gl_log_sink_append(&output->log, scratch->encoder, logged);
  } else if (output->has_file && logged.count) {
    gl_log_sink_miss(&output->log, logged);
    output->file_state.error = output->file_state.error ? output->file_state.error : ENOMEM;
  }
  count_unwritten(&output->text_state, batch);
  count_unwritten(&output->file_state, logged);
  scratch->groups.failed = false;
  if (!work->to_callbacks)
    release(work, batch);
}

/* False if memory ran out. */
static bool run_job(job *work) {
  gl_output *output = work->output;
  work->to_text = output->text && !output->text_state.error;
  work->to_file = output->has_file && !output->file_state.error;
  work->holds_stream = work->to_text && fileno(output->text) < 0;
  work->to_pipe = work->to_text && gl_can_fill_up(fileno(output->text));
  /* This thread may own the stream's lock, and then no worker can flush what it has printed. */
  if (work->holds_stream)
    flockfile(output->text);
  else if (work->to_text && work->count > 1)
    gl_stream_write(output->text, NULL, 0);
  gl_pool_start(output->pool, work->count, write_batch, work);
  /* Not under the stream's lock: a CUDA call may wait for a thread that prints. */
  if (work->count > 1 && !work->holds_stream)
    refill_once(work);
  gl_pool_finish(output->pool);
  if (work->holds_stream)
    funlockfile(output->text);
  bool whole = true;
  for (size_t i = 0; work->to_callbacks && i < work->count; i++) {
    whole &= call_back(work, work->batches[i], &output->messages[i]);
    release(work, work->batches[i]);
  }
  return whole;
}

/* If every callback needs only the newest records, returns how many. Otherwise 0. */
static size_t newest_wanted(const gl_callbacks *callbacks) {
  size_t most = 0;
  GL_EACH (callback, callbacks) {
    if (!callback->last)
      return 0;
    most = GL_MAX(most, callback->last);
  }
  return most;
}

/* The groups at the end that hold `count` records beside reports, or all of them. */
static gl_batch newest(gl_batch all, size_t count) {
  size_t first = all.count;
  for (size_t records = 0; first && records < count;) {
    const gl_group *group = &all.groups[--first];
    records += group->site->is.kind == GPULOG_KIND_REPORT ? 0 : gl_count_lanes(group->selected);
  }
  return (gl_batch){all.groups + first, all.count - first};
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

bool gl_output_write(gl_output *output, gl_queue *queue, gl_sources from, bool read_ahead) {
  output->batches.count = 0;
  for (gl_batch rest = gl_queue_groups(queue); rest.count;) {
    gl_batch batch = first_batch(rest);
    if (!gl_push(&output->batches, batch))
      break;
    rest = (gl_batch){rest.groups + batch.count, rest.count - batch.count};
  }
  size_t count = output->batches.count;
  if (count && !output->pool)
    output->pool = gl_pool_create();
  bool whole = !queue->failed && !output->batches.failed && (output->pool || !count);
  job work = {output,
              queue,
              from,
              read_ahead,
              output->batches.at,
              .to_callbacks = output->callbacks && output->callbacks->count};
  for (size_t i = 0; work.to_callbacks && !work.prints && i < output->callbacks->count; i++)
    work.prints = output->callbacks->at[i].prints;
  const size_t last = work.to_callbacks ? newest_wanted(output->callbacks) : 0;
  if (last && count) {
    whole &= call_back(&work, newest(gl_queue_groups(queue), last), &output->messages[0]);
    work.to_callbacks = false;
  }
  for (; output->pool && count; count -= work.count, work.batches += work.count) {
    work.count = work.to_callbacks ? GL_MIN(count, GL_MAX_WORKERS) : count;
    whole &= run_job(&work);
  }
  refill_once(&work);
  output->batches.failed = false;
  gl_queue_empty(queue);
  return whole;
}

void gl_output_free(gl_output *output) {
  gl_pool_destroy(output->pool);
  gl_log_sink_free(&output->log);
  gl_vector_free(&output->batches);
  for (int i = 0; i < GL_MAX_WORKERS; i++) {
    gl_buffer_free(&output->scratch[i].text);
    gl_vector_free(&output->scratch[i].groups);
    gl_buffer_free(&output->messages[i]);
    gl_encoder_destroy(output->scratch[i].encoder);
  }
}
