#include "dump/common/quoting.h"

#include "base/utf8.h"
#include "text/escape.h"

#include <inttypes.h>
#include <math.h>

const char *kind_name(gpulog_kind kind) {
  static const char *const names[] = {"message", "print", "span", "loss", "skipped", "report"};
  return names[kind];
}

/* How many of the first bytes surely need no escape, going by eight at a time. */
static size_t plain_prefix(const uint8_t *text, size_t size) {
  const uint64_t ones = 0x0101010101010101;
  for (size_t done = 0; size >= 8 && done < size; done += 8) {
    uint64_t word;
    memcpy(&word, text + GL_MIN(done, size - 8), sizeof word);
    /* Each term sets the top bit of a byte that is DEL or above, a control, or one of the two. */
    if ((word | (word + ones) | (word - ' ' * ones) | ((word ^ '"' * ones) - ones) |
         ((word ^ '\\' * ones) - ones)) &
        0x80 * ones)
      return done;
  }
  return size >= 8 ? size : 0;
}

void append_json_string(gl_buffer *out, const char *text, size_t size) {
  const uint8_t *bytes = (const uint8_t *)text;
  size_t copied = 0;
  append_text(out, "\"");
  for (size_t i = plain_prefix(bytes, size), step; i < size; i += GL_MAX(step, 1)) {
    step = gl_utf8_size(bytes + i, size - i);
    /* Of the longer characters, only those that start with 0xc2 can be controls. */
    unsigned code = !step ? 0xfffd : bytes[i] == 0xc2 ? bytes[i + 1] : step > 1 ? 'x' : bytes[i];
    if (step && code >= ' ' && code != '"' && code != '\\' && (code < 0x7f || code >= 0xa0))
      continue;
    gl_buffer_append(out, text + copied, i - copied);
    /* Perfetto 52 misses the end of a string whose last character is an escaped backslash. */
    if (code == '"' || (code == '\\' && i + 1 < size) || code == '\n')
      gl_buffer_printf(out, "\\%c", code == '\n' ? 'n' : (int)code);
    else
      gl_buffer_printf(out, "\\u%04x", code);
    copied = i + GL_MAX(step, 1);
  }
  gl_buffer_append(out, text + copied, size - copied);
  append_text(out, "\"");
}

static void append_json_number(gl_buffer *out, const gpulog_argument *plain) {
  if (is_float(plain->type) && !isfinite(plain->value.f)) {
    double number = plain->value.f;
    append_text(out, isnan(number) ? "\"NaN\"" : number > 0 ? "\"Infinity\"" : "\"-Infinity\"");
  } else if (plain->type == GPULOG_TYPE_POINTER) {
    gl_buffer_printf(out, "\"0x%" PRIx64 "\"", plain->value.u);
  } else if (plain->type == GPULOG_TYPE_INT32 || plain->type == GPULOG_TYPE_UINT32) {
    append_integer(out, "", plain->value.i);
  } else {
    /* Parsers read doubles, so a float is spelled as the double that equals it. */
    append_number(out, is_float(plain->type) ? GPULOG_TYPE_FLOAT64 : plain->type, number_of(plain));
  }
}

static void append_json_elements(gl_buffer *out, const gpulog_argument *argument) {
  uint32_t width = argument->flags & GPULOG_ARGUMENT_ARRAY ? argument->width : 0;
  append_text(out, "[");
  for (uint32_t i = 0; i < argument->length; i++) {
    gpulog_argument element = gpulog_element(argument, i);
    append_text(out, i ? "," : "");
    append_text(out, width && i % width == 0 ? "[" : "");
    append_json_number(out, &element);
    append_text(out, width && (i + 1) % width == 0 ? "]" : "");
  }
  append_text(out, "]");
}

void append_json_arguments(gl_buffer *out, const gpulog_record *record, size_t *starts) {
  append_text(out, "[");
  for (size_t i = 0; i < record->argument_count; i++) {
    const gpulog_argument *argument = &record->arguments[i];
    if (i)
      append_text(out, ",");
    if (starts)
      starts[i] = out->size;
    if (gl_has_elements(argument))
      append_json_elements(out, argument);
    else if (argument->type != GPULOG_TYPE_STRING)
      append_json_number(out, argument);
    else if (argument->flags & GPULOG_ARGUMENT_NULL)
      append_text(out, "null");
    else
      append_json_string(out, argument->value.s, argument->length);
  }
  append_text(out, "]");
  if (starts)
    starts[record->argument_count] = out->size;
}

void append_json_marks(gl_buffer *out, const gpulog_record *record) {
  append_text(out, "{");
  for (size_t i = 0; i < record->mark_count; i++) {
    append_text(out, i ? ",\"" : "\"");
    append_text(out, record->marks[i].name);
    append_integer(out, "\":", record->marks[i].value);
  }
  append_text(out, "}");
}

void append_json_labels(gl_buffer *out, const gpulog_record *record) {
  append_text(out, ",\"kernel\":");
  append_json_string(out, record->kernel, strlen(record->kernel));
  append_text(out, ",\"marks\":");
  append_json_marks(out, record);
  append_text(out, ",\"template_arguments\":");
  append_json_string(out, record->template_arguments, strlen(record->template_arguments));
}

static bool is_negative_number(const char *text, size_t size) {
  char copy[64] = {0};
  char *end = copy;
  if (size < sizeof copy && *text == '-' && !memchr(text, '(', size))
    (void)strtod(memcpy(copy, text, size), &end);
  return end == copy + size;
}

void append_csv_text(gl_buffer *out, const char *text, size_t size) {
  size_t first = 0;
  while (first < size && (text[first] == ' ' || text[first] == '\n'))
    first++;
  /* A spreadsheet would run text that starts like this, quoted or not. */
  bool formula = first < size && text[first] && strchr("=+-@\t\r", text[first]) &&
                 !is_negative_number(text + first, size - first);
  append_text(out, formula ? ",\"'" : ",\"");
  const size_t plain = plain_prefix((const uint8_t *)text, size);
  gl_buffer_append(out, text, plain);
  text += plain;
  size -= plain;
  for (const char *quote; size && (quote = memchr(text, '"', size)); text = quote + 1) {
    gl_text_escape(out, text, (size_t)(quote - text));
    append_text(out, "\"\"");
    size -= (size_t)(quote - text) + 1;
  }
  if (size)
    gl_text_escape(out, text, size);
  append_text(out, "\"");
}

void append_shell_word(gl_buffer *out, const char *text) {
  static const char harmless[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@";
  const char *quote = *text && !text[strspn(text, harmless)] ? "" : "'";
  bool printable = true;
  for (const char *at = text; *at; at++)
    printable &= *at >= ' ' && *at <= '~';
  /* Other bytes might not survive a clipboard, or might hide a part of the command. */
  append_text(out, printable ? quote : "$'");
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    if (!printable && (*at < ' ' || *at > '~' || strchr("'\\!", *at)))
      gl_buffer_printf(out, "\\%03o", *at);
    else if (*at == '\'')
      append_text(out, "'\\''");
    else
      gl_buffer_append(out, at, 1);
  }
  append_text(out, quote);
}
