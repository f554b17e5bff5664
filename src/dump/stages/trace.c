/* Chrome's trace event format, which Perfetto opens. An SM is a process, and a track under it is a
 * slot that warps take in turn, each from its first event to its last, in whatever order those were
 * logged. Slices on one track must nest, which only one thread's are sure to do, so a span that
 * leaves out lane 0 takes a slot for its first lane. A host thread has a track to itself.
 *
 * Groups are held, up to --sort-memory at a time, to learn how long each warp stays. Later ones
 * keep clear of earlier ones, so a warp may change its slot there. */
#include "dump/common/numbering.h"
#include "dump/common/quoting.h"
#include "dump/common/store.h"
#include "dump/stages/stage.h"

#include <inttypes.h>

enum { WRITE_SIZE = 1 << 16 };

/* Far more than a GPU has or a viewer can show. Forgetting them only repeats their names. */
enum { MOST_OWNERS = 1 << 16, MOST_SLOTS = 1024 };

#define NANOSECONDS_A_DAY 86400000000000ULL

typedef struct slot {
  uint32_t id;
  int64_t busy_until;
} slot;

/* An SM or a host thread. */
typedef struct owner {
  uint32_t id;
  GL_VECTOR(slot) slots;
} owner;

/* One warp's events, and their track. */
typedef struct stay {
  int64_t from, until;
  const gl_group *first;
  uint32_t process, thread;
} stay;

typedef struct trace {
  stage base;
  size_t memory;
  store held;
  gl_map owners;
  uint32_t last_id;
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

static void name_process(trace *state, const gl_group *group, uint32_t process) {
  gl_buffer *out = next_event(state);
  open_event(out, "M", process, 0);
  gl_buffer_printf(out, ",\"name\":\"process_name\",\"args\":{\"name\":\"rank %d ", group->rank);
  if (group->device == GPULOG_HOST)
    append_text(out, "host\"}}");
  else
    gl_buffer_printf(out, "GPU %d SM %03u\"}}", group->device, group->sm);
}

static uint32_t new_track(trace *state, uint32_t process, bool host, uint32_t number) {
  open_event(next_event(state), "M", process, ++state->last_id);
  append_text(&state->out, ",\"name\":\"thread_name\",\"args\":{\"name\":\"");
  gl_buffer_printf(&state->out, host ? "thread %u\"}}" : "slot %02u\"}}", number);
  return state->last_id;
}

static owner *find_owner(trace *state, const gl_group *group, uint32_t host_thread) {
  const uint32_t key[] = {(uint32_t)group->rank, (uint32_t)group->device, group->sm, host_thread};
  return must_put(&state->owners, GL_KEY(key), sizeof(owner));
}

static void take_track(trace *state, stay *warp) {
  const gl_group *group = warp->first;
  if (state->owners.count >= MOST_OWNERS) {
    GL_EACH_VALUE (owner, one, &state->owners)
      gl_vector_free(&one->slots);
    gl_map_free(&state->owners);
  }
  owner *sm = find_owner(state, group, 0);
  if (!sm->id)
    name_process(state, group, sm->id = ++state->last_id);
  warp->process = sm->id;
  if (group->device == GPULOG_HOST) {
    owner *own = find_owner(state, group, ~group->block[0]);
    warp->thread = own->id = own->id ? own->id : new_track(state, sm->id, true, group->block[0]);
    return;
  }
  uint32_t at = 0;
  while (at < sm->slots.count && sm->slots.at[at].busy_until >= warp->from)
    at++;
  if (at == MOST_SLOTS)
    sm->slots.count = at = 0;
  if (at == sm->slots.count)
    must_fit(gl_push(&sm->slots, (slot){.id = new_track(state, sm->id, false, at)}));
  sm->slots.at[at].busy_until = warp->until;
  warp->thread = sm->slots.at[at].id;
}

/* That of the first selected lane, in nanoseconds; 0 if the group is no span. */
static int64_t duration_of(const gl_group *group) {
  if (!is_span(group))
    return 0;
  argument_list arguments;
  read_lane(group, lane_of(group), arguments);
  return (int64_t)GL_MIN(arguments[0].value.u, (uint64_t)INT64_MAX);
}

static int compare_stays(const void *first, const void *second) {
  const stay *a = *(stay *const *)first;
  const stay *b = *(stay *const *)second;
  return a->from != b->from ? GL_ORDER(a->from, b->from) : GL_ORDER(a, b);
}

/* `stays` is zeroed, and has room for all groups. `own` gets each group's. */
static void assign_tracks(trace *state, gl_batch batch, stay *stays, stay **own) {
  numbering warps = {0};
  SCOPED GL_VECTOR(stay *) sorted = {0};
  for (size_t i = 0; i < batch.count; i++) {
    const gl_group *group = &batch.groups[i];
    const uint32_t lane = is_span(group) ? lane_of(group) : 0;
    const uint32_t key[] = {(uint32_t)group->rank,
                            (uint32_t)group->device,
                            (uint32_t)group->sm << 16 | group->warp,
                            group->launch,
                            group->block[0],
                            group->block[1],
                            group->block[2],
                            lane};
    stay *warp = own[i] = &stays[number_key(&warps, GL_KEY(key))];
    if (!warp->first) {
      *warp = (stay){INT64_MAX, INT64_MIN, .first = group};
      must_fit(gl_push(&sorted, warp));
    }
    int64_t start;
    if (__builtin_sub_overflow(group->time_ns, duration_of(group), &start))
      start = INT64_MIN;
    warp->from = GL_MIN(warp->from, start);
    warp->until = GL_MAX(warp->until, group->time_ns);
  }
  numbering_free(&warps);
  sort_unless_sorted(sorted.at, sorted.count, sizeof(stay *), compare_stays);
  GL_EACH (warp, &sorted)
    take_track(state, *warp);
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
                               const stay *on) {
  const uint64_t duration = (uint64_t)duration_of(group);
  gl_buffer *out = &state->opening;
  out->size = state->place.size = 0;
  open_event(out, is_span(group) ? "X" : "i", on->process, on->thread);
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

static void append_events(trace *state, const gl_group *group, const stay *on) {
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
  SCOPED stay *stays = allocate(batch.count * sizeof(stay));
  SCOPED stay **own = allocate(batch.count * sizeof(stay *));
  /* Viewers read times as doubles, which lose nanoseconds when counted from 1970, and drop negative
   * ones, which spans that began before the first record would have if counted from it. */
  uint64_t days = batch.count ? (uint64_t)GL_MAX(batch.groups->time_ns, 0) / NANOSECONDS_A_DAY : 0;
  if (!state->events && days)
    state->origin = (days - 1) * NANOSECONDS_A_DAY;
  assign_tracks(state, batch, stays, own);
  for (size_t i = 0; i < batch.count; i++)
    append_events(state, &batch.groups[i], own[i]);
  console_write(&state->out);
  store_clear(&state->held);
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
