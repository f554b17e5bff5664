#include "text/frame.h"

#include "text/escape.h"
#include "text/timestamp.h"

enum { FEW_LANES = 8 };

static char *put_coordinates(char *to, uint32_t x, uint32_t y, uint32_t z) {
  to = gl_put_decimal(to, x);
  *to = ':';
  to = gl_put_decimal(to + 1, y);
  *to = ':';
  return gl_put_decimal(to + 1, z);
}

static char *put_thread(char *to, gl_field field, const gl_group *group, uint32_t lane) {
  uint32_t thread = gl_linear_thread(group, lane);
  const uint16_t *size = group->block_size;
  if (field == GL_FIELD_LINEAR_THREAD || (size[1] == 1 && size[2] == 1))
    return gl_put_decimal(to, thread);
  return put_coordinates(to, thread % size[0], thread / size[0] % size[1],
                         thread / size[0] / size[1]);
}

/* The fields that a host record has no number for. */
static char *put_place(char *to, gl_field field, const gl_group *group) {
  if (group->device == GPULOG_HOST)
    return stpcpy(to, field == GL_FIELD_DEVICE         ? "host"
                      : field == GL_FIELD_LINEAR_BLOCK ? "0"
                                                       : "-");
  switch (field) {
  case GL_FIELD_DEVICE:
    return gl_put_signed(to, group->device);
  case GL_FIELD_LAUNCH:
    return gl_put_decimal(to, group->launch);
  case GL_FIELD_SM:
    return gl_put_decimal(to, group->sm);
  case GL_FIELD_WARP:
    return gl_put_decimal(to, group->warp);
  default:
    if (field == GL_FIELD_BLOCK && (group->grid_size[1] > 1 || group->grid_size[2] > 1))
      return put_coordinates(to, group->block[0], group->block[1], group->block[2]);
    return gl_put_decimal(to, gl_linear_block(group));
  }
}

static char *put_short_field(char *to, gl_field field, const gl_group *group) {
  switch (field) {
  case GL_FIELD_LEVEL:
    return stpcpy(to, gl_level_name(group->site->is.level));
  case GL_FIELD_TIME:
    gl_format_time(to, group->time_ns);
    return to + GL_TIME_LENGTH;
  case GL_FIELD_RANK:
    return gl_put_signed(to, group->rank);
  case GL_FIELD_LINE:
    return gl_put_decimal(to, group->site->is.line);
  default:
    return put_place(to, field, group);
  }
}

static bool is_thread(gl_field field) {
  return field == GL_FIELD_THREAD || field == GL_FIELD_LINEAR_THREAD;
}

static bool moves_with_group(gl_field field) {
  return field == GL_FIELD_TIME || field == GL_FIELD_LAUNCH || field == GL_FIELD_SM ||
         field == GL_FIELD_WARP || field == GL_FIELD_BLOCK || field == GL_FIELD_LINEAR_BLOCK;
}

char *gl_put_gap(char *to, gl_field field, const gl_group *group, uint32_t lane) {
  return is_thread(field) ? put_thread(to, field, group, lane) : put_short_field(to, field, group);
}

/* NULL if the field is not a name. */
static const char *name_in(gl_field field, const gl_group *group) {
  return field == GL_FIELD_FILE                 ? group->site->base_name
         : field == GL_FIELD_FUNCTION           ? group->site->is.function
         : field == GL_FIELD_TEMPLATE_ARGUMENTS ? group->site->is.template_arguments
         : field == GL_FIELD_KERNEL             ? gl_kernel_of(group)
                                                : NULL;
}

void gl_append_marks(gl_buffer *text, const gl_group *group, bool leading_space) {
  for (uint32_t i = 0; i < gl_mark_count(group); i++) {
    const char *name = group->labels->mark_names[i];
    char *start = gl_buffer_reserve(text, strlen(name) + GL_FIELD_ROOM);
    if (!start)
      return;
    char *to = stpcpy(stpcpy(start, i || leading_space ? " " : ""), name);
    *to = '=';
    text->size += (size_t)(gl_put_signed(to + 1, group->marks[i]) - start);
  }
}

static void append_field(gl_buffer *text, gl_field field, const gl_group *group,
                         const gl_text_style *style) {
  if (field == GL_FIELD_MARKS || field == GL_FIELD_LABELS) {
    gl_append_marks(text, group, field == GL_FIELD_LABELS);
    if (field == GL_FIELD_MARKS || !style->kernels || !*gl_kernel_of(group))
      return;
    gl_buffer_append(text, " in ", 4);
    field = GL_FIELD_KERNEL;
  }
  const char *name = name_in(field, group);
  if (name) {
    if (style->escape)
      gl_text_escape(text, name, strlen(name));
    else
      gl_buffer_append(text, name, strlen(name));
    return;
  }
  char *to = gl_buffer_reserve(text, GL_FIELD_ROOM);
  if (to)
    text->size += (size_t)(put_short_field(to, field, group) - to);
}

static const char *colour_of(gpulog_level level) {
  static const char faint[] = "\033[2m";
  static const char *const colours[] = {[GPULOG_LEVEL_TRACE] = faint,
                                        [GPULOG_LEVEL_DEBUG] = faint,
                                        [GPULOG_LEVEL_WARN] = "\033[33m",
                                        [GPULOG_LEVEL_ERROR] = "\033[31m"};
  return colours[level];
}

bool gl_frame_make(gl_frame *frame, const gl_text_style *style, const gl_group *group) {
  const gl_piece *piece = gl_layout_for(style, group);
  if (!piece)
    return false;
  gl_buffer *text = &frame->text;
  text->size = frame->gap_count = frame->message_count = 0;
  bool lasting = gl_count_lanes(group->selected) <= FEW_LANES;
  bool is_print = group->site->is.kind == GPULOG_KIND_PRINT;
  bool is_line = !is_print || style->prefix;
  frame->trims_newline = is_print && is_line;
  const char *colour = style->colour && is_line ? colour_of(group->site->is.level) : NULL;
  if (colour)
    gl_buffer_append(text, colour, strlen(colour));
  size_t previous_gap = 0;
  for (; piece->field != GL_FIELD_END; piece++) {
    gl_buffer_append(text, piece->text, piece->size);
    if (piece->field == GL_FIELD_MESSAGE || is_thread(piece->field) ||
        (lasting && moves_with_group(piece->field))) {
      frame->gaps[frame->gap_count++] = (gl_gap){text->size - previous_gap, piece->field};
      frame->message_count += piece->field == GL_FIELD_MESSAGE;
      previous_gap = text->size;
    } else {
      append_field(text, piece->field, group, style);
    }
  }
  gl_buffer_append(text, piece->text, piece->size);
  if (colour)
    gl_buffer_append(text, "\033[0m", 4);
  if (is_line)
    gl_buffer_append(text, "\n", 1);
  frame->gaps[frame->gap_count++] = (gl_gap){text->size - previous_gap, GL_FIELD_END};
  bool made = gl_buffer_reserve(text, GL_SLACK) && !text->failed;
  frame->made_for.site = NULL;
  if (made && lasting)
    frame->made_for = *group;
  return made;
}
