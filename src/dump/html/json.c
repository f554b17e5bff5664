#include "dump/html/json.h"

#include "dump/common/quoting.h"
#include "text/value.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_SAMPLE = 240, DIGITS = 7 };

void json_text(gl_buffer *out, const char *label, const char *text, size_t size, size_t most) {
  size_t kept = GL_MIN(size, most);
  for (int i = 0; i < 3 && kept < size && (text[kept] & 0xc0) == 0x80; i++)
    kept--;
  gl_buffer plain = {0};
  append_json_string(&plain, text, kept);
  append_text(out, label);
  const char *rest = must_hold(&plain);
  const char *end = rest + plain.size - 1;
  for (const char *bracket; (bracket = memchr(rest, '<', (size_t)(end - rest))); rest = bracket + 1)
    gl_buffer_printf(out, "%.*s\\u003c", (int)(bracket - rest), rest);
  gl_buffer_append(out, rest, (size_t)(end - rest));
  append_text(out, kept < size ? "…\"" : "\"");
  gl_buffer_free(&plain);
}

void json_integer(gl_buffer *out, const char *label, int64_t number) {
  if (fabs((double)number) < 0x1p53)
    append_integer(out, label, number);
  else
    gl_buffer_printf(out, "%s\"%" PRId64 "\"", label, number);
}

void json_number(gl_buffer *out, const char *label, double number) {
  if (fabs(number) < 0x1p53 && number == (double)(int64_t)number) {
    append_integer(out, label, (int64_t)number);
    return;
  }
  /* Rounded to few digits, the largest doubles would be read back as infinity. */
  gl_conversion general = {.letter = 'g',
                           .precision = fabs(number) > 1e308 ? DBL_DECIMAL_DIG : DIGITS};
  append_text(out, label);
  char *text = must_have(gl_buffer_reserve(out, gl_value_room(&general)));
  out->size += (size_t)(gl_put_float(text, &general, number) - text);
}

void json_shell_word(gl_buffer *out, const char *label, const char *text) {
  gl_buffer word = {0};
  append_shell_word(&word, text);
  json_text(out, label, must_hold(&word), word.size, SIZE_MAX);
  gl_buffer_free(&word);
}

void json_sample(gl_buffer *out, const char *label, const gl_group *group, uint32_t lane) {
  argument_list arguments;
  gl_buffer message = {0};
  read_lane(group, lane, arguments);
  gpulog_record record = format_lane(&message, group, lane, arguments);
  message.size = record.message_length;
  if (message.size && message.data[message.size - 1] == '\n')
    message.size--;
  if (record.kind == GPULOG_KIND_SPAN && record.argument_count &&
      arguments[0].type == GPULOG_TYPE_UINT64)
    gl_buffer_printf(&message, " took %" PRIu64 " ns", arguments[0].value.u);
  append_text(out, label);
  append_integer(out, "[", group->rank);
  append_integer(out, ",", group->device);
  append_integer(out, ",", group->launch);
  json_integer(out, ",", (int64_t)gl_linear_block(group));
  append_integer(out, ",", gl_linear_thread(group, lane));
  json_text(out, ",", must_hold(&message), message.size, LONGEST_SAMPLE);
  append_text(out, "]");
  gl_buffer_free(&message);
}

void json_launch(gl_buffer *out, const char *label, const gl_group *group) {
  const uint32_t *grid = group->grid_size;
  const uint16_t *threads = group->block_size;
  gl_buffer_printf(out,
                   "%s\"rank\":%d,\"device\":%d,\"launch\":%u,\"grid\":[%u,%u,%u],"
                   "\"threads\":[%u,%u,%u]",
                   label, group->rank, group->device, group->launch, grid[0], grid[1], grid[2],
                   threads[0], threads[1], threads[2]);
  json_name(out, ",\"kernel\":", gl_kernel_of(group));
}

void json_record(gl_buffer *out, const char *label, const gl_group *group, uint32_t lane) {
  append_text(out, label);
  json_launch(out, "{", group);
  json_sample(out, ",\"sample\":", group, lane);
  append_integer(out, ",\"site\":", group->site->index);
  json_name(out, ",\"file\":", group->site->base_name);
  append_integer(out, ",\"line\":", group->site->is.line);
  json_name(out, ",\"function\":", group->site->is.function);
  append_text(out, ",\"marks\":[");
  for (uint32_t i = 0; i < gl_mark_count(group); i++) {
    json_name(out, i ? ",[" : "[", group->labels->mark_names[i]);
    json_integer(out, ",", group->marks[i]);
    append_text(out, "]");
  }
  append_text(out, "]}");
}

void json_list(gl_buffer *out, const char *label, gl_buffer *items) {
  gl_buffer_printf(out, "%s[", label);
  gl_buffer_append(out, must_hold(items), items->size);
  append_text(out, "]");
  gl_buffer_free(items);
}
