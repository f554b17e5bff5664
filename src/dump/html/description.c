#include "dump/html/description.h"

#include "dump/common/quoting.h"
#include "dump/html/json.h"
#include "dump/names/element.h"

#include <math.h>

enum { MOST_BARS = 32 };

static void write_histogram(gl_buffer *out, const summary *numbers) {
  int64_t first = (int64_t)floor((double)numbers->minimum * numbers->scale);
  int64_t count = (int64_t)floor((double)numbers->maximum * numbers->scale) - first + 1;
  int64_t joined = (count + MOST_BARS - 1) / MOST_BARS;
  append_text(out, ",\"bars\":[");
  for (int64_t bar = 0; bar < count; bar += joined) {
    uint64_t height = 0;
    for (int64_t i = bar; i < GL_MIN(bar + joined, count); i++)
      height += numbers->bins[(uint64_t)(first + i) % SUMMARY_BINS];
    json_integer(out, json_comma(out), (int64_t)height);
  }
  append_text(out, "]");
}

static void write_argument(gl_buffer *out, uint8_t code, const summary *numbers) {
  append_text(out, ",\"type\":\"");
  append_type(out, code);
  append_text(out, "\"");
  json_integer(out, ",\"finite\":", (int64_t)numbers->finite);
  json_integer(out, ",\"nans\":", (int64_t)numbers->nans);
  json_integer(out,
               ",\"infinities\":", (int64_t)(numbers->infinities - numbers->negative_infinities));
  json_integer(out, ",\"negatives\":", (int64_t)numbers->negative_infinities);
  for (figure which = 0; numbers->finite && which < FIGURES; which++) {
    gl_buffer_printf(out, ",\"%s\":\"", figure_names[which]);
    summary_append_figure(numbers, which, code, false, out);
    append_text(out, "\"");
  }
  if (numbers->finite)
    write_histogram(out, numbers);
  append_text(out, "}");
}

/* An expression for the messages of a format: its plain text, with anything for a conversion. */
static void append_expression(gl_buffer *out, const char *format) {
  append_text(out, "^");
  for (const char *at = format; out->size < LONGEST_NAME; at++) {
    if (!*at || *at == '\n') {
      append_text(out, "$");
      return;
    }
    if (*at == '%' && at[1] != '%') {
      at += strspn(at + 1, "-+ #0123456789.*hlLqjztv");
      at += at[1] != '\0';
      append_text(out, *at == 's' || *at == 'c' ? "" : ".*");
      if (*at == 's' || *at == 'c')
        return; /* it may hold a newline */
    } else if (*at & 0x80) {
      return;
    } else {
      at += *at == '%';
      gl_buffer_printf(out, "%s%c", strchr("\\^$.[|()*+?{", *at) ? "\\" : "", *at);
    }
  }
}

/* --site cannot spell every name, and a printf that was taken over has none. */
static void write_filters(gl_buffer *out, const gl_site *site) {
  const char *name = site->base_name;
  size_t size = strlen(name);
  SCOPED gl_buffer value = {0};
  bool by_place = size && size < LONGEST_NAME && site->is.line && !strpbrk(name, ",:\"'") &&
                  gl_word_of(name).size == size;
  if (by_place)
    gl_buffer_printf(&value, "%s:%u", name, site->is.line);
  else
    append_expression(&value, site->is.format);
  json_shell_word(out, by_place ? ",\"filters\":{\"site\":" : ",\"filters\":{\"grep\":",
                  gl_buffer_text(&value));
  value.size = 0;
  append_function(&value, site);
  if (*site->is.template_arguments && value.size < LONGEST_NAME &&
      !strpbrk(gl_buffer_text(&value), "[\\"))
    json_shell_word(out, ",\"function\":", gl_buffer_text(&value));
  json_name(out, "},\"function\":", gl_buffer_text(&value));
}

void describe_site(gl_buffer *out, const gl_site *site, const summary *arguments) {
  const gl_site_definition *is = &site->is;
  append_integer(out, ",\"id\":", site->index);
  json_name(out, ",\"file\":", site->base_name);
  append_integer(out, ",\"line\":", is->line);
  json_name(out, ",\"kind\":", kind_name(is->kind));
  json_name(out, ",\"level\":", gl_level_name(is->level));
  json_name(out, ",\"format\":", is->format);
  write_filters(out, site);
  element_format element;
  bool is_tile = first_value(site) && element_format_of(&site->is, &element);
  if (is_tile)
    append_integer(out, ",\"tileAxes\":", element.axes);
  append_text(out, ",\"arguments\":[");
  uint32_t first = is_tile ? PID_AXES + element.axes : 0;
  SCOPED gl_buffer name = {0};
  for (uint32_t i = first; i < is->argument_count && is->kind < GPULOG_KIND_LOSS; i++) {
    name.size = 0;
    append_value_name(&name, site, i);
    if (is_tile && element.operand.size)
      gl_buffer_printf(&name, ", %.*s", (int)element.operand.size, element.operand.text);
    json_name(out, i > first ? ",{\"name\":" : "{\"name\":", gl_buffer_text(&name));
    write_argument(out, is->types[i], &arguments[i - first]);
  }
  append_text(out, "]");
}
