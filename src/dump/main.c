#include "file/decoder.h"
#include "file/scanner.h"
#include "text/format.h"
#include "text/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void spill(void *context, gl_buffer *text) {
  if (text->size)
    fwrite(text->data, 1, text->size, context);
  text->size = 0;
}

static void print_batch(gl_buffer *text, const gl_text_style *style, gl_batch batch) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  gl_text_write(text, style, batch, spill, stdout);
  spill(stdout, text);
  for (size_t i = 0; i < batch.count; i++) {
    if (batch.groups[i].site->is.kind != GPULOG_KIND_REPORT)
      continue;
    for (gl_cursor cursor = gl_cursor_at(&batch.groups[i]); gl_cursor_next(&cursor, arguments);) {
      gpulog_record record = gl_group_record(cursor.group, cursor.lane, arguments);
      gl_buffer message = {0};
      gl_format_record(&message, &record);
      gl_text_escape(text, record.message, record.message_length);
      gl_buffer_append(text, "\n", 1);
      spill(stderr, text);
      gl_buffer_free(&message);
    }
  }
}

int main(int argc, char **argv) {
  bool has_pattern = argc == 4 && strcmp(argv[1], "--pattern") == 0;
  static gl_buffer text;
  static gl_catalog catalog = GL_CATALOG_INIT;
  static gl_scanner scanner;
  static gl_text_style style;
  style.pattern = gl_pattern_parse(has_pattern ? argv[2] : getenv("GPULOG_PATTERN"), &text);
  style.escape = isatty(STDOUT_FILENO);
  gl_decoder *decoder = gl_decoder_create(&catalog);
  if ((argc != 2 && !has_pattern) || !style.pattern || !decoder) {
    fprintf(stderr, "%s\nusage: gpulog-dump [--pattern P] FILE\n", gl_buffer_text(&text));
    return 2;
  }
  int result = 0;
  gpulog_status status = gl_scanner_open(&scanner, argv[argc - 1]);
  while (status != GPULOG_END) {
    gl_chunk chunk;
    gl_batch batch;
    if (status) {
      fprintf(stderr, "gpulog-dump: %s: %s\n", argv[argc - 1], gl_buffer_text(&scanner.problem));
      if ((result = status == GPULOG_ERROR_DAMAGED ? 3 : 2) == 2)
        break;
    }
    if ((status = gl_scanner_next(&scanner, &chunk)) || chunk.header.kind != GL_CHUNK_RECORDS)
      continue;
    if ((status = gl_decode_groups(decoder, &chunk, &batch)) ||
        (status = gl_decode_values(decoder)))
      gl_explain_decoding(status, &chunk, &scanner.problem);
    else
      print_batch(&text, &style, batch);
  }
  gl_decoder_destroy(decoder);
  return result;
}
