/* A site's format, parsed and matched with its types once, so that each message is written straight
 * from a group's columns. It gives the same bytes as gl_format, which remains for what a plan does
 * not cover: mismatches, stars, vectors, arrays and very long formats. */
#ifndef GL_PLAN_H
#define GL_PLAN_H

#include "record/group.h"
#include "text/value.h"

enum { GL_PLAN_TEXT = 1024 };

typedef struct gl_step {
  gl_conversion conversion;
  uint16_t text_size; /* of what precedes the conversion */
  uint8_t column;
  uint8_t type;
  bool plain_decimal; /* %d of a 32-bit integer, with no flag, width or size */
  bool plain_float;   /* the same for %f of a float, which may have a precision */
} gl_step;

typedef struct gl_plan {
  const gl_site *site;
  size_t room; /* enough for a message, apart from its strings */
  size_t step_count;
  size_t text_size, last_text_size;
  gl_step steps[GPULOG_MAX_ARGUMENTS + 1];
  char text[GL_PLAN_TEXT + GL_SLACK]; /* all that is not a conversion */
  bool usable;
} gl_plan;

void gl_plan_make(gl_plan *plan, const gl_site *site);

/* Enough for any of the group's messages: no string is longer than its words. */
static inline size_t gl_plan_room(const gl_plan *plan, const gl_group *group) {
  return plan->room + (group->site->has_tail ? group->word_count * sizeof(uint32_t) : 0);
}

/* A place among a group's records. */
typedef struct gl_row {
  const uint32_t *words;
  size_t count, index;
  const uint32_t *tail;
} gl_row;

/* Moves the row's tail past the record's strings. */
char *gl_put_planned(char *to, const gl_plan *plan, gl_row *row);

#endif
