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
  gl_buffer opening, place; /* what a group's events share before their names, and after them */
  plan_cache plans;
  uint64_t origin, events;
} trace;

static void open_event(gl_buffer *out, const char *phase, uint32_t process, uint32_t thread) {
  append_text(out, "{\"ph\":\"");
  append_text(out, phase);
  append_integer(out, "\",\"pid\":", process);
  append_integer(out, ",\"tid\":", thread);
}

static gl_buffer *next_event(trace *state) {
  append_text(&state->out, state->events++ ? ",\n" : "");
  return &state->out;
}

static void name_track(trace *state, const gl_group *group, track place) {
  gl_buffer *out = &state->out;
  bool host = group->device == GPULOG_HOST;
  if (place.new_process) {
    open_event(next_event(state), "M", place.process, 0);
    gl_buffer_printf(out, ",\"name\":\"process_name\",\"args\":{\"name\":\"rank %d ", group->rank);
    if (host)
      append_text(out, "host\"}}");
    else
      gl_buffer_printf(out, "GPU %d SM %03u\"}}", group->device, group->sm);
  }
  if (place.new_thread) {
    open_event(next_event(state), "M", place.process, place.thread);
    append_text(out, ",\"name\":\"thread_name\",\"args\":{\"name\":\"");
    gl_buffer_printf(out, host ? "thread %u\"}}" : "slot %02u\"}}",
                     host ? group->block[0] : place.slot);
  }
}

static void append_microseconds(gl_buffer *out, const char *label, uint64_t nanoseconds) {
  bool negative = nanoseconds > INT64_MAX;
  uint64_t size = negative ? 0 - nanoseconds : nanoseconds;
  append_text(out, label);
  append_integer(out, negative ? "-" : "", (int64_t)(size / 1000));
  append_integer(out,
                 size % 1000 < 10    ? ".00"
                 : size % 1000 < 100 ? ".0"
                                     : ".",
                 (int64_t)(size % 1000));
}

static void append_axes(gl_buffer *out, const char *label, const uint32_t place[3]) {
  for (size_t axis = 0; axis < 3; axis++)
    append_integer(out, axis ? "," : label, place[axis]);
}

static void spell_shared_parts(trace *state, const gl_group *group, const gpulog_record *record,
                               track on) {
  const uint64_t duration = (uint64_t)duration_of(group);
  gl_buffer *out = &state->opening;
  out->size = state->place.size = 0;
  open_event(out, is_span(group) ? "X" : "i", on.process, on.thread);
  append_microseconds(out, is_span(group) ? ",\"ts\":" : ",\"s\":\"t\",\"ts\":",
                      (uint64_t)group->time_ns - duration - state->origin);
  if (is_span(group))
    append_microseconds(out, ",\"dur\":", duration);
  append_text(out, ",\"cat\":\"");
  append_text(out, kind_name(record->kind));
  append_text(out, "\",\"name\":");
  append_text(out = &state->place, ",\"args\":{\"file\":");
  append_json_string(out, record->file, strlen(record->file));
  append_integer(out, ",\"line\":", record->line);
  if (record->device != GPULOG_HOST) {
    append_integer(out, ",\"launch\":", record->launch);
    append_axes(out, ",\"block\":[", record->block);
    append_integer(out, "],\"warp\":", record->warp);
  }
  if (*record->kernel || record->mark_count || *record->template_arguments)
    append_json_labels(out, record);
  append_text(out, is_span(group) ? ",\"lanes\":" : ",\"level\":\"");
  append_text(out, is_span(group) ? "" : gl_level_name(record->level));
}

static void append_events(trace *state, const gl_group *group, track on) {
  argument_list arguments;
  gpulog_record record = gl_group_record(group, 0, NULL);
  record.arguments = arguments;
  const collapsed shared = collapsed_in(group);
  spell_shared_parts(state, group, &record, on);
  const gl_plan *plan = plan_for(state->plans, group->site);
  for (gl_cursor cursor = gl_cursor_at(group);
       next_message(&cursor, plan, &state->message, arguments);) {
    if (state->out.size > WRITE_SIZE)
      console_write(&state->out);
    gl_buffer *out = next_event(state);
    gl_buffer_append(out, must_hold(&state->opening), state->opening.size);
    append_json_string(out, must_hold(&state->message), state->message.size);
    gl_buffer_append(out, must_hold(&state->place), state->place.size);
    /* The lanes of a group ended a span together, so it is one slice: that of the first. */
    if (is_span(group)) {
      append_integer(out, "", gl_count_lanes(group->selected));
      append_text(out, "}}");
      return;
    }
    gl_thread_coordinates(group, cursor.lane, record.thread);
    append_axes(out, "\",\"thread\":[", record.thread);
    append_text(out, "],\"values\":");
    append_json_arguments(out, &record, NULL);
    if (shared.count > 1)
      gl_buffer_printf(out, ",\"count\":%" PRIu64 ",\"threads\":\"%s\"", shared.count,
                       shared.threads);
    append_text(out, "}}");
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
  for (size_t i = 0; i < batch.count; i++)
    append_events(state, &batch.groups[i], tracks[i]);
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
}

stage *trace_stage(size_t memory) {
  trace *state = NEW(trace, {.put = put, .pause = flush, .finish = finish}, .memory = memory);
  append_text(&state->out, "{\"traceEvents\":[\n");
  return &state->base;
}
