/* --findings: the page's first screen as text. */
#include "dump/stages/stage.h"
#include "dump/findings/wording.h"
#include "dump/names/element.h"

typedef struct finder {
  stage base;
  const options *settings;
  const reading *input;
  findings found;
} finder;

static bool put(stage *self, const gl_group *group) {
  findings *found = &((finder *)self)->found;
  if (is_notice(group)) {
    findings_add_notice(found, group);
    return true;
  }
  const uint32_t repeats = ((finder *)self)->input->repeats;
  gl_group counted = *group;
  measured values;
  if (counted.selected &= ~repeats) {
    measure(&values, &counted, first_value(group->site));
    findings_add(found, &values);
  }
  findings_remember(found, group, repeats);
  return true;
}

/* Only a headline starts at the margin, whatever a message holds. */
static void append_indented(gl_buffer *out, const char *text) {
  for (const char *end; (end = strchr(text, '\n')); text = end + 1)
    gl_buffer_printf(out, "%.*s\n  ", (int)(end - text), text);
  append_text(out, text);
}

static void write_part(gl_buffer *out, finding_part part, const char *first, const char *second) {
  static const char *const starts[] = {
      [PART_HEADLINE] = "",   [PART_DETAILS] = "  ",   [PART_SIMILAR] = "  Also: ",
      [PART_RECORD] = "    ", [PART_CULPRIT] = "  > ", [PART_NOTE] = "  ",
      [PART_COMMAND] = "  $ "};
  /* A value's place is in its record's line. */
  if (part == PART_VALUE || part == PART_FACT)
    return;
  append_text(out, part == PART_HEADLINE && out->size ? "\n" : starts[part]);
  append_indented(out, first);
  if (part == PART_RECORD || part == PART_CULPRIT) {
    append_text(out, ": ");
    append_indented(out, second);
  }
  append_text(out, "\n");
}

static void finish(stage *self) {
  finder *state = (finder *)self;
  SCOPED gl_buffer out = {0};
  tell_findings(&state->found, state->settings, state->input, &out, write_part);
  console_write_report(&out);
}

stage *findings_stage(const options *settings, const reading *input) {
  return &NEW(finder, .base = {.put = put, .finish = finish}, .settings = settings, .input = input)
              ->base;
}
