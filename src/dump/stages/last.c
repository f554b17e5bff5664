#include "record/last.h"
#include "dump/stages/stage.h"

enum { SHOWN_LAUNCHES = 5 }; /* about a screen */

typedef struct last {
  stage base;
  const reading *input;
  gl_last *warps;
} last;

static bool put(stage *self, const gl_group *group) {
  gl_last_add(((last *)self)->warps, group);
  return true;
}

static void finish(stage *self) {
  last *state = (last *)self;
  SCOPED gl_buffer out = {0};
  if (state->input->incomplete)
    gl_last_mark_incomplete(state->warps);
  size_t limit = state->input->filters->places[LAUNCHES].count ? 0 : SHOWN_LAUNCHES;
  if (gl_last_report(state->warps, limit, &out))
    append_text(&out, "--launch shows the launches that it names, and --launch '*' all.\n");
  console_write_report(&out);
}

stage *last_stage(const reading *input) {
  return &NEW(last, {.put = put, .finish = finish}, input, must_have(gl_last_create()))->base;
}
