/* Chrome's trace event format, which Perfetto opens. An SM is a process and a warp is one of its
 * threads. A warp belongs to its launch, because slices on one track must nest and launches in
 * different streams overlap freely. So do the spans of divergent lanes, and only one thread's are
 * sure to nest: a span that leaves out lane 0 goes on a track of its first lane. */
#include "dump/common/console.h"
#include "dump/stages/export.h"

#include <inttypes.h>

enum { TRACK_SLOTS = 1 << 20, WRITE_SIZE = 1 << 16 };

#define NANOSECONDS_A_DAY 86400000000000ULL

typedef struct track_key {
  uint32_t process; /* 0 in the key of a process */
  uint32_t parts[6];
} track_key;

typedef struct trace {
  stage base;
  gl_buffer out, message;
  uint64_t origin, events;
  uint32_t last_id, track_count;
  struct track {
    track_key key;
    uint32_t id;
  } tracks[TRACK_SLOTS];
} trace;

/* True if the track is new. */
static bool find_track(trace *state, track_key key, uint32_t *id) {
  uint64_t hash = key.process;
  for (size_t i = 0; i < GL_COUNT(key.parts); i++)
    hash = (hash + key.parts[i]) * 0x9e3779b97f4a7c15 ^ hash >> 32;
  struct track *track;
  for (hash >>= 32;; hash++) {
    track = &state->tracks[hash % TRACK_SLOTS];
    if (!track->id || memcmp(&track->key, &key, sizeof key) == 0)
      break;
  }
  bool is_new = !track->id;
  if (is_new)
    *track = (struct track){key, ++state->last_id};
  state->track_count += is_new;
  *id = track->id;
  return is_new;
}

static void open_event(trace *state, char phase, uint32_t process, uint32_t thread) {
  gl_buffer_printf(&state->out, "%s{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,",
                   state->events++ ? ",\n" : "", phase, process, thread);
}

static void name_track(trace *state, const gl_group *group, uint32_t lane) {
  gl_buffer *name = &state->message;
  const uint32_t *block = group->block;
  name->size = 0;
  if (group->device == GPULOG_HOST)
    gl_buffer_printf(name, "thread %u", block[0]);
  else
    gl_buffer_printf(name, "launch %u block %u:%u:%u warp %u", group->launch, block[0], block[1],
                     block[2], group->warp);
  if (lane)
    gl_buffer_printf(name, " lane %u", lane);
  if (*gl_kernel_of(group))
    gl_buffer_printf(name, " in %s", gl_kernel_of(group));
  append_text(&state->out, "\"name\":\"thread_name\",\"args\":{\"name\":");
  append_json_string(&state->out, must_hold(name), name->size);
  append_text(&state->out, "}}");
}

static void place_group(trace *state, const gl_group *group, uint32_t lane, uint32_t *process,
                        uint32_t *thread) {
  gl_buffer *out = &state->out;
  /* Far more tracks than a viewer can show. Forgetting them only repeats their names. */
  if (state->track_count >= TRACK_SLOTS / 2) {
    memset(state->tracks, 0, sizeof state->tracks);
    state->track_count = 0;
  }
  bool host = group->device == GPULOG_HOST;
  track_key sm = {0, {(uint32_t)group->rank, (uint32_t)group->device, group->sm}};
  if (find_track(state, sm, process)) {
    open_event(state, 'M', *process, 0);
    gl_buffer_printf(out, "\"name\":\"process_name\",\"args\":{\"name\":\"rank %d ", group->rank);
    if (host)
      append_text(out, "host\"}}");
    else
      gl_buffer_printf(out, "GPU %d SM %03u\"}}", group->device, group->sm);
  }
  const uint32_t *block = group->block;
  track_key warp = {*process, {group->launch, block[0], block[1], block[2], group->warp, lane}};
  if (find_track(state, warp, thread)) {
    open_event(state, 'M', *process, *thread);
    name_track(state, group, lane);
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
  if (*record->kernel || record->mark_count || *record->template_arguments)
    append_json_labels(out, record);
}

/* The lanes of a group ended the span together, so it is one slice: that of the first. */
static void append_span(trace *state, const gl_group *group, uint32_t process, uint32_t thread) {
  argument_list arguments;
  gl_cursor cursor = gl_cursor_at(group);
  gl_cursor_next(&cursor, arguments);
  uint64_t duration = GL_MIN(arguments[0].value.u, (uint64_t)INT64_MAX);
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
    append_json_arguments(out, &record);
    if (shared.count > 1)
      gl_buffer_printf(out, ",\"count\":%" PRIu64 ",\"threads\":\"%s\"", shared.count,
                       shared.threads);
    append_text(out, "}}");
    if (out->size > WRITE_SIZE)
      console_write(out);
  }
}

static bool put(stage *self, const gl_group *group) {
  trace *state = (trace *)self;
  const gl_site_definition *site = &group->site->is;
  /* Viewers read times as doubles, which lose nanoseconds when counted from 1970, and drop negative
   * ones, which spans that began before the first record would have if counted from it. */
  uint64_t days = (uint64_t)GL_MAX(group->time_ns, 0) / NANOSECONDS_A_DAY;
  if (!state->events && days)
    state->origin = (days - 1) * NANOSECONDS_A_DAY;
  uint32_t process;
  uint32_t thread;
  bool span = site->kind == GPULOG_KIND_SPAN && site->argument_count &&
              site->types[0] == GPULOG_TYPE_UINT64;
  place_group(state, group, span ? (uint32_t)__builtin_ctz(group->selected) : 0, &process, &thread);
  if (span)
    append_span(state, group, process, thread);
  else
    append_instants(state, group, process, thread);
  if (state->out.size > WRITE_SIZE)
    console_write(&state->out);
  return true;
}

static void flush(stage *self) {
  console_write(&((trace *)self)->out);
}

static void finish(stage *self) {
  trace *state = (trace *)self;
  gl_buffer_printf(&state->out,
                   "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"origin_ns\":\"%" PRIu64
                   "\"}}\n",
                   state->origin);
  flush(self);
  gl_buffer_free(&state->out);
  gl_buffer_free(&state->message);
}

stage *trace_stage(void) {
  trace *state = allocate(sizeof *state);
  state->base = (stage){.put = put, .pause = flush, .finish = finish};
  append_text(&state->out, "{\"traceEvents\":[\n");
  return &state->base;
}
