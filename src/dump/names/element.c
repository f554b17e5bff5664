#include "dump/names/element.h"

#include "base/buffer.h"

static const char digits[] = "0123456789";

static bool skip(const char **text, const char *expected) {
  bool found = strncmp(*text, expected, strlen(expected)) == 0;
  *text += found ? strlen(expected) : 0;
  return found;
}

gl_word bare_name(gl_word text) {
  static const char padding[] = " \t\n:=";
  for (; text.size && strchr(padding, *text.text); text.size--)
    text.text++;
  while (text.size && strchr(padding, text.text[text.size - 1]))
    text.size--;
  return text;
}

static bool read_indices(const char **text, uint32_t *axes) {
  for (*axes = 0; !skip(text, ")"); ++*axes) {
    if (*axes == MOST_AXES || (*axes && !skip(text, ", ")) || !skip(text, "%"))
      return false;
    *text += strspn(*text, digits);
    if (!skip(text, "u"))
      return false;
  }
  return true;
}

static bool read_value(const char *text, gl_word *value) {
  const char *percent = strrchr(text, '%');
  if (!percent)
    return false;
  const char *letter = percent + 1 + strspn(percent + 1, digits);
  skip(&letter, "ll");
  if (!*letter || !strchr("diufpx", *letter) || strcmp(letter + 1, "\n") != 0)
    return false;
  if (percent - text >= 2 && *letter == 'x' && memcmp(percent - 2, "0x", 2) == 0)
    percent -= 2;
  *value = (gl_word){percent, (size_t)(letter + 1 - percent)};
  return true;
}

/* The operand ends the user's text, which may itself hold anything. */
static void read_label(gl_word label, element_format *format) {
  const char *open = memrchr(label.text, '(', label.size);
  const char *rest = open;
  format->operand = (gl_word){"", 0};
  if (open && skip(&rest, "(operand ") && strspn(rest, digits)) {
    rest += strspn(rest, digits);
    if (skip(&rest, ") ") && rest == label.text + label.size) {
      format->operand = (gl_word){open + 1, (size_t)(rest - open) - strlen("() ")};
      label.size = (size_t)(open - label.text);
    }
  }
  format->name = bare_name(label);
}

bool element_format_of(const gl_site_definition *site, element_format *format) {
  const char *text = site->format;
  if (site->kind != GPULOG_KIND_PRINT || !skip(&text, "pid (%u, %u, %u) idx (") ||
      !read_indices(&text, &format->axes) || !read_value(text, &format->value) ||
      site->argument_count != PID_AXES + format->axes + 1 ||
      gl_type_has_tail(site->types[site->argument_count - 1]))
    return false;
  for (uint32_t i = 0; i < PID_AXES + format->axes; i++)
    if (site->types[i] != GPULOG_TYPE_INT32 && site->types[i] != GPULOG_TYPE_UINT32)
      return false;
  read_label((gl_word){text, (size_t)(format->value.text - text)}, format);
  return true;
}

uint32_t first_value(const gl_site *site) {
  element_format format;
  return element_format_of(&site->is, &format) ? PID_AXES + format.axes : 0;
}
