/* The input is both a printf format and a pattern. */
#include "text/format.h"
#include "fuzz/target.h"
#include "text/text.h"

static void lay_out(gl_buffer *out, const char *pattern, gl_group group, bool escape) {
  gl_buffer problem = {0};
  gl_pattern *parsed = gl_pattern_parse(pattern, &problem);
  REQUIRE(parsed || problem.size);
  if (parsed)
    gl_text_write(out, &(gl_text_style){.pattern = parsed, .escape = escape}, (gl_batch){&group, 1},
                  NULL, NULL);
  gl_pattern_free(parsed);
  gl_buffer_free(&problem);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = fuzz_text(data, size);
  gl_group group = fuzz_group(text, data, size);
  gl_buffer expected = {0};
  gl_buffer out = {0};
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  for (gl_cursor cursor = gl_cursor_at(&group); gl_cursor_next(&cursor, arguments);) {
    gl_format(&expected, text, arguments, group.site->is.argument_count);
    gl_buffer_append(&expected, "\n", group.site->is.kind == GPULOG_KIND_MESSAGE);
  }
  /* Laying out has a faster way of its own to the same text. */
  lay_out(&out, "{message}", group, false);
  REQUIRE(out.size == expected.size && (!out.size || !memcmp(out.data, expected.data, out.size)));
  out.size = 0;
  lay_out(&out, NULL, group, true);
  REQUIRE(!out.size || !memchr(out.data, '\033', out.size));
  lay_out(&out, text, fuzz_group("%d", data, size), false);
  gl_buffer_free(&expected);
  gl_buffer_free(&out);
  free(text);
  return 0;
}
