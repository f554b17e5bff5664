/* A tile as text, by NumPy's rules and with its default options. */
#include "dump/tensor/tiles.h"
#include "text/format.h"

#include <math.h>
#include <stdio.h>

enum { THRESHOLD = 1000, EDGE_ITEMS = 3, LINE_WIDTH = 75, PRECISION = 8 };
enum { WORD_ROOM = 48, SPILL_SIZE = 4 << 20 };

typedef struct layout {
  const tile *shown;
  gl_buffer *out;
  gl_buffer word;
  size_t line_start;
  /* These are of the cells that are shown. */
  double smallest, largest; /* finite magnitudes other than 0 */
  bool scientific;
  int width;              /* of a word */
  int fraction, exponent; /* digits in these parts of a finite float */
} layout;

/* The index that is shown after this one. */
static size_t next_index(const tile *shown, uint32_t axis, size_t index) {
  size_t extent = shown->shape[axis];
  bool skips = shown->size > THRESHOLD && extent / 2 > EDGE_ITEMS && index + 1 == EDGE_ITEMS;
  return skips ? extent - EDGE_ITEMS : index + 1;
}

static void for_each_shown(layout *text, const cell *first, uint32_t axis, size_t size,
                           void (*visit)(layout *, const cell *)) {
  if (axis == text->shown->axes) {
    visit(text, first);
    return;
  }
  size /= text->shown->shape[axis];
  for (size_t i = 0; i < text->shown->shape[axis]; i = next_index(text->shown, axis, i))
    for_each_shown(text, first + i * size, axis + 1, size, visit);
}

static bool is_finite_float(const layout *text, const cell *one, double *number) {
  *number = value_of(text->shown, one).value.f;
  return one->state == CELL_KNOWN && is_float(text->shown->type) && isfinite(*number);
}

/* The fewest decimals that give the number back, or its first PRECISION. Returns the point. */
static char *spell_shortest(const layout *text, char word[WORD_ROOM], double number,
                            int *decimals) {
  const bool is_narrow = text->shown->type == GPULOG_TYPE_FLOAT32;
  for (*decimals = 0;; ++*decimals) {
    snprintf(word, WORD_ROOM, text->scientific ? "%#.*e" : "%#.*f", *decimals, number);
    if (*decimals == PRECISION || (is_narrow ? strtof(word, NULL) : strtod(word, NULL)) == number)
      break;
  }
  char *point = strchr(word, '.');
  while (point[*decimals] == '0')
    --*decimals;
  return point;
}

static void spell_finite(layout *text, double number) {
  char word[WORD_ROOM];
  if (text->scientific) {
    snprintf(word, sizeof word, "%#.*e", text->fraction, number);
    const char *digits = strchr(word, 'e') + 2;
    gl_buffer_printf(&text->word, "%.*s%0*ld", (int)(digits - word), word, text->exponent,
                     strtol(digits, NULL, 10));
  } else {
    int decimals;
    const char *point = spell_shortest(text, word, number, &decimals);
    gl_buffer_printf(&text->word, "%.*s%*s", (int)(point - word) + 1 + decimals, word,
                     text->fraction - decimals, "");
  }
}

static bool is_hexadecimal(gl_word conversion) {
  return conversion.size && strchr("xa", conversion.text[conversion.size - 1]);
}

/* Into `word`, without the spaces before it. Hexadecimal stays as it was printed. */
static void spell(layout *text, const cell *one) {
  gpulog_argument value = value_of(text->shown, one);
  gl_word conversion = text->shown->conversion;
  double number;
  text->word.size = 0;
  if (one->state != CELL_KNOWN) {
    append_text(&text->word, "--");
  } else if (is_hexadecimal(conversion)) {
    gl_format(&text->word, conversion.text, &value, 1);
    text->word.size -= text->word.size > 0; /* the format's newline */
  } else if (is_finite_float(text, one, &number)) {
    spell_finite(text, number);
  } else if (is_float(value.type)) {
    append_text(&text->word, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
  } else {
    append_number(&text->word, value.type, number_of(&value));
  }
}

static void measure_range(layout *text, const cell *one) {
  double number;
  if (is_finite_float(text, one, &number) && number != 0) {
    text->smallest = fmin(text->smallest, fabs(number));
    text->largest = fmax(text->largest, fabs(number));
  }
}

static void measure_parts(layout *text, const cell *one) {
  char word[WORD_ROOM];
  double number;
  int decimals;
  if (!is_finite_float(text, one, &number))
    return;
  spell_shortest(text, word, number, &decimals);
  text->fraction = GL_MAX(text->fraction, decimals);
  if (text->scientific)
    text->exponent = GL_MAX(text->exponent, (int)strlen(strchr(word, 'e') + 2));
}

static void measure_width(layout *text, const cell *one) {
  spell(text, one);
  text->width = GL_MAX(text->width, (int)text->word.size);
}

static void break_line(layout *text, uint32_t newlines, uint32_t indent) {
  gl_buffer *out = text->out;
  while (out->size > text->line_start && out->data[out->size - 1] == ' ')
    out->size--;
  while (newlines--)
    append_text(out, "\n");
  if (out->size > SPILL_SIZE)
    console_write_report(out);
  text->line_start = out->size;
  gl_buffer_printf(out, "%*s", (int)indent, "");
}

/* What goes before any item of an axis but its first. A row leaves room for every bracket. */
static void separate(layout *text, uint32_t axis, size_t word_size) {
  uint32_t axes = text->shown->axes;
  if (axis + 1 < axes)
    break_line(text, axes - axis - 1, axis + 1);
  else if (text->out->size - text->line_start + 1 + word_size > LINE_WIDTH - axes)
    break_line(text, 1, axes);
  else
    append_text(text->out, " ");
}

static void append_axis(layout *text, const cell *first, uint32_t axis, size_t size) {
  if (axis == text->shown->axes) {
    spell(text, first);
    gl_buffer_printf(text->out, "%*s", text->width, gl_buffer_text(&text->word));
    return;
  }
  size /= text->shown->shape[axis];
  append_text(text->out, "[");
  for (size_t i = 0, next; i < text->shown->shape[axis]; i = next) {
    if (i)
      separate(text, axis, (size_t)text->width);
    append_axis(text, first + i * size, axis + 1, size);
    next = next_index(text->shown, axis, i);
    if (next > i + 1) {
      separate(text, axis, strlen("..."));
      append_text(text->out, "...");
    }
  }
  append_text(text->out, "]");
}

void append_tile(gl_buffer *out, const tile *shown) {
  layout text = {.shown = shown, .out = out, .line_start = out->size, .smallest = INFINITY};
  for_each_shown(&text, shown->cells, 0, shown->size, measure_range);
  text.scientific =
      text.largest >= 1e8 || text.smallest < 1e-4 || text.largest / text.smallest > 1e3;
  for_each_shown(&text, shown->cells, 0, shown->size, measure_parts);
  for_each_shown(&text, shown->cells, 0, shown->size, measure_width);
  append_axis(&text, shown->cells, 0, shown->size);
  append_text(out, "\n");
  out->failed |= text.word.failed;
  gl_buffer_free(&text.word);
}
