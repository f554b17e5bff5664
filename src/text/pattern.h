/* A parsed pattern: text and fields in turn. */
#ifndef GL_PATTERN_H
#define GL_PATTERN_H

#include "base/buffer.h"
#include "record/group.h"

typedef struct gl_pattern gl_pattern;

/* NULL text gives the default pattern. On failure returns NULL and appends the cause, with what is
 * allowed, to `problem`. */
gl_pattern *gl_pattern_parse(const char *text, gl_buffer *problem);
void gl_pattern_free(gl_pattern *pattern);

typedef struct gl_text_style {
  const gl_pattern *pattern;
  bool escape;    /* for a terminal: control bytes other than tab and newline become text */
  bool colour;    /* by level */
  bool print_ids; /* "[block, thread]: ", both linear, before each GPULOG_KIND_PRINT record */
  bool prefix;    /* each GPULOG_KIND_PRINT record is a line in the pattern; wins over print_ids */
  bool kernels;   /* the default pattern names the kernel, where it is known */
  bool is_live; /* a printf that was taken over is the program's own output, and gets no escapes */
} gl_text_style;

enum { GL_MAX_FIELDS = 64 };

typedef enum gl_field {
  GL_FIELD_MESSAGE,
  GL_FIELD_LEVEL,
  GL_FIELD_TIME,
  GL_FIELD_RANK,
  GL_FIELD_DEVICE,
  GL_FIELD_LAUNCH,
  GL_FIELD_SM,
  GL_FIELD_BLOCK,
  GL_FIELD_WARP,
  GL_FIELD_THREAD,
  GL_FIELD_FILE,
  GL_FIELD_LINE,
  GL_FIELD_FUNCTION,
  GL_FIELD_TEMPLATE_ARGUMENTS,
  GL_FIELD_KERNEL,
  GL_FIELD_MARKS,
  /* A pattern has no names for the rest. */
  GL_FIELD_LABELS, /* " step=37 in softmax", or as much as there is and the style asks for */
  GL_FIELD_LINEAR_BLOCK,
  GL_FIELD_LINEAR_THREAD,
  GL_FIELD_END
} gl_field;

/* A layout is a run of these that ends with GL_FIELD_END. */
typedef struct gl_piece {
  const char *text; /* precedes the field */
  size_t size;
  gl_field field;
} gl_piece;

/* The layout of a group's lines, without the newline, or NULL if its kind has no line. */
const gl_piece *gl_layout_for(const gl_text_style *style, const gl_group *group);

#endif
