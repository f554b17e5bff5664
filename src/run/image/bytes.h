/* A run of bytes whose every read is checked. */
#ifndef GL_BYTES_H
#define GL_BYTES_H

#include "base/buffer.h"

#include <stdint.h>

/* No image, packed or unpacked, may be larger. */
#define GL_MAX_IMAGE ((size_t)2 << 30)

typedef struct gl_bytes {
  const char *data;
  size_t size;
} gl_bytes;

static inline gl_bytes gl_bytes_of(const gl_buffer *buffer) {
  return (gl_bytes){buffer->data, buffer->size};
}

static inline bool gl_bytes_hold(gl_bytes bytes, uint64_t at, uint64_t size) {
  return at <= bytes.size && size <= bytes.size - at;
}

static inline bool gl_bytes_read(gl_bytes bytes, uint64_t at, void *out, size_t size) {
  return gl_bytes_hold(bytes, at, size) && memcpy(out, bytes.data + at, size);
}

/* "" if it does not end within the bytes. */
static inline const char *gl_text_at(gl_bytes bytes, uint64_t at) {
  return at < bytes.size && memchr(bytes.data + at, 0, bytes.size - at) ? bytes.data + at : "";
}

static inline bool gl_bytes_mention(gl_bytes bytes, const char *word) {
  return memmem(bytes.data, bytes.size, word, strlen(word));
}

/* It reads no byte past the first that differs, since an image in memory has no known end. */
static inline bool gl_bytes_start(gl_bytes bytes, const char magic[4]) {
  return bytes.size >= 4 && strncmp(bytes.data, magic, 4) == 0;
}

#endif
