/* Chrome's trace event format, which Perfetto opens. Groups are held, up to --sort-memory at a
 * time, since a warp's track depends on how long it stays. */
#include "dump/common/console.h"
#include "dump/common/quoting.h"
#include "dump/common/store.h"
#include "dump/stages/stage.h"
#include "dump/trace/tracks.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WRITE_SIZE = 1 << 16 };

#define NANOSECONDS_A_DAY 86400000000000ULL

typedef struct trace {
  stage base;
  size_t memory;
  store held;
  track_table tracks;
  gl_buffer out, message;
  uint64_t origin, events;
} trace;

static void open_event(trace *state, char phase, uint32_t process, uint32_t thread) {
  gl_buffer_printf(&state->out, "%s{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,",
                   state->events++ ? ",\n" : "", phase, process, thread);
}

static void name_track(trace *state, const gl_group *group, track place) {
  gl_buffer *out = &state->out;
  bool host = group->device == GPULOG_HOST;
  if (place.new_process) {
    open_event(state, 'M', place.process, 0);
    gl_buffer_printf(out, "\"name\":\"process_name\",\"args\":{\"name\":\"rank %d ", group->rank);
    if (host)
      append_text(out, "host\"}}");
    else
      gl_buffer_printf(out, "GPU %d SM %03u\"}}", group->device, group->sm);
  }
  if (place.new_thread) {
    open_event(state, 'M', place.process, place.thread);
    append_text(out, "\"name\":\"thread_name\",\"args\":{\"name\":\"");
    gl_buffer_printf(out, host ? "thread %u\"}}" : "slot %02u\"}}",
                     host ? group->block[0] : place.slot);
  }
}

static void append_microseconds(gl_buffer *out, const char *name, uint64_t nanoseconds) {
  bool negative = nanoseconds > INT64_MAX;
  uint64_t size = negative ? 0 - nanoseconds : nanoseconds;
  gl_buffer_printf(out, "\"%s\":%s%" PRIu64 ".%03" PRIu64 ",", name, negative ? "-" : "",
                   size / 1000, size % 1000);
}

/* Leaves the event's "args" open. */
static void describe(gl_buffer *out, const gpulog_record *record) {
  gl_buffer_printf(out, "\"cat\":\"%s\",\"name\":", kind_name(record->kind));
  append_json_string(out, record->message, record->message_length);
  append_text(out, ",\"args\":{\"file\":");
  append_json_string(out, record->file, strlen(record->file));
  gl_buffer_printf(out, ",\"line\":%u", record->line);
  if (record->device != GPULOG_HOST)
    gl_buffer_printf(out, ",\"launch\":%u,\"block\":[%u,%u,%u],\"warp\":%u", record->launch,
                     record->block[0], record->block[1], record->block[2], record->warp);
  if (*record->kernel || record->mark_count || *record->template_arguments)
    append_json_labels(out, record);
}

/* The lanes of a group ended the span together, so it is one slice: that of the first. */
static void append_span(trace *state, const gl_group *group, uint32_t process, uint32_t thread) {
  argument_list arguments;
  gl_cursor cursor = gl_cursor_at(group);
  gl_cursor_next(&cursor, arguments);
  uint64_t duration = (uint64_t)duration_of(group);
  gpulog_record record = format_lane(&state->message, group, cursor.lane, arguments);
  open_event(state, 'X', process, thread);
  append_microseconds(&state->out, "ts", (uint64_t)group->time_ns - duration - state->origin);
  append_microseconds(&state->out, "dur", duration);
  describe(&state->out, &record);
  gl_buffer_printf(&state->out, ",\"lanes\":%u}}", gl_count_lanes(group->selected));
}

static void append_instants(trace *state, const gl_group *group, uint32_t process,
                            uint32_t thread) {
  gl_buffer *out = &state->out;
  argument_list arguments;
  collapsed shared = collapsed_in(group);
  for (gl_cursor cursor = gl_cursor_at(group); gl_cursor_next(&cursor, arguments);) {
    gpulog_record record = format_lane(&state->message, group, cursor.lane, arguments);
    open_event(state, 'i', process, thread);
    append_text(out, "\"s\":\"t\",");
    append_microseconds(out, "ts", (uint64_t)group->time_ns - state->origin);
    describe(out, &record);
    gl_buffer_printf(
        out, ",\"level\":\"%s\",\"thread\":[%u,%u,%u],\"values\":", gl_level_name(record.level),
        record.thread[0], record.thread[1], record.thread[2]);
    append_json_arguments(out, &record, NULL);
    if (shared.count > 1)
      gl_buffer_printf(out, ",\"count\":%" PRIu64 ",\"threads\":\"%s\"", shared.count,
                       shared.threads);
    append_text(out, "}}");
    if (out->size > WRITE_SIZE)
      console_write(out);
  }
}

static void flush(stage *self) {
  trace *state = (trace *)self;
  gl_batch batch = store_batch(&state->held);
  track *tracks = assign_tracks(&state->tracks, batch);
  /* Viewers read times as doubles, which lose nanoseconds when counted from 1970, and drop negative
   * ones, which spans that began before the first record would have if counted from it. */
  uint64_t days = batch.count ? (uint64_t)GL_MAX(batch.groups->time_ns, 0) / NANOSECONDS_A_DAY : 0;
  if (!state->events && days)
    state->origin = (days - 1) * NANOSECONDS_A_DAY;
  for (size_t i = 0; i < batch.count; i++)
    name_track(state, &batch.groups[i], tracks[i]);
  for (size_t i = 0; i < batch.count; i++) {
    if (is_span(&batch.groups[i]))
      append_span(state, &batch.groups[i], tracks[i].process, tracks[i].thread);
    else
      append_instants(state, &batch.groups[i], tracks[i].process, tracks[i].thread);
    if (state->out.size > WRITE_SIZE)
      console_write(&state->out);
  }
  console_write(&state->out);
  store_clear(&state->held);
  free(tracks);
}

static bool put(stage *self, const gl_group *group) {
  trace *state = (trace *)self;
  store_add(&state->held, group);
  if (store_bytes(&state->held) >= state->memory)
    flush(self);
  return true;
}

static void finish(stage *self) {
  trace *state = (trace *)self;
  flush(self);
  gl_buffer_printf(&state->out,
                   "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"origin_ns\":\"%" PRIu64
                   "\"}}\n",
                   state->origin);
  console_write(&state->out);
  store_free(&state->held);
  track_table_free(&state->tracks);
  gl_buffer_free(&state->out);
  gl_buffer_free(&state->message);
}

stage *trace_stage(size_t memory) {
  trace *state = allocate(sizeof *state);
  state->base = (stage){.put = put, .pause = flush, .finish = finish};
  state->memory = memory;
  append_text(&state->out, "{\"traceEvents\":[\n");
  return &state->base;
}
