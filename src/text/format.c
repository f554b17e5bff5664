#include "text/format.h"

#include "text/value.h"

#include <inttypes.h>

typedef struct message {
  gl_buffer *out;
  size_t start;
  const gpulog_argument *arguments;
  size_t count, taken;
} message;

static void append_text(message *text, const char *words) {
  gl_buffer_append(text->out, words, strlen(words));
}

static bool too_long(const message *text) {
  return text->out->size - text->start > GL_MAX_MESSAGE;
}

static const gpulog_argument *take_argument(message *text) {
  return text->taken < text->count ? &text->arguments[text->taken++] : NULL;
}

static void append_single(message *text, const gl_conversion *conversion,
                          const gpulog_argument *argument) {
  char *to = gl_buffer_reserve(text->out, gl_value_room(conversion) + argument->length);
  if (to)
    text->out->size += (size_t)(gl_put_value(to, conversion, argument) - to);
}

static void append_wide(message *text, const gl_conversion *conversion,
                        const gpulog_argument *argument) {
  for (uint32_t i = 0; i < argument->length && !too_long(text); i += 2) {
    append_text(text, i ? ", " : "");
    char *to = gl_buffer_reserve(text->out, gl_value_room(conversion));
    if (to)
      text->out->size +=
          (size_t)(gl_put_wide(to, conversion, argument->type, gpulog_element(argument, i).value.u,
                               gpulog_element(argument, i + 1).value.u) -
                   to);
  }
}

static void append_elements(message *text, const gl_conversion *conversion,
                            const gpulog_argument *argument) {
  if (argument->flags & GPULOG_ARGUMENT_WIDE) {
    append_wide(text, conversion, argument);
    return;
  }
  uint32_t width = argument->width;
  for (uint32_t i = 0; i < argument->length && !too_long(text); i++) {
    if (i)
      append_text(text, ", ");
    if (width && i % width == 0)
      append_text(text, "(");
    gpulog_argument element = gpulog_element(argument, i);
    append_single(text, conversion, &element);
    if (width && (i + 1) % width == 0)
      append_text(text, ")");
  }
}

static void append_value(message *text, const gl_conversion *conversion,
                         const gpulog_argument *argument) {
  if (argument->flags & GPULOG_ARGUMENT_ARRAY) {
    append_text(text, "[");
    append_elements(text, conversion, argument);
    if (argument->flags & GPULOG_ARGUMENT_CUT)
      append_text(text, argument->length ? ", " GL_CUT_MARK : GL_CUT_MARK);
    append_text(text, "]");
  } else if (argument->width) {
    append_elements(text, conversion, argument);
  } else {
    append_single(text, conversion, argument);
  }
}

/* How a mark shows a value that has no conversion of its own. */
static const struct {
  const char *kind;
  char letter;
} natural[] = {
    [GPULOG_TYPE_INT32] = {"integer", 'd'},   [GPULOG_TYPE_UINT32] = {"integer", 'u'},
    [GPULOG_TYPE_INT64] = {"integer", 'd'},   [GPULOG_TYPE_UINT64] = {"integer", 'u'},
    [GPULOG_TYPE_FLOAT32] = {"float", 'g'},   [GPULOG_TYPE_FLOAT64] = {"float", 'g'},
    [GPULOG_TYPE_POINTER] = {"pointer", 'p'}, [GPULOG_TYPE_STRING] = {"string", 's'},
};

static void append_natural(message *text, const gpulog_argument *argument) {
  gl_conversion conversion = {
      .letter = natural[argument->type].letter, .width = GL_NOT_GIVEN, .precision = GL_NOT_GIVEN};
  const char *quote =
      conversion.letter == 's' && !(argument->flags & GPULOG_ARGUMENT_NULL) ? "\"" : "";
  append_text(text, quote);
  append_value(text, &conversion, argument);
  append_text(text, quote);
}

static void mark_wrong_kind(message *text, const char *spelling, int size,
                            const gpulog_argument *argument) {
  gl_buffer_printf(text->out, "<%.*s given %s ", size, spelling, natural[argument->type].kind);
  append_natural(text, argument);
  append_text(text, ">");
}

