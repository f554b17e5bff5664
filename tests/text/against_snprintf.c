/* Both ways to a message, gl_format and a site's plan, must give snprintf's bytes. */
#include "support/batches.h"
#include "text/format.h"
#include "text/text.h"

#include <float.h>
#include <math.h>

#ifndef ROUNDS
#define ROUNDS 50000
#endif

static uint64_t seed = 1;
static char expected[4096];

static unsigned below(unsigned limit) {
  return (unsigned)(next_random(&seed) % limit);
}

typedef struct trial {
  char format[64];
  int stars[2];
  size_t star_count;
} trial;

#define EXPECT(t, value)                                                                           \
  ((t)->star_count == 0 ? snprintf(expected, sizeof expected, (t)->format, value)                  \
   : (t)->star_count == 1                                                                          \
       ? snprintf(expected, sizeof expected, (t)->format, (t)->stars[0], value)                    \
       : snprintf(expected, sizeof expected, (t)->format, (t)->stars[0], (t)->stars[1], value))

static char *put_amount(trial *t, char *to) {
  int amount = (int)below(below(30) ? 22 : 400);
  if (below(6))
    return to + sprintf(to, "%d", amount);
  t->stars[t->star_count++] = below(3) ? amount : -amount;
  return stpcpy(to, "*");
}

static trial random_trial(const char *size, char letter) {
  trial t = {0};
  char *to = stpcpy(t.format, below(2) ? "%" : "a%%%");
  for (unsigned flags = below(2) ? 0 : below(4); flags; flags--)
    *to++ = "-+ #0"[below(5)];
  if (!below(3))
    to = put_amount(&t, to);
  if (below(3)) {
    *to++ = '.';
    to = below(10) ? put_amount(&t, to) : to;
  }
  sprintf(to, "%s%c|", size, letter);
  return t;
}

static void check_bytes(const trial *t, gpulog_argument value, gl_buffer *actual, int size) {
  CHECK(size >= 0 && (size_t)size < sizeof expected);
  if (actual->size != (size_t)size || memcmp(actual->data, expected, actual->size) != 0)
    FAIL("%s with stars %d, %d and type %d, bits %llx gives '%s', not '%s'", t->format, t->stars[0],
         t->stars[1], value.type, (unsigned long long)value.value.u, gl_buffer_text(actual),
         expected);
  actual->size = 0;
}

static void compare(const trial *t, gpulog_argument value, int size) {
  static gl_buffer actual;
  gpulog_argument arguments[] = {INT32(t->stars[0]), INT32(t->stars[1]), value};
  arguments[t->star_count] = value;
  gl_format(&actual, t->format, arguments, t->star_count + 1);
  check_bytes(t, value, &actual, size);

  gl_site_table table = {0};
  gl_site_definition definition = define_site(t->format, arguments, t->star_count + 1);
  definition.kind = GPULOG_KIND_PRINT;
  gl_group group = make_group(gl_site_intern(&table, &definition), 1, arguments);
  gl_text_write(&actual, &(gl_text_style){0}, (gl_batch){&group, 1}, NULL, NULL);
  check_bytes(t, value, &actual, size);
  gl_site_table_free(&table);
}

static uint64_t random_bits(void) {
  uint64_t bits = 1;
  switch (below(4)) {
  case 0:
    bits = (bits << below(64)) + below(3) - 1;
    break;
  case 1:
    for (unsigned power = below(20); power; power--)
      bits *= 10;
    bits -= below(2);
    break;
  default:
    bits = next_random(&seed) >> below(64);
  }
  return below(3) ? bits : -bits;
}

static void integers(void) {
  static const char *const sizes[] = {"", "", "", "hh", "h", "l", "ll", "j", "z", "t"};
  for (int round = 0; round < ROUNDS; round++) {
    unsigned size = below(GL_COUNT(sizes));
    trial t = random_trial(sizes[size], "diouxX"[below(6)]);
    uint64_t bits = random_bits();
    gpulog_argument values[] = {INT32(bits), UINT32(bits), INT64(bits), UINT64(bits)};
    gpulog_argument value = values[below(*sizes[size] ? 4 : 2)];
    compare(&t, value, size >= 5 ? EXPECT(&t, value.value.u) : EXPECT(&t, (int)bits));
  }
}

static double random_magnitude(void) {
  static const double special[] = {0,       INFINITY,     NAN,    DBL_MAX,
                                   DBL_MIN, DBL_TRUE_MIN, 0x1p63, 0x1p64};
  double ten = pow(10, (double)below(70) - 35);
  switch (below(8)) {
  case 0:
    return special[below(GL_COUNT(special))];
  case 1:
    return UINT64(next_random(&seed)).value.f;
  case 2: /* ties */
    return ldexp(below(100000), -(int)below(24));
  case 3:
    return (below(1000) * 10 + 5) * ten;
  case 4: /* rounding adds a digit */
    return ten * (1 - 5 * pow(10, -(double)below(19)));
  case 5:
    return nextafter(ten, below(2) ? 0 : INFINITY);
  default:
    return ldexp((double)(next_random(&seed) >> 11), (int)below(140) - 120);
  }
}

static void floats(void) {
  for (int round = 0; round < 3 * ROUNDS; round++) {
    trial t = random_trial(below(8) ? "" : "l", "fffeeegggFEGaA"[below(14)]);
    double number = copysign(random_magnitude(), below(3) ? 1 : -1);
    gpulog_argument value = below(3) ? FLOAT64(number) : FLOAT32(number);
    compare(&t, value, EXPECT(&t, value.value.f));
  }
}

static void characters_strings_and_pointers(void) {
  static const char *const strings[] = {NULL,   "",     "abc",
                                        "four", "%s%n", "gr\xc3\xbc\xc3\x9f dich\n"};
  for (int round = 0; round < ROUNDS / 10; round++) {
    trial t = random_trial("", 'c');
    int character = below(8) ? (int)below(600) - 200 : 0;
    compare(&t, INT32(character), EXPECT(&t, character));
    t = random_trial("", 's');
    const char *string = strings[below(GL_COUNT(strings))];
    compare(&t, STRING(string), EXPECT(&t, string));
    t = random_trial("", 'p');
    uint64_t address = random_bits();
    compare(&t, POINTER(address), EXPECT(&t, (void *)address));
  }
}

TEST_MAIN(TEST(integers), TEST(floats), TEST(characters_strings_and_pointers))
