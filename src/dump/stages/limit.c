/* --head, --tail and --count. They count the program's records, not notices. */
#include "dump/common/store.h"
#include "dump/stages/stage.h"

#include <inttypes.h>

static uint32_t without_first(uint32_t lanes, uint64_t count) {
  for (; count && lanes; count--)
    lanes &= lanes - 1;
  return lanes;
}

static uint32_t counted_lanes(const gl_group *group) {
  return is_notice(group) ? 0 : gl_count_lanes(group->selected);
}

typedef struct head {
  stage base;
  uint64_t left;
  bool all_notices;
} head;

static bool put_head(stage *self, const gl_group *group) {
  head *state = (head *)self;
  if (!state->left && !(state->all_notices && is_notice(group)))
    return state->all_notices;
  gl_group part = *group;
  if (counted_lanes(group) > state->left)
    part.selected ^= without_first(part.selected, state->left);
  state->left -= counted_lanes(&part);
  return self->next->put(self->next, &part) && (state->left || state->all_notices);
}

stage *head_stage(uint64_t count, bool all_notices) {
  return &NEW(head, .base.put = put_head, .left = count, .all_notices = all_notices)->base;
}

typedef struct tail {
  stage base;
  uint64_t wanted;
  /* The older store is dropped when the newer has enough by itself. */
  store stores[2];
  uint64_t counts[2];
  uint64_t unshown_losses, unshown_lost; /* notices, and the records that they count */
  bool all_notices;
  bool passing; /* the tail is out, and --follow shows all that comes after it */
} tail;

static bool put_tail(stage *self, const gl_group *group) {
  tail *state = (tail *)self;
  if (state->passing || (state->all_notices && is_notice(group)))
    return self->next->put(self->next, group);
  if (counted_lanes(group) && state->counts[1] >= state->wanted) {
    store oldest = state->stores[0];
    state->stores[0] = state->stores[1];
    state->stores[1] = oldest;
    store_clear(&state->stores[1]);
    state->counts[0] = state->counts[1];
    state->counts[1] = 0;
  }
  store_add(&state->stores[1], group);
  state->counts[1] += counted_lanes(group);
  if (group->site->is.kind == GPULOG_KIND_LOSS) {
    state->unshown_losses++;
    state->unshown_lost += counted_records(group);
  }
  return true;
}

static void release_tail(stage *self) {
  tail *state = (tail *)self;
  if (state->passing)
    return;
  uint64_t held = state->counts[0] + state->counts[1];
  uint64_t excess = held - GL_MIN(held, state->wanted);
  for (size_t i = 0; i < 2; i++) {
    gl_batch batch = store_batch(&state->stores[i]);
    for (gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
      uint32_t count = counted_lanes(group);
      group->selected = !count && excess ? 0 : without_first(group->selected, excess);
      excess -= GL_MIN(excess, count);
      if (group->selected && group->site->is.kind == GPULOG_KIND_LOSS) {
        state->unshown_losses--;
        state->unshown_lost -= counted_records(group);
      }
      if (group->selected)
        self->next->put(self->next, group);
    }
    store_free(&state->stores[i]);
  }
  state->passing = true;
  if (state->unshown_lost)
    console_note("records lost before this tail: %" PRIu64, state->unshown_lost);
  else if (state->unshown_losses)
    console_note("records lost before this tail: some that nobody could count");
}

stage *tail_stage(uint64_t count, bool all_notices) {
  return &NEW(tail, {.put = put_tail, .pause = release_tail, .finish = release_tail}, count,
              .all_notices = all_notices)
              ->base;
}

typedef struct counter {
  stage base;
  uint64_t records;
  bool lost;
} counter;

static bool put_count(stage *self, const gl_group *group) {
  counter *state = (counter *)self;
  state->records += counted_lanes(group);
  state->lost |= group->site->is.kind == GPULOG_KIND_LOSS;
  return true;
}

static void print_count(stage *self) {
  const counter *state = (counter *)self;
  SCOPED gl_buffer out = {0};
  gl_buffer_printf(&out, "%" PRIu64 "\n", state->records);
  console_write(&out);
  if (state->lost)
    console_note("the count leaves out records that were lost; --stats counts those");
}

stage *count_stage(void) {
  return &NEW(counter, .base = {.put = put_count, .finish = print_count})->base;
}
