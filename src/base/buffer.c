#include "base/buffer.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

char *gl_buffer_grow(gl_buffer *buffer, size_t extra) {
  char *data = NULL;
  size_t capacity = GL_MAX(buffer->capacity * 2, buffer->size + extra + 64);
  if (!buffer->failed && extra < SIZE_MAX / 4)
    data = realloc(buffer->data, capacity);
  if (!data) {
    buffer->failed = true;
    buffer->capacity = buffer->size;
    return NULL;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return data + buffer->size;
}

void gl_buffer_vprintf(gl_buffer *buffer, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  char *end = length < 0 ? NULL : gl_buffer_reserve(buffer, (size_t)length + 1);
  if (end)
    buffer->size += (size_t)vsnprintf(end, (size_t)length + 1, format, arguments);
}

void gl_buffer_printf(gl_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  gl_buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

const char *gl_buffer_text(gl_buffer *buffer) {
  char *end = gl_buffer_reserve(buffer, 1);
  if (!end || buffer->failed)
    return "out of memory";
  *end = '\0';
  return buffer->data;
}

void gl_buffer_free(gl_buffer *buffer) {
  free(buffer->data);
  *buffer = (gl_buffer){0};
}
