#include "support/batches.h"

enum { COUNT = 9 };

static const int64_t numbers[] = {-1, 2, INT64_MIN, 4, 5, 6};

static void fill_record(gpulog_argument *record, uint32_t row) {
  static const char *const strings[] = {"", "abc", "four", NULL, "seven.."};
  const gpulog_argument values[COUNT] = {
      INT32(-row),
      string_argument(strings[row % 5], row % 2 ? GPULOG_ARGUMENT_CUT : 0),
      UINT32(-row),
      INT64(INT64_MIN + row),
      elements_argument(GPULOG_TYPE_INT64, numbers, row % 4 * 2, 2, GPULOG_ARGUMENT_ARRAY),
      FLOAT32(row / 3.0),
      FLOAT64(row / 3.0),
      POINTER((uint64_t)row << 40),
      elements_argument(GPULOG_TYPE_UINT32, numbers + row % 3, 3, 3, 0)};
  memcpy(record, values, sizeof values);
}

static void check_same(const gpulog_argument *actual, const gpulog_argument *expected) {
  CHECK(actual->type == expected->type && actual->flags == expected->flags);
  CHECK(actual->width == expected->width && actual->length == expected->length);
  if (expected->type == GPULOG_TYPE_STRING)
    CHECK_TEXT(actual->value.s, expected->value.s);
  else if (!expected->width)
    CHECK_EQUAL(actual->value.u, expected->value.u);
  else
    for (uint32_t i = 0; i < expected->length; i++)
      CHECK_EQUAL(gpulog_element(actual, i).value.u, gpulog_element(expected, i).value.u);
}

static void a_cursor_gives_back_the_selected_records(void) {
  gpulog_argument written[32 * COUNT];
  for (uint32_t row = 0; row < 32; row++)
    fill_record(written + row * COUNT, row);
  const gl_site *site = intern_site(define_site("", written, COUNT));
  uint64_t seed = 4;
  for (int round = 0; round < 200; round++) {
    gl_group group = make_group(site, round ? (uint32_t)next_random(&seed) : UINT32_MAX, written);
    group.selected &= round % 2 ? (uint32_t)next_random(&seed) : UINT32_MAX;
    uint32_t seen = 0;
    gpulog_argument read[COUNT];
    for (gl_cursor cursor = gl_cursor_at(&group); gl_cursor_next(&cursor, read);) {
      uint32_t row = gl_count_lanes(group.lanes & ((1U << cursor.lane) - 1));
      for (size_t i = 0; i < COUNT; i++)
        check_same(&read[i], &written[row * COUNT + i]);
      seen |= 1U << cursor.lane;
    }
    CHECK_EQUAL(seen, group.selected);
  }
}

static int64_t measure(gpulog_argument kind, const uint32_t *words, uint32_t word_count) {
  return gl_group_measure(&(gl_group){.site = intern_site(define_site("", &kind, 1)),
                                      .words = words,
                                      .word_count = word_count,
                                      .lanes = 1});
}

static void malformed_words_are_refused(void) {
  CHECK_EQUAL(measure(INT64(0), (uint32_t[]){1, 2, 3}, 3), 2);
  CHECK_EQUAL(measure(INT64(0), (uint32_t[]){1}, 1), -1);
  CHECK_EQUAL(measure(STRING(""), (uint32_t[]){3, 0x00616161}, 2), 2);
  CHECK_EQUAL(measure(STRING(""), (uint32_t[]){3, 0x61616161}, 2), -1);
  CHECK_EQUAL(measure(STRING(""), (uint32_t[]){4, 0x61616161}, 2), -1);
  CHECK_EQUAL(measure(STRING(""), (uint32_t[]){UINT32_MAX, 0}, 2), -1);
  gpulog_argument pair = elements_argument(GPULOG_TYPE_INT32, NULL, 2, 2, 0);
  CHECK_EQUAL(measure(pair, (uint32_t[]){1, 7, 8}, 3), -1);
  pair.flags = GPULOG_ARGUMENT_ARRAY;
  CHECK_EQUAL(measure(pair, (uint32_t[]){2, 7, 8, 9}, 4), 3);
  CHECK_EQUAL(measure(pair, (uint32_t[]){3, 7, 8, 9}, 4), -1);
}

static void a_record_has_its_coordinates(void) {
  gl_group group = make_group(intern_site(define_site("", NULL, 0)), 1, NULL);
  gl_group host = on_host(group, 7);
  gpulog_record record = gl_group_record(&host, 0, NULL);
  CHECK(record.thread[0] == 7 && record.block[0] == 0);
  memcpy(group.block_size, (uint16_t[]){8, 4, 4}, sizeof group.block_size);
  group.warp = 3;
  record = gl_group_record(&group, 13, NULL);
  CHECK(record.thread[0] == 5 && record.thread[1] == 1 && record.thread[2] == 3);
}

TEST_MAIN(TEST(a_cursor_gives_back_the_selected_records), TEST(malformed_words_are_refused),
          TEST(a_record_has_its_coordinates))
