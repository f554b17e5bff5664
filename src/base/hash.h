/* The host's hash. Each function continues one, which starts from 0. All of its bits serve as an
 * index. No file keeps one, so it may change. */
#ifndef GL_HASH_H
#define GL_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t gl_hash_word(uint64_t hash, uint64_t word) {
  /* The two halves of the product are folded, since only the upper one depends on every bit. */
  __extension__ const unsigned __int128 product =
      (unsigned __int128)((hash ^ word) + 0x2545f4914f6cdd1dU) * 0x9e3779b97f4a7c15U;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t gl_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  const unsigned char *at = (const unsigned char *)bytes;
  uint64_t word = 0;
  for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
    memcpy(&word, at, sizeof word);
    hash = gl_hash_word(hash, word);
  }
  /* The count of the last bytes goes in with them, so that zeros at the end matter. */
  for (word = size; size--;)
    word = word << 8 | at[size];
  return gl_hash_word(hash, word);
}

static inline uint64_t gl_hash_text(uint64_t hash, const char *text) {
  return gl_hash_bytes(hash, text, strlen(text));
}

#endif