/* What C or POSIX would give an argument takes one here, so that later ones keep their places. */
static void mark_unknown(message *text, const char *spelling, int size) {
  gl_buffer_printf(text->out, "<unknown %.*s", size, spelling);
  const gpulog_argument *argument =
      strchr(GL_TAKING_LETTERS, spelling[size - 1]) ? take_argument(text) : NULL;
  if (argument) {
    append_text(text, " given ");
    append_natural(text, argument);
  }
  append_text(text, ">");
}

static void mark_extra(message *text) {
  gl_buffer *out = text->out;
  bool ends_line = out->size > text->start && out->data[out->size - 1] == '\n';
  out->size -= ends_line;
  for (const char *lead = " <extra "; text->taken < text->count && !too_long(text); lead = ", ") {
    append_text(text, lead);
    append_natural(text, take_argument(text));
  }
  append_text(text, ends_line ? ">\n" : ">");
}

/* False if the argument cannot serve as a width or precision, which is then left out. */
static bool take_amount(message *text, bool is_width, int *amount) {
  const gpulog_argument *argument = take_argument(text);
  if (!argument)
    return false;
  if (!gl_conversion_takes('d', argument->type) || gl_has_elements(argument)) {
    mark_wrong_kind(text, "*", 1, argument);
    return false;
  }
  int64_t value =
      argument->type == GPULOG_TYPE_UINT32 ? (int32_t)argument->value.u : argument->value.i;
  if (value < 0 && !is_width)
    return false;
  if (value > GPULOG_MAX_WIDTH || value < -GPULOG_MAX_WIDTH) {
    gl_buffer_printf(text->out, "<%s %" PRId64 " too large>", is_width ? "width" : "precision",
                     value);
    return false;
  }
  *amount = (int)value;
  return true;
}

static void take_stars(message *text, gl_conversion *conversion) {
  if (conversion->width == GL_FROM_ARGUMENT) {
    int width = 0;
    take_amount(text, true, &width);
    conversion->left |= width < 0;
    conversion->width = width < 0 ? -width : width;
  }
  if (conversion->precision == GL_FROM_ARGUMENT &&
      !take_amount(text, false, &conversion->precision))
    conversion->precision = GL_NOT_GIVEN;
}

static const char *append_conversion(message *text, const char *spelling) {
  gl_conversion conversion;
  const char *end = gl_parse_conversion(spelling, &conversion);
  int size = (int)(end - spelling);
  take_stars(text, &conversion);
  if (conversion.letter == '%') {
    append_text(text, "%");
  } else if (!conversion.letter) {
    mark_unknown(text, spelling, size);
  } else {
    const gpulog_argument *argument = take_argument(text);
    if (!argument)
      gl_buffer_printf(text->out, "<missing %.*s>", size, spelling);
    else if (!gl_conversion_takes(conversion.letter, argument->type))
      mark_wrong_kind(text, spelling, size, argument);
    else
      append_value(text, &conversion, argument);
  }
  return end;
}

void gl_format(gl_buffer *out, const char *format, const gpulog_argument *arguments, size_t count) {
  message text = {.out = out, .start = out->size, .arguments = arguments, .count = count};
  const char *rest = format;
  while (*rest && !too_long(&text)) {
    const char *percent = strchrnul(rest, '%');
    gl_buffer_append(out, rest, (size_t)(percent - rest));
    rest = *percent ? append_conversion(&text, percent) : percent;
  }
  if (text.taken < count && !too_long(&text))
    mark_extra(&text);
  if (too_long(&text)) {
    out->size = text.start + GL_MAX_MESSAGE;
    append_text(&text,
                *format && format[strlen(format) - 1] == '\n' ? GL_CUT_MARK "\n" : GL_CUT_MARK);
  }
}

void gl_format_record(gl_buffer *out, gpulog_record *record) {
  size_t start = out->size;
  size_t count = record->argument_count;
  if (record->kind == GPULOG_KIND_SPAN)
    gl_buffer_append(out, record->format, strlen(record->format));
  else
    gl_format(out, record->format, record->arguments,
              record->kind == GPULOG_KIND_REPORT ? GL_MIN(count, 1) : count);
  const char *text = gl_buffer_text(out);
  record->message = out->failed ? text : text + start;
  record->message_length = out->failed ? strlen(text) : out->size - start;
}
