/* Decimal digits, eight at a time. Like every function in this folder whose name has "put", these
 * write at `to` and return the end of the text, and may overwrite GL_SLACK bytes past that end. */
#ifndef GL_DIGITS_H
#define GL_DIGITS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's lowest byte is written first");

enum { GL_SLACK = 16, GL_MAX_DIGITS = 20, GL_EIGHT_DIGITS = 100000000 };

/* The digits of a number below 10^8, one in each byte, the first in the lowest. Each step divides
 * all parts of the word at once, by multiplying with a reciprocal that is exact in that range. */
static inline uint64_t gl_spread_digits(uint32_t value) {
  uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
  uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007fU;
  uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000fU;
  return tens | (twos - tens * 10) << 8;
}

static inline char *gl_put_spread(char *to, uint64_t digits, unsigned count) {
  uint64_t text = (digits | 0x3030303030303030U) >> (64 - 8 * count);
  memcpy(to, &text, sizeof text);
  return to + count;
}

/* Exactly `count` digits, at least one, with leading zeros. The value is below 10^count. */
static inline char *gl_put_digits(char *to, uint64_t value, unsigned count) {
  if (count > 8) {
    to = gl_put_digits(to, value / GL_EIGHT_DIGITS, count - 8);
    return gl_put_spread(to, gl_spread_digits((uint32_t)(value % GL_EIGHT_DIGITS)), 8);
  }
  return gl_put_spread(to, gl_spread_digits((uint32_t)value), count);
}

static inline char *gl_put_decimal(char *to, uint64_t value) {
  if (value >= GL_EIGHT_DIGITS)
    return gl_put_digits(gl_put_decimal(to, value / GL_EIGHT_DIGITS), value % GL_EIGHT_DIGITS, 8);
  uint64_t digits = gl_spread_digits((uint32_t)value);
  unsigned leading_zeros = (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8;
  return gl_put_spread(to, digits, 8 - leading_zeros);
}

/* Copies short text faster than memcpy can, by reading up to GL_SLACK bytes past its end too. */
static inline char *gl_put_padded_text(char *to, const char *text, size_t size) {
  memcpy(to, text, GL_SLACK);
  for (size_t done = GL_SLACK; done < size; done += GL_SLACK)
    memcpy(to + done, text + done, GL_SLACK);
  return to + size;
}

#endif
