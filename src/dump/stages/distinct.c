/* Finds the records that only repeat an element of a tile, so that a report counts it once. */
#include "dump/stages/stage.h"
#include "dump/tensor/tiles.h"

#include <inttypes.h>

/* Findings depend on the log's order, so from the first element on all groups wait in `queue`. An
 * element's copy has its place in the queue for a time. */
typedef struct distinct {
  stage base;
  reading *input;
  programs elements;
  sorter *queue;               /* NULL for --stats */
  GL_VECTOR(uint32_t) repeats; /* the lanes of each group in the queue */
  const gl_site *site;         /* of the latest group */
  bool is_element;
} distinct;

static int order_as_put(const gl_group *a, const gl_group *b) {
  (void)a;
  (void)b;
  return 0;
}

static bool put(stage *self, const gl_group *group) {
  distinct *state = (distinct *)self;
  element_format format;
  if (group->site != state->site)
    state->is_element = element_format_of(&(state->site = group->site)->is, &format);
  if (!state->is_element && !state->repeats.count)
    return self->next->put(self->next, group);
  gl_group placed = *group;
  if (state->queue) {
    placed.time_ns = (int64_t)state->repeats.count;
    must_fit(gl_push(&state->repeats, 0));
    sorter_put(state->queue, group);
  }
  if (state->is_element)
    programs_put(&state->elements, &placed);
  return true;
}

static void finish(stage *self) {
  distinct *state = (distinct *)self;
  uint64_t left_out = 0;
  bool all_fit = true;
  sorter_start(state->elements.groups);
  for (gl_batch program; (program = programs_next(&state->elements)).count;) {
    tiles made = {0};
    all_fit &= tiles_assemble(&made, program, NULL) && !state->elements.is_cut;
    tiles_free(&made);
    for (const gl_group *group = program.groups; group < program.groups + program.count; group++) {
      left_out += gl_count_lanes(group->lanes & ~group->selected);
      if (state->queue)
        state->repeats.at[group->time_ns] |= group->lanes & ~group->selected;
      else if (group->selected)
        self->next->put(self->next, group);
    }
  }
  GL_EACH (lanes, &state->repeats) {
    (lanes == state->repeats.at ? sorter_start : sorter_advance)(state->queue);
    state->input->repeats = *lanes;
    self->next->put(self->next, sorter_head(state->queue));
  }
  if (left_out && !state->queue)
    console_note("--stats leaves out %" PRIu64
                 " record%s of elements that another thread printed too",
                 left_out, gl_plural(left_out));
  if (!all_fit)
    console_note("a print is past the limits of --tensor, so an element may count twice");
}

stage *distinct_stage(const options *settings, reading *input) {
  return &NEW(distinct, {.put = put, .finish = finish}, input,
              programs_create(input, settings->sort_memory, true),
              .queue = settings->mode == OPTION_STATS
                           ? NULL
                           : sorter_create(input, order_as_put, settings->sort_memory))
              ->base;
}
