/* The pieces of the page's data, which is JSON inside a script element. */
#ifndef DUMP_HTML_JSON_H
#define DUMP_HTML_JSON_H

#include "dump/common/value.h"

enum { LONGEST_NAME = 200 };

/* Each of these appends `label` first. */

/* Cut after `most` bytes, and with no '<', which could end the element. */
void json_text(gl_buffer *out, const char *label, const char *text, size_t size, size_t most);

static inline void json_name(gl_buffer *out, const char *label, const char *text) {
  json_text(out, label, text, strlen(text), LONGEST_NAME);
}

/* A string if a double could not hold it. */
void json_integer(gl_buffer *out, const char *label, int64_t number);

/* A finite number: whole if it is exact, and otherwise with the digits that --stats gives. */
void json_number(gl_buffer *out, const char *label, double number);

/* A string that a shell reads as one word with the bytes of `text`. */
void json_shell_word(gl_buffer *out, const char *label, const char *text);

/* [rank, device, launch, block, thread, message] */
void json_sample(gl_buffer *out, const char *label, const gl_group *group, uint32_t lane);

/* The members rank, device, launch, kernel, grid and threads. */
void json_launch(gl_buffer *out, const char *label, const gl_group *group);

/* The comma that the next item of an array needs. */
static inline const char *json_comma(const gl_buffer *out) {
  return out->size && out->data[out->size - 1] != '[' ? "," : "";
}

#endif
