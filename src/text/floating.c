/* %f, %e and %g in exact integer arithmetic, wherever the digits fit 64 bits and the steps to them
 * 128. The rest, which real data seldom needs, goes to snprintf. */
#include "text/value.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

__extension__ typedef unsigned __int128 uint128;

enum { MAX_POWER_OF_FIVE = 27, MAX_DECIMALS = 19, MAX_SIGNIFICANT = 18 };

static const uint64_t powers_of_five[MAX_POWER_OF_FIVE + 1] = {
    1,
    5,
    25,
    125,
    625,
    3125,
    15625,
    78125,
    390625,
    1953125,
    9765625,
    48828125,
    244140625,
    1220703125,
    6103515625,
    30517578125,
    152587890625,
    762939453125,
    3814697265625,
    19073486328125,
    95367431640625,
    476837158203125,
    2384185791015625,
    11920928955078125,
    59604644775390625,
    298023223876953125,
    1490116119384765625,
    7450580596923828125,
};

static uint64_t power_of_ten(int power) {
  return powers_of_five[power] << power;
}

/* mantissa * 2^exponent, with a mantissa of 53 bits or 0. */
typedef struct binary {
  uint64_t mantissa;
  int exponent;
} binary;

/* A subnormal comes out larger than it is, yet still far too small to give a digit here. */
static binary take_apart(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  if (bits << 1 == 0)
    return (binary){0, -52};
  return (binary){(bits & ((1ULL << 52) - 1)) | 1ULL << 52, (int)(bits >> 52 & 0x7ff) - 1075};
}

/* number * 10^-power, for a result that fits 64 bits. */
static uint64_t scale_down(binary number, int power) {
  int shift = number.exponent - power;
  uint128 dividend = (uint128)number.mantissa << GL_MAX(shift, 0);
  uint128 divisor = (uint128)powers_of_five[power] << GL_MAX(-shift, 0);
  uint64_t quotient = (uint64_t)(dividend / divisor);
  return quotient + ((dividend - quotient * divisor) * 2 + (quotient & 1) > divisor);
}

