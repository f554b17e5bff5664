#include "dump/input/sorter.h"
#include "dump/stages/stage.h"

typedef struct sort {
  stage base;
  sorter *groups;
  bundle warp;
  bool by_thread;
} sort;

static bool put(stage *self, const gl_group *group) {
  sorter_put(((sort *)self)->groups, group);
  return true;
}

static bool pass_lane_by_lane(stage *next, bundle *warp) {
  for (uint32_t lanes = warp->lanes; lanes; lanes &= lanes - 1) {
    uint32_t lane = (uint32_t)__builtin_ctz(lanes);
    bundle_rewind(warp);
    for (const gl_group *group; (group = bundle_next(warp, lane));) {
      const gl_group one = record_of(group, lane);
      if (!next->put(next, &one))
        return false;
    }
  }
  return true;
}

static void finish(stage *self) {
  sort *state = (sort *)self;
  sorter_start(state->groups);
  for (bool wanted = true; wanted && sorter_head(state->groups);) {
    if (state->by_thread) {
      bundle_take(&state->warp, state->groups);
      wanted = pass_lane_by_lane(self->next, &state->warp);
    } else {
      wanted = self->next->put(self->next, sorter_head(state->groups));
      sorter_advance(state->groups);
    }
  }
}

stage *sort_stage(const options *settings, reading *input) {
  const bool by_thread = settings->sort == SORT_THREAD;
  sorter *groups =
      sorter_create(input, by_thread ? order_by_warp : order_by_time, settings->sort_memory);
  return &NEW(sort, {.put = put, .finish = finish}, groups, .by_thread = by_thread)->base;
}
