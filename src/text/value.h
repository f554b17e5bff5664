/* One value under one conversion, whose width and precision are no longer GL_FROM_ARGUMENT. The
 * caller provides gl_value_room() bytes at `to`, and as many more as a string is long. */
#ifndef GL_VALUE_H
#define GL_VALUE_H

#include "text/conversion.h"
#include "text/digits.h"

#define GL_CUT_MARK "...<cut>"

static inline size_t gl_value_room(const gl_conversion *conversion) {
  enum { LONGEST_DOUBLE = 320 }; /* under plain %f */
  return (size_t)(GL_MAX(conversion->width, 0) + GL_MAX(conversion->precision, 0)) +
         LONGEST_DOUBLE + GL_SLACK;
}

static inline bool gl_has_elements(const gpulog_argument *argument) {
  return argument->width || argument->flags & GPULOG_ARGUMENT_ARRAY;
}

bool gl_conversion_takes(char letter, gpulog_type type);

/* Any argument that the conversion takes, other than a vector or array. */
char *gl_put_value(char *to, const gl_conversion *conversion, const gpulog_argument *argument);

/* `bits` is a gpulog_argument's value.u. */
__attribute__((nonnull)) char *gl_put_integer(char *to, const gl_conversion *conversion,
                                              gpulog_type type, uint64_t bits);
__attribute__((nonnull)) char *gl_put_wide(char *to, const gl_conversion *conversion,
                                           gpulog_type type, uint64_t low, uint64_t high);
char *gl_put_float(char *to, const gl_conversion *conversion, double value);

/* As %f or %.3f, with no flag or width, which is what kernels mostly log. NULL if the value is too
 * large, or there are too many decimals. */
char *gl_put_plain_float(char *to, float value, int decimals);

/* As %.15g, %.16g or %.17g, whichever first gives the value back. NULL if it is too large or small
 * for that to be found here. */
char *gl_put_round_trip(char *to, double value);

char *gl_put_string(char *to, const gl_conversion *conversion, const char *text, size_t size,
                    uint32_t flags);

static inline char *gl_put_sign(char *to, const gl_conversion *conversion, bool negative) {
  /* The sign of real data is hard to predict, so it decides no branch. */
  *to = "+ --"[negative * 2 + !conversion->plus];
  return to + (negative | conversion->plus | conversion->space);
}

/* Widens the text from `start` to `end`. Zeros, if the conversion asks for them, go at `digits`;
 * NULL there allows only spaces. */
char *gl_widen(char *start, char *digits, char *end, const gl_conversion *conversion);

static inline char *gl_pad(char *start, char *digits, char *end, const gl_conversion *conversion) {
  return end - start < conversion->width ? gl_widen(start, digits, end, conversion) : end;
}

#endif
