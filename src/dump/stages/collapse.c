/* Records collapse when their rank, device, launch, marks, site and message are the same. They come
 * out in the order of their first appearance. */
#include "dump/common/numbering.h"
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
  numbering numbers; /* of the messages */
  store one;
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
  append_number(out, GPULOG_TYPE_UINT64, first);
  if (last == first)
    return;
  append_text(out, "-");
  append_number(out, GPULOG_TYPE_UINT64, last);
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

static void pass_on(collapse *state, const gl_group *group) {
  if (group->selected && !state->unwanted)
    state->unwanted = !state->base.next->put(state->base.next, group);
}

static void pass_with_summary(collapse *state, gl_group record, uint64_t count, const warp *warps,
                              const warp *end) {
  gl_buffer *words = &state->summary;
  store_clear(&state->one);
  store_add(&state->one, &record);
  record = *store_batch(&state->one).groups;
  words->size = 0;
  gl_buffer_append(words, record.words, record.word_count * sizeof(uint32_t));
  gl_buffer_append(words, &count, sizeof count);
  append_places(words, warps, end);
  gl_buffer_append(words, "\0\0\0", sizeof(uint32_t));
  record.words = (const uint32_t *)must_hold(words);
  record.word_count = (uint32_t)(words->size / sizeof(uint32_t));
  pass_on(state, &record);
}

/* Neighbouring records that stand for themselves alone stay together in their group. */
static void release(stage *self) {
  collapse *state = (collapse *)self;
  if (!state->messages.count)
    return;
  const gl_batch firsts = store_batch(&state->firsts);
  const warp *end = state->warps.at;
  const warp *all_end = end + sort_and_join(state->warps.at, state->warps.count);
  for (gl_group *group = firsts.groups; group < firsts.groups + firsts.count; group++) {
    group->selected = 0;
    for (uint32_t lanes = group->lanes; lanes; lanes &= lanes - 1) {
      const warp *own = end;
      while (end < all_end && end->message == own->message)
        end++;
      const uint64_t count = state->messages.at[own->message].count;
      if (count == 1) {
        group->selected |= lanes & -lanes;
        continue;
      }
      pass_on(state, group);
      group->selected = lanes & -lanes;
      pass_with_summary(state, *group, count, own, end);
      group->selected = 0;
    }
    pass_on(state, group);
  }
  store_clear(&state->firsts);
  state->messages.count = state->warps.count = 0;
  numbering_free(&state->numbers);
}

/* Its message is in `scratch`. True if it is the first with that. */
static bool add_record(collapse *state, const gl_group *group, uint32_t lane) {
  const gpulog_kind kind = group->site->is.kind;
  gl_buffer *key = &state->scratch;
  bool whole_line = key->size && key->data[key->size - 1] == '\n';
  bool shareable = group->device != GPULOG_HOST &&
                   (kind == GPULOG_KIND_MESSAGE || (kind == GPULOG_KIND_PRINT && whole_line));
  const uint64_t scope[] = {(uint64_t)group->rank << 32 | (uint32_t)group->device,
                            (uint64_t)group->launch << 32 | group->site->index,
                            (uintptr_t)group->labels, shareable ? 0 : state->messages.count + 1};
  gl_buffer_append(key, group->marks, gl_mark_count(group) * sizeof group->marks[0]);
  gl_buffer_append(key, scope, sizeof scope);
  const uint32_t number = number_key(&state->numbers, (gl_key){must_hold(key), key->size});
  const warp place = {gl_linear_block(group), number, group->warp, 1U << lane};
  must_fit(number < state->messages.count || gl_push(&state->messages, (message){0}));
  message *known = &state->messages.at[number];
  if (known->count++ && compare_warps(&state->warps.at[known->last_warp], &place) == 0) {
    state->warps.at[known->last_warp].lanes |= place.lanes;
  } else {
    known->last_warp = state->warps.count;
    must_fit(gl_push(&state->warps, place));
  }
  return known->count == 1;
}

static bool is_full(const collapse *state) {
  return state->messages.count == MOST_MESSAGES || state->numbers.keys.size +
                                                           state->warps.count * sizeof(warp) +
                                                           store_bytes(&state->firsts) >
                                                       MOST_BYTES;
}

static bool put(stage *self, const gl_group *group) {
  collapse *state = (collapse *)self;
  const gl_plan *plan = plan_for(state->plans, group->site);
  for (gl_cursor cursor = gl_cursor_at(group); cursor.remaining & group->selected;) {
    if (is_full(state))
      release(self);
    gl_group firsts = *group;
    firsts.selected = 0;
    while (!is_full(state) && next_message(&cursor, plan, &state->scratch, NULL))
      firsts.selected |= (uint32_t)add_record(state, group, cursor.lane) << cursor.lane;
    if (firsts.selected)
      store_add(&state->firsts, &firsts);
  }
  return !state->unwanted;
}

stage *collapse_stage(void) {
  return &NEW(collapse, .base = {.put = put, .pause = release, .finish = release})->base;
}
