/* One conversion of a printf format. */
#ifndef GL_CONVERSION_H
#define GL_CONVERSION_H

#include "base/buffer.h"

#include <gpulog/record.h>

enum { GL_NOT_GIVEN = -1, GL_FROM_ARGUMENT = -2 };

typedef enum gl_size {
  GL_SIZE_NONE,
  GL_SIZE_HH,
  GL_SIZE_H,
  GL_SIZE_L,
  GL_SIZE_LL,
  GL_SIZE_J,
  GL_SIZE_Z,
  GL_SIZE_T
} gl_size;

typedef struct gl_conversion {
  char letter; /* one of diouxXcspeEfFgGaA%, or 0 for anything else, %n too */
  bool left, plus, space, alternate, zero;
  gl_size size;
  int width;     /* at most GPULOG_MAX_WIDTH, or GL_NOT_GIVEN or GL_FROM_ARGUMENT */
  int precision; /* likewise */
} gl_conversion;

/* A conversion that ends in one of these takes an argument, known or not. */
#define GL_TAKING_LETTERS "diouxXbBcCsSpneEfFgGaA"

/* A longer message is cut with a mark. */
enum { GL_MAX_MESSAGE = 16 << 20 };

static inline bool gl_is_float_letter(char letter) {
  int lower = letter | ('a' - 'A');
  return lower == 'a' || (lower >= 'e' && lower <= 'g');
}

static inline bool gl_is_integer_letter(char letter) {
  return letter == 'd' || letter == 'i' || letter == 'u' || letter == 'x' || letter == 'X' ||
         letter == 'o';
}

/* Reads the conversion whose '%' is at `text` and returns what follows it. */
const char *gl_parse_conversion(const char *text, gl_conversion *conversion);

#endif
