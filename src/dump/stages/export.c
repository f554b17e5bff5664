#include "dump/stages/export.h"

#include "dump/common/console.h"

#include <inttypes.h>
#include <math.h>

const char *kind_name(gpulog_kind kind) {
  static const char *const names[] = {"message", "print", "span", "loss", "skipped", "report"};
  return names[kind];
}

/* The size of the well-formed character at `text`, or 0. */
static size_t character_size(const uint8_t *text, size_t available) {
  uint8_t lead = *text;
  size_t size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (size > available || (lead >= 0x80 && lead < 0xc2) || lead > 0xf4)
    return 0;
  for (size_t i = 1; i < size; i++, lowest = 0x80, highest = 0xbf)
    if (text[i] < lowest || text[i] > highest)
      return 0;
  return size;
}

void append_json_string(gl_buffer *out, const char *text, size_t size) {
  const uint8_t *bytes = (const uint8_t *)text;
  size_t copied = 0;
  append_text(out, "\"");
  for (size_t i = 0, step; i < size; i += GL_MAX(step, 1)) {
    step = character_size(bytes + i, size - i);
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

void append_json_arguments(gl_buffer *out, const gpulog_record *record) {
  append_text(out, "[");
  for (size_t i = 0; i < record->argument_count; i++) {
    const gpulog_argument *argument = &record->arguments[i];
    append_text(out, i ? "," : "");
    if (has_elements(argument))
      append_json_elements(out, argument);
    else if (argument->type != GPULOG_TYPE_STRING)
      append_json_number(out, argument);
    else if (argument->flags & GPULOG_ARGUMENT_NULL)
      append_text(out, "null");
    else
      append_json_string(out, argument->value.s, argument->length);
  }
  append_text(out, "]");
}

static void append_json_marks(gl_buffer *out, const gpulog_record *record) {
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

/* What precedes each of the fields from time_ns to thread. */
typedef struct place_labels {
  const char *time, *level, *numbers[11];
} place_labels;

static void append_place(gl_buffer *out, const place_labels *labels, const gpulog_record *record) {
  const int64_t numbers[] = {record->rank,      record->device,    record->launch,   record->sm,
                             record->block[0],  record->block[1],  record->block[2], record->warp,
                             record->thread[0], record->thread[1], record->thread[2]};
  append_integer(out, labels->time, record->time_ns);
  append_text(out, labels->level);
  append_text(out, gl_level_name(record->level));
  for (size_t i = 0; i < GL_COUNT(numbers); i++)
    append_integer(out, labels->numbers[i], numbers[i]);
}

void append_json_record(gl_buffer *out, const gpulog_record *record, const collapsed *shared) {
  static const place_labels labels = {
      "{\"time_ns\":",
      ",\"level\":\"",
      {"\",\"rank\":", ",\"device\":", ",\"launch\":", ",\"sm\":", ",\"block\":[", ",", ",",
       "],\"warp\":", ",\"thread\":[", ",", ","}};
  append_place(out, &labels, record);
  append_text(out, "],\"file\":");
  append_json_string(out, record->file, strlen(record->file));
  append_integer(out, ",\"line\":", record->line);
  append_text(out, ",\"function\":");
  append_json_string(out, record->function, strlen(record->function));
  append_text(out, ",\"message\":");
  append_json_string(out, record->message, record->message_length);
  append_text(out, ",\"args\":");
  append_json_arguments(out, record);
  append_text(out, ",\"kind\":\"");
  append_text(out, kind_name(record->kind));
  append_text(out, "\"");
  if (shared)
    gl_buffer_printf(out, ",\"count\":%" PRIu64 ",\"threads\":\"%s\"", shared->count,
                     shared->threads);
  append_json_labels(out, record);
  append_text(out, "}\n");
}

void append_csv_header(gl_buffer *out, bool collapse) {
  append_text(out, "time_ns,level,rank,device,launch,sm,block,warp,thread,file,line,function,"
                   "message,args,kind");
  append_text(out, collapse ? ",count,threads" : "");
  append_text(out, ",kernel,marks,template_arguments\n");
}

static void append_csv_text(gl_buffer *out, const char *text, size_t size) {
  size_t first = 0;
  while (first < size && (text[first] == ' ' || text[first] == '\n'))
    first++;
  /* A spreadsheet would run text that starts like this, quoted or not. */
  bool formula = first < size && text[first] && strchr("=+-@\t\r", text[first]);
  append_text(out, formula ? ",\"'" : ",\"");
  for (const char *quote; (quote = memchr(text, '"', size)); text = quote + 1) {
    gl_text_escape(out, text, (size_t)(quote - text));
    append_text(out, "\"\"");
    size -= (size_t)(quote - text) + 1;
  }
  gl_text_escape(out, text, size);
  append_text(out, "\"");
}

void append_csv_record(gl_buffer *out, const gpulog_record *record, const collapsed *shared) {
  static const place_labels labels = {
      "", ",", {",", ",", ",", ",", ",", ":", ":", ",", ",", ":", ":"}};
  gl_buffer json = {0};
  append_json_arguments(&json, record);
  append_place(out, &labels, record);
  append_csv_text(out, record->file, strlen(record->file));
  append_integer(out, ",", record->line);
  append_csv_text(out, record->function, strlen(record->function));
  append_csv_text(out, record->message, record->message_length);
  append_csv_text(out, must_hold(&json), json.size);
  append_text(out, ",");
  append_text(out, kind_name(record->kind));
  if (shared)
    gl_buffer_printf(out, ",%" PRIu64 ",\"%s\"", shared->count, shared->threads);
  append_csv_text(out, record->kernel, strlen(record->kernel));
  json.size = 0;
  append_json_marks(&json, record);
  append_csv_text(out, must_hold(&json), json.size);
  append_csv_text(out, record->template_arguments, strlen(record->template_arguments));
  append_text(out, "\n");
  gl_buffer_free(&json);
}
