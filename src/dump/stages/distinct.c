/* Leaves out the records that only repeat an element of a tile, so that --stats counts it once. */
#include "dump/common/console.h"
#include "dump/stages/stage.h"
#include "dump/tensor/programs.h"
#include "dump/tensor/tiles.h"

#include <inttypes.h>

typedef struct distinct {
  stage base;
  programs elements;
} distinct;

static bool put(stage *self, const gl_group *group) {
  element_format format;
  if (!element_format_of(&group->site->is, &format))
    return self->next->put(self->next, group);
  programs_put(&((distinct *)self)->elements, group);
  return true;
}

static void finish(stage *self) {
  programs *elements = &((distinct *)self)->elements;
  uint64_t repeats = 0;
  bool all_fit = true;
  sorter_start(elements->groups);
  for (gl_batch program; (program = programs_next(elements)).count;) {
    tiles made = {0};
    all_fit &= tiles_assemble(&made, program, NULL) && !elements->is_cut;
    tiles_free(&made);
    for (const gl_group *group = program.groups; group < program.groups + program.count; group++) {
      repeats += gl_count_lanes(group->lanes & ~group->selected);
      if (group->selected)
        self->next->put(self->next, group);
    }
  }
  programs_free(elements);
  if (repeats)
    console_note("--stats leaves out %" PRIu64
                 " record%s of elements that another thread printed too",
                 repeats, gl_plural(repeats));
  if (!all_fit)
    console_note("--stats: a print is past the limits of --tensor, so an element may count twice");
}

stage *distinct_stage(const options *settings, reading *input) {
  distinct *state = allocate(sizeof *state);
  *state = (distinct){{.put = put, .finish = finish},
                      programs_create(input, settings->sort_memory, true)};
  return &state->base;
}
