#include "text/value.h"

__extension__ typedef unsigned __int128 gl_wide;

bool gl_conversion_takes(char letter, gpulog_type type) {
  if (type == GPULOG_TYPE_FLOAT32 || type == GPULOG_TYPE_FLOAT64)
    return gl_is_float_letter(letter);
  if (type == GPULOG_TYPE_POINTER || type == GPULOG_TYPE_STRING)
    return letter == (type == GPULOG_TYPE_POINTER ? 'p' : 's');
  return gl_is_integer_letter(letter) || letter == 'c';
}

static char *insert(char *at, char *end, char filler, size_t count) {
  memmove(at + count, at, (size_t)(end - at));
  memset(at, filler, count);
  return end + count;
}

char *gl_widen(char *start, char *digits, char *end, const gl_conversion *conversion) {
  size_t lacking = (size_t)(conversion->width - (end - start));
  if (conversion->left)
    return insert(end, end, ' ', lacking);
  return digits && conversion->zero ? insert(digits, end, '0', lacking)
                                    : insert(start, end, ' ', lacking);
}

static uint64_t narrow(uint64_t bits, gl_size size, gpulog_type type, bool is_signed) {
  if (size == GL_SIZE_HH)
    return is_signed ? (uint64_t)(int8_t)bits : (uint8_t)bits;
  if (size == GL_SIZE_H)
    return is_signed ? (uint64_t)(int16_t)bits : (uint16_t)bits;
  if (size == GL_SIZE_NONE && (type == GPULOG_TYPE_INT32 || type == GPULOG_TYPE_UINT32))
    return is_signed ? (uint64_t)(int32_t)bits : (uint32_t)bits;
  return bits;
}

static char *put_in_base(char *to, uint64_t value, char letter) {
  if (letter == 'd' || letter == 'i' || letter == 'u')
    return gl_put_decimal(to, value);
  const char *symbols = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
  unsigned step = letter == 'o' ? 3 : 4;
  unsigned highest_bit = 63 - (unsigned)__builtin_clzll(value | 1);
  char *end = to + (letter == 'o' ? highest_bit / 3 : highest_bit / 4) + 1;
  for (char *digit = end; digit > to; value >>= step)
    *--digit = symbols[value & ((1U << step) - 1)];
  return end;
}

static char *put_wide_in_base(char *to, gl_wide value, char letter) {
  if (!(value >> 64))
    return put_in_base(to, (uint64_t)value, letter);
  unsigned base = letter == 'o' ? 8 : letter == 'x' || letter == 'X' ? 16 : 10;
  return put_in_base(put_wide_in_base(to, value / base, letter), (uint64_t)(value % base), letter);
}

static inline char *put_magnitude(char *to, const gl_conversion *conversion, gl_wide magnitude,
                                  bool negative) {
  char letter = conversion->letter;
  char *digits =
      letter == 'd' || letter == 'i' || letter == 'p' ? gl_put_sign(to, conversion, negative) : to;
  if (letter == 'p' || (conversion->alternate && magnitude && (letter == 'x' || letter == 'X')))
    digits = stpcpy(digits, letter == 'X' ? "0X" : "0x");
  char *end = digits;
  if (magnitude || conversion->precision != 0)
    end = put_wide_in_base(digits, magnitude, letter);
  if (end - digits < conversion->precision)
    end = insert(digits, end, '0', (size_t)(conversion->precision - (end - digits)));
  if (conversion->alternate && letter == 'o' && (end == digits || *digits != '0'))
    end = insert(digits, end, '0', 1);
  return gl_pad(to, conversion->precision < 0 ? digits : NULL, end, conversion);
}

char *gl_put_integer(char *to, const gl_conversion *conversion, gpulog_type type, uint64_t bits) {
  char letter = conversion->letter;
  if (letter == 'c') {
    *to = (char)bits;
    return gl_pad(to, NULL, to + 1, conversion);
  }
  if (letter == 'p' && !bits)
    return gl_pad(to, NULL, stpcpy(to, "(nil)"), conversion);
  bool is_signed = letter == 'd' || letter == 'i';
  bits = narrow(bits, conversion->size, type, is_signed);
  bool negative = is_signed && (int64_t)bits < 0;
  uint64_t magnitude = negative ? -bits : bits;
  return put_magnitude(to, conversion, magnitude, negative);
}

char *gl_put_wide(char *to, const gl_conversion *conversion, gpulog_type type, uint64_t low,
                  uint64_t high) {
  char letter = conversion->letter;
  if (letter == 'c' || conversion->size == GL_SIZE_H || conversion->size == GL_SIZE_HH)
    return gl_put_integer(to, conversion, type, low);
  gl_wide bits = (gl_wide)high << 64 | low;
  bool negative = (letter == 'd' || letter == 'i') && high >> 63;
  return put_magnitude(to, conversion, negative ? -bits : bits, negative);
}

char *gl_put_string(char *to, const gl_conversion *conversion, const char *text, size_t size,
                    uint32_t flags) {
  size_t limit = conversion->precision < 0 ? SIZE_MAX : (size_t)conversion->precision;
  if (flags & GPULOG_ARGUMENT_NULL) /* glibc prints all of the word or none of it */
    return gl_pad(to, NULL, stpcpy(to, limit < strlen("(null)") ? "" : "(null)"), conversion);
  char *end = mempcpy(to, text, GL_MIN(size, limit));
  if (flags & GPULOG_ARGUMENT_CUT && size < limit)
    end = stpcpy(end, GL_CUT_MARK);
  return gl_pad(to, NULL, end, conversion);
}

char *gl_put_value(char *to, const gl_conversion *conversion, const gpulog_argument *argument) {
  if (argument->type == GPULOG_TYPE_FLOAT32 || argument->type == GPULOG_TYPE_FLOAT64)
    return gl_put_float(to, conversion, argument->value.f);
  if (argument->type == GPULOG_TYPE_STRING)
    return gl_put_string(to, conversion, argument->value.s, argument->length, argument->flags);
  return gl_put_integer(to, conversion, argument->type, argument->value.u);
}
