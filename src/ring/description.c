#include "ring/description.h"

#include "ring/names.h"
#include "text/conversion.h"

uint32_t gl_description_size(const char *bytes) {
  uint32_t size;
  memcpy(&size, bytes + GL_SIZE_AT, sizeof size);
  return size >= GL_TYPES_AT + GL_STRINGS && size <= GL_MAX_DESCRIPTION ? size : 0;
}

bool gl_description_read(const char *bytes, gl_description *description) {
  uint32_t size = gl_description_size(bytes);
  gl_u64 key;
  memcpy(&key, bytes + GL_KEY_AT, sizeof key);
  if (!size || key != gl_site_key(bytes, size))
    return false;
  *description = (gl_description){.style = (gl_style)bytes[GL_STYLE_AT],
                                  .level = (gpulog_level)bytes[GL_LEVEL_AT],
                                  .argument_count = (uint8_t)bytes[GL_COUNT_AT],
                                  .types = (const uint8_t *)bytes + GL_TYPES_AT};
  memcpy(&description->line, bytes + GL_LINE_AT, sizeof description->line);
  const char **strings[GL_STRINGS] = {&description->file, &description->function,
                                      &description->format, &description->source,
                                      &description->condition};
  size_t at = GL_TYPES_AT + description->argument_count;
  for (int i = 0; i < GL_STRINGS && at < size; i++) {
    *strings[i] = bytes + at;
    at += strnlen(bytes + at, size - at) + 1;
  }
  if (at < size) {
    description->signature = bytes + at;
    at += strnlen(bytes + at, size - at) + 1;
  }
  return at == size && description->condition && description->style < GL_STYLES &&
         description->argument_count <= GPULOG_MAX_ARGUMENTS + 1;
}

void gl_description_write(gl_buffer *out, const gl_description *description) {
  char fixed[GL_TYPES_AT] = {[GL_STYLE_AT] = (char)description->style,
                             [GL_LEVEL_AT] = (char)description->level,
                             [GL_COUNT_AT] = (char)description->argument_count};
  memcpy(fixed + GL_LINE_AT, &description->line, sizeof description->line);
  gl_buffer_append(out, fixed, sizeof fixed);
  gl_buffer_append(out, description->types, description->argument_count);
  const char *strings[GL_STRINGS] = {description->file, description->function, description->format,
                                     description->source, description->condition};
  for (int i = 0; i < GL_STRINGS; i++)
    gl_buffer_append(out, strings[i], strlen(strings[i]) + 1);
  if (out->failed)
    return;
  uint32_t size = (uint32_t)out->size;
  memcpy(out->data + GL_SIZE_AT, &size, sizeof size);
  gl_u64 key = gl_site_key(out->data, size);
  memcpy(out->data + GL_KEY_AT, &key, sizeof key);
}

static void append_as_format(gl_buffer *format, const char *text) {
  for (; *text; text++)
    gl_buffer_append(format, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}

static void compose_vars(gl_buffer *format, const gl_site_definition *site) {
  static const char *const conversions[] = {"", "%d", "%u", "%lld", "%llu", "%g", "%g", "%p", "%s"};
  for (uint32_t i = 0; i < site->argument_count; i++) {
    gl_buffer_append(format, " ", i > 0);
    append_as_format(format, site->names[i] ? site->names[i] : "?");
    gl_buffer_printf(format, "=%s", conversions[gl_type_scalar(site->types[i])]);
  }
}

/* What gpulog would mark as unknown comes out as the C library has it, where that is plain: a stray
 * % stays text, and a kernel's long double is a double. */
static void compose_taken_over(gl_buffer *format, const char *text) {
  for (const char *start; (start = strchr(text, '%'));) {
    gl_conversion conversion;
    gl_buffer_append(format, text, (size_t)(start - text));
    text = gl_parse_conversion(start, &conversion);
    const int size = (int)(text - start);
    const bool is_long = size > 2 && ((text[-2] == 'L' && gl_is_float_letter(text[-1])) ||
                                      (text[-2] == 'l' && text[-1] == 'c'));
    const bool is_text = !conversion.letter && !strchr(GL_TAKING_LETTERS, text[-1]) &&
                         !memchr(start + 1, '*', (size_t)size - 1);
    if (is_long)
      gl_buffer_printf(format, "%.*s%c", size - 2, start, text[-1]);
    else
      gl_buffer_printf(format, "%s%.*s", is_text ? "%" : "", size, start);
  }
  gl_buffer_printf(format, "%s", text);
}

static void compose_format(gl_buffer *format, const gl_description *description,
                           const gl_site_definition *site) {
  if (site->is_taken_over) {
    compose_taken_over(format, description->format);
    return;
  }
  if (description->style == GL_STYLE_VARS) {
    compose_vars(format, site);
    return;
  }
  if (description->style == GL_STYLE_ASSERT) {
    gl_buffer_printf(format, "assertion `");
    append_as_format(format, description->condition);
    gl_buffer_printf(format, "` failed%s", *description->format ? ": " : "");
  }
  size_t length = strlen(description->format);
  gl_buffer_append(format, description->format,
                   length - (description->style != GL_STYLE_PRINTF_LITERAL && length &&
                             description->format[length - 1] == '\n'));
}

static gpulog_kind kind_of(gl_style style) {
  switch (style) {
  case GL_STYLE_SPAN:
    return GPULOG_KIND_SPAN;
  case GL_STYLE_PRINTF_LITERAL:
  case GL_STYLE_PRINTF:
  case GL_STYLE_CUPRINTF:
    return GPULOG_KIND_PRINT;
  case GL_STYLE_REPORT:
    return GPULOG_KIND_REPORT;
  default:
    return GPULOG_KIND_MESSAGE;
  }
}

const gl_site *gl_description_site(gl_site_table *sites, const gl_description *description) {
  gl_site_definition site = {.kind = kind_of(description->style),
                             .level = description->level,
                             .line = description->line,
                             .file = description->file,
                             .function = description->function,
                             .format = "",
                             .argument_count = description->argument_count};
  site.is_taken_over = !*site.file && description->style == GL_STYLE_PRINTF_LITERAL;
  memcpy(site.types, description->types, site.argument_count);
  if (!gl_site_definition_valid(&site))
    return NULL;
  gl_buffer source = {0};
  gl_buffer format = {0};
  /* The source text starts with the format, which is an argument only if it is no literal. */
  gl_buffer_append(&source, description->source, strlen(description->source) + 1);
  if (!source.failed && *description->file)
    gl_split_names(source.data, !gl_style_carries_format(description->style), site.names,
                   site.argument_count);
  compose_format(&format, description, &site);
  if (!*description->file) {
    source.size = 0;
    gl_buffer_printf(&source, "%s", gl_buffer_text(&format));
    if (!source.failed)
      gl_names_from_format(source.data, site.names, site.argument_count);
  }
  gl_buffer values = {0};
  gl_template_values(&values, description->signature ? description->signature : "");
  site.template_arguments = values.size ? gl_buffer_text(&values) : "";
  site.format = gl_buffer_text(&format);
  const gl_site *interned = gl_site_definition_valid(&site) ? gl_site_intern(sites, &site) : NULL;
  gl_buffer_free(&values);
  gl_buffer_free(&source);
  gl_buffer_free(&format);
  return interned;
}
