/* What all lines of a group share, written once: text, with a gap for each field that differs from
 * one record to the next. Where warps log from one lane, that is too little to pay, so such a frame
 * has gaps for the group's place and time too, and serves the site's later groups. */
#ifndef GL_FRAME_H
#define GL_FRAME_H

#include "text/digits.h"
#include "text/pattern.h"

/* Enough for a thread's or block's coordinates, or a time. */
enum { GL_FIELD_ROOM = 3 * (GL_MAX_DIGITS + 1) + GL_SLACK };

typedef struct gl_gap {
  size_t text_size; /* of what precedes it */
  gl_field field;   /* the last is GL_FIELD_END */
} gl_gap;

typedef struct gl_frame {
  gl_buffer text; /* GL_SLACK more bytes can be read after it */
  size_t gap_count;
  size_t message_count;
  bool trims_newline; /* the text ends the line, so a message's own last newline is dropped */
  gl_group made_for;  /* its site is NULL unless the frame may serve other groups */
  gl_gap gaps[GL_MAX_FIELDS + 1];
} gl_frame;

/* False if the group's kind has no line, or if `text` failed. */
bool gl_frame_make(gl_frame *frame, const gl_text_style *style, const gl_group *group);

static inline bool gl_frame_serves(const gl_frame *frame, const gl_group *group) {
  const gl_group *made = &frame->made_for;
  return made->site == group->site && made->device == group->device && made->rank == group->rank &&
         gl_same_labels(made, group);
}

/* Appends "step=37 layer=2", or nothing if the group has no marks. */
void gl_append_marks(gl_buffer *text, const gl_group *group, bool leading_space);

/* Fills any gap but a message's. */
char *gl_put_gap(char *to, gl_field field, const gl_group *group, uint32_t lane);

#endif
