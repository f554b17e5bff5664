/* Records collapse when their rank, device, launch, marks, site and message are the same. They come
 * out in the order of their first appearance. */
#include "base/vector.h"
#include "dump/common/console.h"
#include "dump/common/store.h"
#include "dump/stages/stage.h"

#include <inttypes.h>

enum { MOST_MESSAGES = 1 << 17, MOST_BYTES = 64 << 20, MOST_RANGES = 16 };

typedef struct message {
  uint64_t count;
  size_t last_warp;
} message;

typedef struct warp {
  uint64_t block;
  uint32_t message, number, lanes;
} warp;

typedef struct collapse {
  stage base;
  store firsts; /* the first record of each message */
  GL_VECTOR(message) messages;
  GL_VECTOR(warp) warps;
  gl_map numbers; /* of the messages that records may share, plus one */
  size_t key_bytes;
  gl_buffer scratch, summary;
  plan_cache plans;
  bool unwanted;
} collapse;

collapsed collapsed_in(const gl_group *group) {
  size_t used = (size_t)gl_group_measure(group);
  collapsed result = {1, ""};
  if (used < group->word_count) {
    memcpy(&result.count, group->words + used, sizeof result.count);
    result.threads = (const char *)(group->words + used) + sizeof result.count;
  }
  return result;
}

static int compare_warps(const void *first, const void *second) {
  const warp *a = first;
  const warp *b = second;
  if (a->message != b->message)
    return GL_ORDER(a->message, b->message);
  return a->block != b->block ? GL_ORDER(a->block, b->block) : GL_ORDER(a->number, b->number);
}

static size_t sort_and_join(warp *warps, size_t count) {
  size_t kept = 0;
  sort_unless_sorted(warps, count, sizeof *warps, compare_warps);
  for (size_t i = 0; i < count; i++) {
    if (kept && compare_warps(&warps[kept - 1], &warps[i]) == 0)
      warps[kept - 1].lanes |= warps[i].lanes;
    else
      warps[kept++] = warps[i];
  }
  return kept;
}

static void append_range(gl_buffer *out, uint64_t first, uint64_t last) {
  gl_buffer_printf(out, "%" PRIu64, first);
  if (last != first)
    gl_buffer_printf(out, "-%" PRIu64, last);
}

static void append_threads(gl_buffer *out, const warp *warps, size_t count) {
  uint64_t first = warps->number * 32ULL + (uint32_t)__builtin_ctz(warps->lanes);
  uint64_t end = first;
  size_t ranges = 0;
  for (size_t i = 0; i < count; i++) {
    for (uint32_t lanes = warps[i].lanes; lanes; lanes &= lanes - 1, end++) {
      uint64_t thread = warps[i].number * 32ULL + (uint32_t)__builtin_ctz(lanes);
      if (thread == end)
        continue;
      append_range(out, first, end - 1);
      append_text(out, ++ranges == MOST_RANGES ? ",..." : ",");
      if (ranges == MOST_RANGES)
        return;
      first = end = thread;
    }
  }
  append_range(out, first, end - 1);
}

static size_t block_length(const warp *warps, const warp *end) {
  size_t length = 1;
  while (warps + length < end && warps[length].block == warps->block)
    length++;
  return length;
}

static bool same_threads(const warp *a, const warp *b, size_t length) {
  for (size_t i = 0; i < length; i++)
    if (a[i].number != b[i].number || a[i].lanes != b[i].lanes)
      return false;
  return true;
}

/* "block 0-6 thread 0-255; block 7 thread 3,9", in the linear numbers that the filters take. */
static void append_places(gl_buffer *out, const warp *warps, const warp *end) {
  for (size_t ranges = 0; warps < end; ranges++) {
    append_text(out, ranges == MOST_RANGES ? "; ..." : ranges ? "; block " : "block ");
    if (ranges == MOST_RANGES)
      return;
    size_t length = block_length(warps, end);
    const warp *last = warps;
    while (last + length < end && last[length].block == last->block + 1 &&
           block_length(last + length, end) == length && same_threads(warps, last + length, length))
      last += length;
    append_range(out, warps->block, last->block);
    append_text(out, " thread ");
    append_threads(out, warps, length);
    warps = last + length;
  }
}

