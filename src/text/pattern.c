#include "text/pattern.h"

#include "base/words.h"

#include <stdlib.h>

struct gl_pattern {
  bool is_default;
  gl_piece pieces[GL_MAX_FIELDS + 1];
  char text[];
};

#define PIECE(text, field)                                                                         \
  { text, sizeof(text) - 1, GL_FIELD_##field }

static const gl_piece device_default[] = {
    PIECE("[gpu", DEVICE), PIECE(" block ", BLOCK), PIECE(" thread ", THREAD),
    PIECE("", LABELS),     PIECE("] ", LEVEL),      PIECE(" ", FILE),
    PIECE(":", LINE),      PIECE(": ", MESSAGE),    PIECE("", END)};
static const gl_piece host_default[] = {PIECE("[host", LABELS), PIECE("] ", LEVEL),
                                        PIECE(" ", FILE),       PIECE(":", LINE),
                                        PIECE(": ", MESSAGE),   PIECE("", END)};
static const gl_piece ranked_device_default[] = {
    PIECE("[rank", RANK), PIECE(" gpu", DEVICE), PIECE(" block ", BLOCK), PIECE(" thread ", THREAD),
    PIECE("", LABELS),    PIECE("] ", LEVEL),    PIECE(" ", FILE),        PIECE(":", LINE),
    PIECE(": ", MESSAGE), PIECE("", END)};
static const gl_piece ranked_host_default[] = {
    PIECE("[rank", RANK), PIECE(" host", LABELS), PIECE("] ", LEVEL), PIECE(" ", FILE),
    PIECE(":", LINE),     PIECE(": ", MESSAGE),   PIECE("", END)};
static const gl_piece device_print[] = {PIECE("[gpu", DEVICE),     PIECE(" block ", BLOCK),
                                        PIECE(" thread ", THREAD), PIECE("", LABELS),
                                        PIECE("] ", MESSAGE),      PIECE("", END)};
static const gl_piece ranked_device_print[] = {
    PIECE("[rank", RANK), PIECE(" gpu", DEVICE), PIECE(" block ", BLOCK), PIECE(" thread ", THREAD),
    PIECE("", LABELS),    PIECE("] ", MESSAGE),  PIECE("", END)};
static const gl_piece ranked_notice[] = {PIECE("[rank", RANK), PIECE("] ", MESSAGE),
                                         PIECE("", END)};
static const gl_piece message_alone[] = {PIECE("", MESSAGE), PIECE("", END)};
static const gl_piece message_with_ids[] = {PIECE("[", LINEAR_BLOCK), PIECE(", ", LINEAR_THREAD),
                                            PIECE("]: ", MESSAGE), PIECE("", END)};

static const char *const field_names[GL_FIELD_MARKS + 1] = {
    "message", "level", "time",   "rank", "device", "launch",   "sm",
    "block",   "warp",  "thread", "file", "line",   "function", "template_arguments",
    "kernel",  "marks"};

static void list_fields(gl_buffer *problem) {
  gl_buffer_printf(problem, "; the fields are");
  for (size_t i = 0; i < GL_COUNT(field_names); i++)
    gl_buffer_printf(problem, " {%s}", field_names[i]);
  gl_buffer_printf(problem, ", and {{ and }} give braces");
}

/* Reads the field whose '{' is at `text` and returns what follows it, or NULL. */
static const char *read_field(const char *text, gl_field *field, gl_buffer *problem) {
  const char *close = strpbrk(text + 1, "{}");
  if (close && *close == '}') {
    for (size_t i = 0; i < GL_COUNT(field_names); i++) {
      if (gl_word_is(gl_word_between(text + 1, close), field_names[i])) {
        *field = (gl_field)i;
        return close + 1;
      }
    }
    gl_buffer_printf(problem, "the pattern has an unknown field %.*s", (int)(close + 1 - text),
                     text);
  } else {
    gl_buffer_printf(problem, "the pattern has an unclosed brace at '%s'", text);
  }
  list_fields(problem);
  return NULL;
}

static bool read_pieces(gl_pattern *pattern, const char *text, gl_buffer *problem) {
  char *kept = pattern->text;
  gl_piece *piece = pattern->pieces;
  *piece = (gl_piece){kept, 0, GL_FIELD_END};
  while (*text) {
    bool doubled = (*text == '{' || *text == '}') && text[1] == *text;
    if (*text != '{' || doubled) {
      *kept++ = *text;
      piece->size++;
      text += 1 + doubled;
    } else if (piece == pattern->pieces + GL_MAX_FIELDS) {
      gl_buffer_printf(problem, "the pattern has more than %d fields", GL_MAX_FIELDS);
      return false;
    } else {
      text = read_field(text, &piece->field, problem);
      if (!text)
        return false;
      *++piece = (gl_piece){kept, 0, GL_FIELD_END};
    }
  }
  return true;
}

gl_pattern *gl_pattern_parse(const char *text, gl_buffer *problem) {
  gl_pattern *pattern = malloc(sizeof *pattern + (text ? strlen(text) : 0));
  if (!pattern) {
    gl_buffer_printf(problem, "there is no memory for the pattern");
    return NULL;
  }
  pattern->is_default = !text;
  if (text && !read_pieces(pattern, text, problem)) {
    free(pattern);
    return NULL;
  }
  return pattern;
}

void gl_pattern_free(gl_pattern *pattern) {
  free(pattern);
}

static const gl_piece *default_layout(const gl_group *group) {
  if (group->device == GPULOG_HOST)
    return group->rank ? ranked_host_default : host_default;
  if (group->site->is.kind == GPULOG_KIND_PRINT && !*group->site->is.file)
    return group->rank ? ranked_device_print : device_print;
  return group->rank ? ranked_device_default : device_default;
}

const gl_piece *gl_layout_for(const gl_text_style *style, const gl_group *group) {
  gpulog_kind kind = group->site->is.kind;
  if (kind == GPULOG_KIND_PRINT && !style->prefix)
    return style->print_ids ? message_with_ids : message_alone;
  if (kind == GPULOG_KIND_MESSAGE || kind == GPULOG_KIND_PRINT)
    return style->pattern->is_default ? default_layout(group) : style->pattern->pieces;
  if (kind == GPULOG_KIND_LOSS || kind == GPULOG_KIND_SKIPPED)
    return group->rank ? ranked_notice : message_alone;
  return NULL;
}
