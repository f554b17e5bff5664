#include "dump/names/element.h"

#include "text/conversion.h"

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

gl_word number_conversion(const char *text) {
  gl_conversion read = {0};
  const char *end = *text == '%' ? gl_parse_conversion(text, &read) : text;
  const bool is_number = read.letter && !strchr("cs%", read.letter);
  return (gl_word){text, is_number ? (size_t)(end - text) : 0};
}

static bool read_indices(const char **text, const char *letters, const char *end, uint32_t *axes) {
  for (*axes = 0; !skip(text, end); ++*axes) {
    if (*axes == MOST_AXES || (*axes && !skip(text, ", ")) || !skip(text, "%"))
      return false;
    *text += strspn(*text, digits);
    if (!skip(text, letters))
      return false;
  }
  return true;
}

/* The operand ends the user's text, which may itself hold anything. */
static void read_label(gl_word label, element_format *format) {
  const char *open = memrchr(label.text, '(', label.size);
  const char *rest = open;
  if (open && skip(&rest, "(operand ") && strspn(rest, digits)) {
    rest += strspn(rest, digits);
    if (skip(&rest, ") ") && rest == label.text + label.size) {
      format->operand = (gl_word){open + 1, (size_t)(rest - open) - strlen("() ")};
      label.size = (size_t)(open - label.text);
    }
  }
  format->name = bare_name(label);
}

static bool read_triton(const char *text, element_format *format) {
  format->is_padded = strncmp(text, "%u", 2) != 0;
  if (!read_indices(&text, "u", ")", &format->axes) || !strchr(text, '%'))
    return false;
  gl_word *value = &format->value;
  *value = number_conversion(strrchr(text, '%'));
  if (value->text - text >= 2 && memcmp(value->text - 2, "0x", 2) == 0)
    *value = (gl_word){value->text - 2, value->size + 2};
  read_label((gl_word){text, (size_t)(value->text - text)}, format);
  format->first_index = PID_AXES;
  return value->size && strcmp(value->text + value->size, "\n") == 0;
}

static bool read_mosaic(const char *start, element_format *format) {
  const char *text = strstr(start, "[%llu");
  if (!text)
    return false;
  format->framework = MOSAIC;
  format->name = bare_name((gl_word){start, (size_t)(text++ - start)});
  return read_indices(&text, "llu", "]: ", &format->axes) &&
         (format->value = number_conversion(text)).size;
}

/* It prints a bool as a string. */
static bool read_tilelang(const char *text, const uint8_t *types, element_format *format) {
  format->framework = TILELANG;
  format->first_index = TILELANG_BUFFER + 1;
  format->axes = 1;
  return skip(&text, "ThreadIdx=(%d, %d, %d): buffer=%s, index=%d, dtype=") &&
         types[0] == GPULOG_TYPE_STRING && types[TILELANG_BUFFER] == GPULOG_TYPE_STRING;
}

bool element_format_of(const gl_site_definition *site, element_format *format) {
  const char *text = site->format;
  *format = (element_format){.name.text = "", .operand.text = "", .value.text = ""};
  if (site->kind != GPULOG_KIND_PRINT ||
      !(skip(&text, "pid (%u, %u, %u) idx (")             ? read_triton(text, format)
        : skip(&text, "msg='%s' BlockIdx=(%d, %d, %d), ") ? read_tilelang(text, site->types, format)
                                                          : read_mosaic(text, format)))
    return false;
  const uint32_t value = format->first_index + format->axes;
  const bool is_tilelang = format->framework == TILELANG;
  if (site->argument_count != value + 1 || site->types[value] >= GPULOG_TYPE_STRING + is_tilelang)
    return false;
  for (uint32_t i = is_tilelang ? format->first_index : 0; i < value; i++)
    if (format->framework == MOSAIC ? site->types[i] != GPULOG_TYPE_UINT64
                                    : site->types[i] > GPULOG_TYPE_UINT32)
      return false;
  return true;
}

uint32_t first_value(const gl_site *site) {
  element_format format;
  const bool is_triton = element_format_of(&site->is, &format) && format.framework == TRITON;
  return is_triton ? PID_AXES + format.axes : 0;
}