static void attach_summary(gl_buffer *words, gl_group *group, uint64_t count, const warp *warps,
                           const warp *end) {
  words->size = 0;
  gl_buffer_append(words, group->words, group->word_count * sizeof(uint32_t));
  gl_buffer_append(words, &count, sizeof count);
  append_places(words, warps, end);
  gl_buffer_append(words, "\0\0\0", sizeof(uint32_t));
  group->words = (const uint32_t *)must_hold(words);
  group->word_count = (uint32_t)(words->size / sizeof(uint32_t));
}

static void release(stage *self) {
  collapse *state = (collapse *)self;
  if (!state->messages.count)
    return;
  gl_batch firsts = store_batch(&state->firsts);
  warp *warps = state->warps.at;
  const warp *all_end = warps + sort_and_join(warps, state->warps.count);
  for (size_t i = 0; i < state->messages.count && !state->unwanted; i++) {
    warp *end = warps;
    while (end < all_end && end->message == i)
      end++;
    if (state->messages.at[i].count > 1)
      attach_summary(&state->summary, &firsts.groups[i], state->messages.at[i].count, warps, end);
    state->unwanted = !self->next->put(self->next, &firsts.groups[i]);
    warps = end;
  }
  store_clear(&state->firsts);
  state->messages.count = state->warps.count = state->key_bytes = 0;
  gl_map_free(&state->numbers);
}

/* Finds or adds the message whose key is in `scratch`. */
static uint32_t number_message(collapse *state, const gl_group *one, bool shareable) {
  const gl_key key = {must_hold(&state->scratch), state->scratch.size};
  uint32_t *number = shareable ? must_put(&state->numbers, key, sizeof *number) : &(uint32_t){0};
  if (!*number) {
    must_fit(gl_push(&state->messages, (message){0}));
    store_add(&state->firsts, one);
    state->key_bytes += key.size;
    *number = (uint32_t)state->messages.count;
  }
  return *number - 1;
}

/* Its message is in `scratch`. */
static void add_record(collapse *state, const gl_group *group, uint32_t lane) {
  const gpulog_kind kind = group->site->is.kind;
  bool whole_line = state->scratch.size && state->scratch.data[state->scratch.size - 1] == '\n';
  bool shareable = group->device != GPULOG_HOST &&
                   (kind == GPULOG_KIND_MESSAGE || (kind == GPULOG_KIND_PRINT && whole_line));
  uint32_t scope[] = {(uint32_t)group->rank, (uint32_t)group->device, group->launch,
                      group->site->index};
  gl_buffer_append(&state->scratch, scope, sizeof scope);
  gl_buffer_append(&state->scratch, &group->labels, sizeof(gl_labels *));
  gl_buffer_append(&state->scratch, group->marks, gl_mark_count(group) * sizeof group->marks[0]);
  const gl_group one = record_of(group, lane);
  warp place = {gl_linear_block(group), number_message(state, &one, shareable), group->warp,
                one.selected};
  message *known = &state->messages.at[place.message];
  if (known->count++ && compare_warps(&state->warps.at[known->last_warp], &place) == 0) {
    state->warps.at[known->last_warp].lanes |= place.lanes;
  } else {
    known->last_warp = state->warps.count;
    must_fit(gl_push(&state->warps, place));
  }
}

static bool put(stage *self, const gl_group *group) {
  collapse *state = (collapse *)self;
  const gl_plan *plan = plan_for(state->plans, group->site);
  for (gl_cursor cursor = gl_cursor_at(group);
       next_message(&cursor, plan, &state->scratch, NULL);) {
    if (state->messages.count == MOST_MESSAGES ||
        state->key_bytes + state->warps.count * sizeof(warp) + store_bytes(&state->firsts) >
            MOST_BYTES)
      release(self);
    add_record(state, group, cursor.lane);
  }
  return !state->unwanted;
}

stage *collapse_stage(void) {
  return &NEW(collapse, .base = {.put = put, .pause = release, .finish = release})->base;
}
