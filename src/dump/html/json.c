#include "dump/html/json.h"

#include "dump/common/quoting.h"
#include "dump/findings/places.h"
#include "text/value.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_SAMPLE = 240, DIGITS = 7 };

void json_text(gl_buffer *out, const char *label, const char *text, size_t size, size_t most) {
  size_t kept = GL_MIN(size, most);
  for (int i = 0; i < 3 && kept < size && (text[kept] & 0xc0) == 0x80; i++)
    kept--;
  SCOPED gl_buffer plain = {0};
  append_json_string(&plain, text, kept);
  append_text(out, label);
  const char *rest = must_hold(&plain);
  const char *end = rest + plain.size - 1;
  for (const char *bracket; (bracket = memchr(rest, '<', (size_t)(end - rest))); rest = bracket + 1)
    gl_buffer_printf(out, "%.*s\\u003c", (int)(bracket - rest), rest);
  gl_buffer_append(out, rest, (size_t)(end - rest));
  append_text(out, kept < size ? "…\"" : "\"");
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
  SCOPED gl_buffer word = {0};
  append_shell_word(&word, text);
  json_text(out, label, must_hold(&word), word.size, SIZE_MAX);
}

void json_sample(gl_buffer *out, const char *label, const gl_group *group, uint32_t lane) {
  SCOPED gl_buffer message = {0};
  append_message(&message, group, lane, LONGEST_SAMPLE);
  append_text(out, label);
  append_integer(out, "[", group->rank);
  append_integer(out, ",", group->device);
  append_integer(out, ",", group->launch);
  json_integer(out, ",", (int64_t)gl_linear_block(group));
  append_integer(out, ",", gl_linear_thread(group, lane));
  json_text(out, ",", must_hold(&message), message.size, SIZE_MAX);
  append_text(out, "]");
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
