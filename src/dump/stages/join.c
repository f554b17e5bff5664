/* --join. It gets every piece, selected or not, and --grep then searches whole lines. */
#include "text/join.h"
#include "base/now.h"
#include "dump/stages/stage.h"

typedef struct joining {
  stage base;
  const options *settings;
  const reading *input;
  gl_joiner joiner;
  bool wanted;
} joining;

static void pass_on(void *context, const gl_group *group) {
  joining *state = context;
  gl_group searched = *group;
  select_messages(&state->settings->filters, &searched);
  if (state->wanted && (searched.selected || state->settings->neighbours))
    state->wanted = state->base.next->put(state->base.next, &searched);
}

static bool put(stage *self, const gl_group *group) {
  joining *state = (joining *)self;
  state->joiner.run = state->input->run;
  if (!gl_join(&state->joiner, group))
    pass_on(state, group);
  must_fit(!state->joiner.maker.failed);
  return state->wanted;
}

/* The rest of a line may be on its way. */
static void pause_for_more(stage *self) {
  gl_joiner_flush(&((joining *)self)->joiner, gl_now_ns() - GL_SECOND);
}

static void finish(stage *self) {
  gl_joiner *joiner = &((joining *)self)->joiner;
  gl_joiner_flush(joiner, INT64_MAX);
  must_fit(!joiner->maker.failed);
}

stage *join_stage(const options *settings, reading *input) {
  joining *state = NEW(joining, {.put = put, .pause = pause_for_more, .finish = finish}, settings,
                       input, .wanted = true);
  state->joiner.maker = (gl_maker){&input->catalog.table, pass_on, .context = state};
  return &state->base;
}
