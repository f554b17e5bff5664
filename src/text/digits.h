/* Decimal digits, eight at a time. Like every function in this folder whose name has "put", these
 * write at `to` and return the end of the text, and may overwrite GL_SLACK bytes past that end. */
#ifndef GL_DIGITS_H
#define GL_DIGITS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's lowest byte is written first");

enum { GL_SLACK = 16, GL_MAX_DIGITS = 20, GL_EIGHT_DIGITS = 100000000 };

/* The four characters of each number below 10,000. */
extern const char gl_four_digits[10000][4];

/* The characters of a number below 10^8, the first in the lowest byte. */
static inline uint64_t gl_spread_digits(uint32_t value) {
  uint32_t high;
  uint32_t low;
  memcpy(&high, gl_four_digits[value / 10000], sizeof high);
  memcpy(&low, gl_four_digits[value % 10000], sizeof low);
  return (uint64_t)low << 32 | high;
}

static inline char *gl_put_spread(char *to, uint64_t digits, unsigned count) {
  uint64_t text = digits >> (64 - 8 * count);
  memcpy(to, &text, sizeof text);
  return to + count;
}

/* For more than eight digits. They are apart so that the usual case is inlined. */
char *gl_put_long_digits(char *to, uint64_t value, unsigned count);
char *gl_put_long_decimal(char *to, uint64_t value);

/* Exactly `count` digits, at least one, with leading zeros. The value is below 10^count. */
static inline char *gl_put_digits(char *to, uint64_t value, unsigned count) {
  return count > 8 ? gl_put_long_digits(to, value, count)
                   : gl_put_spread(to, gl_spread_digits((uint32_t)value), count);
}

static inline char *gl_put_decimal(char *to, uint64_t value) {
  if (value >= GL_EIGHT_DIGITS)
    return gl_put_long_decimal(to, value);
  uint64_t digits = gl_spread_digits((uint32_t)value);
  uint64_t nonzero = (digits ^ 0x3030303030303030U) | 1ULL << 56;
  return gl_put_spread(to, digits, 8 - (unsigned)__builtin_ctzll(nonzero) / 8);
}

static inline char *gl_put_signed(char *to, int64_t value) {
  *to = '-';
  return gl_put_decimal(to + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* Copies short text faster than memcpy can, by reading up to GL_SLACK bytes past its end too. */
static inline char *gl_put_padded_text(char *to, const char *text, size_t size) {
  memcpy(to, text, GL_SLACK);
  for (size_t done = GL_SLACK; done < size; done += GL_SLACK)
    memcpy(to + done, text + done, GL_SLACK);
  return to + size;
}

#endif
