#include "text/digits.h"

/* The digits in `start`, followed by every choice of one, two or three more. */
#define ONE_MORE(start)                                                                            \
  start "0", start "1", start "2", start "3", start "4", start "5", start "6", start "7",          \
      start "8", start "9"
#define TWO_MORE(start)                                                                            \
  ONE_MORE(start "0"), ONE_MORE(start "1"), ONE_MORE(start "2"), ONE_MORE(start "3"),              \
      ONE_MORE(start "4"), ONE_MORE(start "5"), ONE_MORE(start "6"), ONE_MORE(start "7"),          \
      ONE_MORE(start "8"), ONE_MORE(start "9")
#define THREE_MORE(start)                                                                          \
  TWO_MORE(start "0"), TWO_MORE(start "1"), TWO_MORE(start "2"), TWO_MORE(start "3"),              \
      TWO_MORE(start "4"), TWO_MORE(start "5"), TWO_MORE(start "6"), TWO_MORE(start "7"),          \
      TWO_MORE(start "8"), TWO_MORE(start "9")

const char gl_four_digits[10000][4] = {
    THREE_MORE("0"), THREE_MORE("1"), THREE_MORE("2"), THREE_MORE("3"), THREE_MORE("4"),
    THREE_MORE("5"), THREE_MORE("6"), THREE_MORE("7"), THREE_MORE("8"), THREE_MORE("9")};

char *gl_put_long_digits(char *to, uint64_t value, unsigned count) {
  to = gl_put_digits(to, value / GL_EIGHT_DIGITS, count - 8);
  return gl_put_digits(to, value % GL_EIGHT_DIGITS, 8);
}

char *gl_put_long_decimal(char *to, uint64_t value) {
  return gl_put_digits(gl_put_decimal(to, value / GL_EIGHT_DIGITS), value % GL_EIGHT_DIGITS, 8);
}
