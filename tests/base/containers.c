#include "base/hash.h"
#include "base/map.h"
#include "base/vector.h"
#include "support/check.h"

enum { KEYS = 700 };

/* Keys of every length up to 24, some of which differ only in how many zeros they have. */
static gl_key key_of(unsigned number) {
  static unsigned char bytes[25];
  bytes[0] = (unsigned char)(number / 24);
  return (gl_key){bytes, number % 24 + 1};
}

static void check_order(const gl_map *map, const unsigned *order, size_t count) {
  size_t at = 0;
  GL_EACH_VALUE (unsigned, value, map) {
    CHECK(at < count);
    CHECK_EQUAL(*value, order[at++]);
    CHECK(memcmp(gl_map_key(value), key_of(*value).bytes, key_of(*value).size) == 0);
  }
  CHECK_EQUAL(at, count);
  CHECK_EQUAL(map->count, count);
  for (const unsigned *value = NULL; (value = gl_map_previous(map, value));)
    CHECK(at && *value == order[--at]);
  CHECK_EQUAL(at, 0);
}

static void a_map_agrees_with_a_list(void) {
  gl_map map = {0};
  unsigned *addresses[KEYS] = {0};
  unsigned order[KEYS];
  size_t count = 0;
  uint64_t seed = 1;
  for (int step = 0; step < 20000; step++) {
    const unsigned number = (unsigned)(next_random(&seed) % KEYS);
    CHECK(gl_map_find(&map, key_of(number)) == addresses[number]);
    if (!addresses[number]) {
      addresses[number] = gl_map_put(&map, key_of(number), sizeof number);
      CHECK_EQUAL(*addresses[number], 0);
      *addresses[number] = order[count++] = number;
    } else if (next_random(&seed) % 2) {
      CHECK(gl_map_put(&map, key_of(number), sizeof number) == addresses[number]);
    } else {
      size_t at = 0;
      while (order[at] != number)
        at++;
      memmove(order + at, order + at + 1, (--count - at) * sizeof *order);
      if (next_random(&seed) % 2) {
        gl_map_renew(&map, addresses[number]);
        order[count++] = number;
      } else {
        gl_map_remove(&map, addresses[number]);
        addresses[number] = NULL;
      }
    }
    if (step % 100 == 0)
      check_order(&map, order, count);
  }
  GL_EACH_VALUE (unsigned, value, &map)
    gl_map_remove(&map, value);
  check_order(&map, order, 0);
  gl_map_free(&map);
}

static void a_vector_keeps_its_items_when_it_cannot_grow(void) {
  GL_VECTOR(size_t) numbers = {0};
  for (size_t i = 0; i < 1000; i++)
    CHECK(gl_push(&numbers, numbers.count * 3));
  CHECK(!numbers.failed);
  CHECK(!gl_reserve(&numbers, SIZE_MAX / 4));
  CHECK(numbers.failed);
  size_t expected = 0;
  GL_EACH (number, &numbers)
    CHECK_EQUAL(*number, 3 * expected++);
  CHECK_EQUAL(expected, 1000);
  gl_vector_free(&numbers);
  CHECK(!numbers.at && !numbers.count && !numbers.failed);
}

static void a_vector_is_extended_with_zeros(void) {
  GL_VECTOR(int) numbers = {0};
  CHECK(gl_push(&numbers, 7) && gl_push(&numbers, 8));
  numbers.count = 1;
  CHECK(gl_extend(&numbers, 100) && gl_extend(&numbers, 50));
  CHECK(!gl_extend(&numbers, SIZE_MAX / 4));
  CHECK_EQUAL(numbers.count, 100);
  GL_EACH (number, &numbers)
    CHECK_EQUAL(*number, number == numbers.at ? 7 : 0);
  gl_vector_free(&numbers);
}

/* Such as handles, which are aligned, and ids, which count up in any field of a word. */
static void regular_words_spread_over_the_low_bits(void) {
  for (int shift = 0; shift <= 52; shift++) {
    unsigned in_bucket[4096] = {0};
    for (uint64_t i = 0; i < 4096; i++)
      CHECK(++in_bucket[gl_hash_word(0, i << shift) % 4096] <= 16);
  }
}

TEST_MAIN(TEST(a_map_agrees_with_a_list), TEST(a_vector_keeps_its_items_when_it_cannot_grow),
          TEST(a_vector_is_extended_with_zeros), TEST(regular_words_spread_over_the_low_bits))
