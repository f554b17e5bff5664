/* A growing run of bytes. A zeroed buffer is empty. A failed allocation is remembered and later
 * appends do nothing, so a caller checks `failed` once, when it is done. */
#ifndef GL_BUFFER_H
#define GL_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define GL_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#define GL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define GL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GL_MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct gl_buffer {
  char *data;
  size_t size;
  size_t capacity;
  bool failed;
} gl_buffer;

char *gl_buffer_grow(gl_buffer *buffer, size_t extra);

/* Room for `extra` bytes after `size`, which the caller then advances; NULL if memory ran out. */
static inline char *gl_buffer_reserve(gl_buffer *buffer, size_t extra) {
  return buffer->capacity - buffer->size > extra ? buffer->data + buffer->size
                                                 : gl_buffer_grow(buffer, extra);
}

static inline void gl_buffer_append(gl_buffer *buffer, const void *bytes, size_t size) {
  char *end = gl_buffer_reserve(buffer, size);
  if (end && size) {
    memcpy(end, bytes, size);
    buffer->size += size;
  }
}

void gl_buffer_printf(gl_buffer *buffer, const char *format, ...) GL_PRINTF(2, 3);
void gl_buffer_vprintf(gl_buffer *buffer, const char *format, va_list arguments) GL_PRINTF(2, 0);

static inline const char *gl_plural(unsigned long long count) {
  return count == 1 ? "" : "s";
}

/* The contents with a final NUL, or "out of memory". */
const char *gl_buffer_text(gl_buffer *buffer);

void gl_buffer_free(gl_buffer *buffer);

#endif
