#include "ring/names.h"

#include "base/words.h"
#include "text/conversion.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static char *past_literal(char *at) {
  char quote = *at++;
  for (; *at && *at != quote; at++)
    at += *at == '\\' && at[1];
  return at + (*at != '\0');
}

/* The comma or NUL that ends the piece. With `templates`, a '<' that touches a name opens a
 * bracket. */
static char *end_of_piece(char *start, bool templates) {
  int depth = 0;
  int angles = 0;
  char *at = start;
  while (*at && (*at != ',' || depth || angles)) {
    bool after_word = at > start && (isalnum((unsigned char)at[-1]) || at[-1] == '_');
    /* An apostrophe inside a word separates digits. */
    if (*at == '"' || (*at == '\'' && !after_word)) {
      at = past_literal(at);
      continue;
    }
    depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    if (templates && !depth && *at == '<' && after_word && !strchr("<=", at[1]) && strchr(at, '>'))
      angles++;
    else if (angles && !depth && *at == '>' && at[-1] != '-')
      angles--;
    at++;
  }
  return at;
}

static uint32_t count_pieces(char *source, bool templates) {
  uint32_t count = 1;
  for (char *end = end_of_piece(source, templates); *end; end = end_of_piece(end + 1, templates))
    count++;
  return count;
}

/* "gpulog_array(row, 4)" is called "row". */
static char *without_wrapper(char *name) {
  static const char wrapper[] = "gpulog_array(";
  if (strncmp(name, wrapper, strlen(wrapper)) != 0)
    return name;
  char *inner = name + strlen(wrapper);
  char *end = end_of_piece(inner, true);
  if (*end != ',')
    return name;
  while (end > inner && end[-1] == ' ')
    end--;
  *end = '\0';
  return inner + strspn(inner, " ");
}

void gl_split_names(char *source, uint32_t skip, const char **names, uint32_t count) {
  /* Only the compiler knows a template from a comparison, but the count tells which it saw. */
  bool templates = count_pieces(source, false) != skip + count;
  if (count_pieces(source, templates) != skip + count)
    return;
  for (uint32_t i = 0; i < skip + count; i++) {
    char *start = source + strspn(source, " ");
    char *end = end_of_piece(start, templates);
    source = end + 1;
    while (end > start && end[-1] == ' ')
      end--;
    *end = '\0';
    if (i >= skip)
      names[i - skip] = without_wrapper(start);
  }
}

static char *before(const char *start, char *end, const char *skipped) {
  while (end > start && strchr(skipped, end[-1]))
    end--;
  return end;
}

static char *before_bracket(char *start, char *end, const char pair[2]) {
  char *open =
      end > start && end[-1] == pair[1] ? memrchr(start, pair[0], (size_t)(end - start)) : NULL;
  return open ? before(start, open, " ") : end;
}

/* The x of "x=", "x: ", "x[%d] = 0x" or Triton's "x: (operand 1) ", where that ends at `end`. */
static gl_word label_before(char *start, char *end) {
  end -= end - start >= 2 && strncmp(end - 2, "0x", 2) == 0 ? 2 : 0;
  end = before_bracket(start, before(start, end, " \t"), "()");
  if (end == start || !strchr("=:", end[-1]))
    return (gl_word){0};
  char *first = end = before_bracket(start, before(start, end - 1, " \t"), "[]");
  while (first > start && (isalnum((unsigned char)first[-1]) || strchr("_.", first[-1])))
    first--;
  const bool is_name = first < end && (isalpha((unsigned char)*first) || *first == '_');
  return is_name ? (gl_word){first, (size_t)(end - first)} : (gl_word){0};
}

void gl_names_from_format(char *format, const char **names, uint32_t count) {
  gl_word labels[GPULOG_MAX_ARGUMENTS + 1] = {0};
  uint32_t taken = 0;
  for (char *at = format; taken < count && (at = strchr(at, '%'));) {
    gl_conversion conversion;
    const size_t size = (size_t)(gl_parse_conversion(at, &conversion) - at);
    if (!conversion.letter)
      break;
    taken += conversion.width == GL_FROM_ARGUMENT;
    taken += conversion.precision == GL_FROM_ARGUMENT;
    if (conversion.letter != '%' && taken < count)
      labels[taken++] = label_before(format, at);
    /* So that the d of "%d:%d" is no name. */
    at = (char *)memset(at, '?', size) + size;
  }
  for (uint32_t i = 0; i < count; i++) {
    names[i] = labels[i].text;
    if (names[i])
      format[(size_t)(names[i] - format) + labels[i].size] = '\0';
  }
}

void gl_template_values(gl_buffer *out, const char *text) {
  for (const char *at; (at = strstr(text, " = "));) {
    text = at += strlen(" = ");
    for (int depth = 0; *text && (depth || !strchr(";,]", *text)); text++)
      depth += (strchr("<([{", *text) != NULL) - (strchr(">)]}", *text) != NULL);
    gl_buffer_printf(out, "%s%.*s%s", out->size ? ", " : "", (int)(text - at), at,
                     *text ? "" : "...");
  }
}
