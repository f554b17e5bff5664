#ifndef GL_UTF8_H
#define GL_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* The size of the well-formed character at `text`, or 0. At least one byte is available. */
static inline size_t gl_utf8_size(const uint8_t *text, size_t available) {
  const uint8_t lead = *text;
  if (lead < 0x80)
    return 1;
  const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (size > available || lead < 0xc2 || lead > 0xf4)
    return 0;
  /* The second byte's range rules out longer forms, surrogates and what lies past U+10FFFF. */
  uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (size_t i = 1; i < size; i++, lowest = 0x80, highest = 0xbf)
    if (text[i] < lowest || text[i] > highest)
      return 0;
  return size;
}

#endif