/* number * 10^power, rounded half to even. False if that, or a step to it, is too large. */
static inline bool scale_up(binary number, int power, uint64_t *result) {
  uint128 product = (uint128)number.mantissa * powers_of_five[power];
  int shift = -(number.exponent + power);
  if (shift >= 128)
    product = 0;
  else if (shift > 0)
    product = (product + ((uint128)1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift;
  else if (shift > -12)
    product <<= -shift;
  else
    return false;
  *result = (uint64_t)product;
  return product >> 63 == 0;
}

/* Rounds to `count` significant digits, the first of which stands for 10^exponent. */
static bool round_significant(binary number, int count, uint64_t *digits, int *exponent) {
  if (count < 1 || count > MAX_SIGNIFICANT)
    return false;
  /* 78913 / 2^18 is log10(2), so this is the exponent or one less. */
  for (*exponent = (number.exponent + 52) * 78913 >> 18;; ++*exponent) {
    int power = count - 1 - *exponent;
    if (power > MAX_POWER_OF_FIVE || power < -MAX_POWER_OF_FIVE)
      return false;
    if (power < 0)
      *digits = scale_down(number, -power);
    else if (!scale_up(number, power, digits))
      return false;
    if (*digits < power_of_ten(count))
      return true;
  }
}

/* `digits` is the number times 10^decimals. Taking the whole part from the number saves a
 * division. */
static inline char *put_with_point(char *to, double magnitude, uint64_t digits, int decimals) {
  uint64_t whole = (uint64_t)(int64_t)magnitude;
  uint64_t fraction = digits - whole * power_of_ten(decimals);
  if (fraction == power_of_ten(decimals)) {
    whole++;
    fraction = 0;
  }
  to = gl_put_decimal(to, whole);
  *to = '.';
  return decimals ? gl_put_digits(to + 1, fraction, (unsigned)decimals) : to;
}

static char *put_significand(char *to, uint64_t digits, int count) {
  char *end = gl_put_digits(to + 1, digits, (unsigned)count);
  to[0] = to[1];
  to[1] = '.';
  return count > 1 ? end : to + 1;
}

static char *put_exponent(char *to, int exponent, bool upper) {
  int size = exponent < 0 ? -exponent : exponent; /* below 100 in the range handled here */
  to[0] = upper ? 'E' : 'e';
  to[1] = exponent < 0 ? '-' : '+';
  to[2] = (char)('0' + size / 10);
  to[3] = (char)('0' + size % 10);
  return to + 4;
}

/* For text that has a point. */
static char *drop_trailing_zeros(char *end) {
  while (end[-1] == '0')
    end--;
  return end - (end[-1] == '.');
}

/* As scale_up, for what kernels mostly log. A float has 24 bits and 5^12 has 28, so a double holds
 * their product exactly, whatever the rounding mode. */
static inline bool scale_up_float(double magnitude, int power, uint64_t *result) {
  if (power > 12 || !(magnitude < 9e6) || (float)magnitude != magnitude)
    return false;
  double scaled = magnitude * (double)(int64_t)power_of_ten(power);
  int64_t whole = (int64_t)scaled;
  double rest = scaled - (double)whole;
  *result = (uint64_t)(whole + ((rest > 0.5) | ((rest == 0.5) & whole)));
  return true;
}

/* The three styles return NULL for a number out of their range. */
static char *put_fixed(char *to, double magnitude, int decimals) {
  uint64_t digits;
  if (!scale_up_float(magnitude, decimals, &digits) &&
      (decimals > MAX_DECIMALS || !scale_up(take_apart(magnitude), decimals, &digits)))
    return NULL;
  return put_with_point(to, magnitude, digits, decimals);
}

char *gl_put_plain_float(char *to, float value, int decimals) {
  double magnitude = fabsf(value);
  uint64_t digits;
  if (!scale_up_float(magnitude, decimals, &digits))
    return NULL;
  *to = '-';
  return put_with_point(to + (signbit(value) != 0), magnitude, digits, decimals);
}

static char *put_scientific(char *to, double magnitude, int decimals, bool upper) {
  uint64_t digits;
  int exponent;
  if (!round_significant(take_apart(magnitude), decimals + 1, &digits, &exponent))
    return NULL;
  return put_exponent(put_significand(to, digits, decimals + 1), exponent, upper);
}

static inline char *put_rounded(char *to, double magnitude, uint64_t digits, int exponent,
                                int count, bool upper) {
  if (exponent < -4 || exponent >= count) {
    to = put_significand(to, digits, count);
    return put_exponent(count > 1 ? drop_trailing_zeros(to) : to, exponent, upper);
  }
  int decimals = count - 1 - exponent;
  if (decimals > MAX_DECIMALS)
    return NULL;
  to = put_with_point(to, magnitude, digits, decimals);
  return decimals ? drop_trailing_zeros(to) : to;
}

static char *put_general(char *to, double magnitude, int count, bool upper) {
  uint64_t digits;
  int exponent;
  if (!round_significant(take_apart(magnitude), count, &digits, &exponent))
    return NULL;
  return put_rounded(to, magnitude, digits, exponent, count, upper);
}

/* Whether digits * 10^-power is nearer to the number than to any other double. In the units here
 * the next one is 5^power away, or half of that below a power of two. */
static bool gives_back(binary number, uint64_t digits, int power) {
  uint128 exact = (uint128)number.mantissa * powers_of_five[power];
  uint128 shown = (uint128)digits << -(number.exponent + power);
  uint128 error =
      shown >= exact ? shown - exact : (exact - shown) << (number.mantissa == 1ULL << 52);
  return 2 * error < powers_of_five[power];
}

char *gl_put_round_trip(char *to, double value) {
  double magnitude = fabs(value);
  binary number = take_apart(value);
  uint64_t digits;
  int exponent;
  /* Below this, neither a power nor a shift is negative. */
  if (!(magnitude < 1e14))
    return NULL;
  *to = '-';
  to += signbit(value) != 0;
  for (int count = DBL_DIG; round_significant(number, count, &digits, &exponent); count++)
    if (count == DBL_DECIMAL_DIG || gives_back(number, digits, count - 1 - exponent))
      return put_rounded(to, magnitude, digits, exponent, count, false);
  return NULL;
}

static char *put_exactly(char *to, const gl_conversion *conversion, double magnitude) {
  int precision = conversion->precision < 0 ? 6 : conversion->precision;
  const int style = conversion->letter | ('a' - 'A');
  const bool upper = style != conversion->letter;
  return style == 'f'   ? put_fixed(to, magnitude, precision)
         : style == 'e' ? put_scientific(to, magnitude, precision, upper)
         : style == 'g' ? put_general(to, magnitude, GL_MAX(precision, 1), upper)
                        : NULL;
}

/* The format is made here from the parsed conversion: text from a log never reaches snprintf. */
__attribute__((cold)) static char *put_with_snprintf(char *to, const gl_conversion *conversion,
                                                     double magnitude) {
  char format[sizeof "%#.*f"] = {0};
  *stpcpy(format, conversion->alternate ? "%#.*" : "%.*") = conversion->letter;
  /* glibc has the C locale built in, so this neither allocates nor fails. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  locale_t previous = uselocale(plain);
  int size = snprintf(to, gl_value_room(conversion) - 1, format, conversion->precision, magnitude);
  uselocale(previous);
  freelocale(plain);
  return to + GL_MAX(size, 0);
}

char *gl_put_float(char *to, const gl_conversion *conversion, double value) {
  char *digits = gl_put_sign(to, conversion, signbit(value) != 0);
  if (!isfinite(value)) {
    static const char names[2][2][4] = {{"inf", "INF"}, {"nan", "NAN"}};
    memcpy(digits, names[isnan(value) != 0][conversion->letter < 'a'], 4);
    return gl_pad(to, NULL, digits + 3, conversion);
  }
  char *end = conversion->alternate ? NULL : put_exactly(digits, conversion, fabs(value));
  if (!end) {
    end = put_with_snprintf(digits, conversion, fabs(value));
    if (conversion->letter == 'a' || conversion->letter == 'A')
      digits += strlen("0x");
  }
  return gl_pad(to, digits, end, conversion);
}
