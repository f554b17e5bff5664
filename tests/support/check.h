/* The whole test harness, for C and C++: a test is a function, and a failed check ends the
 * program. A program runs the tests named on its command line, or all of them. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAIL(...)                                                                                  \
  (fprintf(stderr, "%s:%d: FAILED: ", __FILE__, __LINE__), fprintf(stderr, __VA_ARGS__),           \
   fputc('\n', stderr), fflush(NULL), _Exit(1))

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))

#define CHECK_EQUAL(actual, expected)                                                              \
  do {                                                                                             \
    long long actual_ = (long long)(actual);                                                       \
    long long expected_ = (long long)(expected);                                                   \
    if (actual_ != expected_)                                                                      \
      FAIL("%s is %lld, not %lld", #actual, actual_, expected_);                                   \
  } while (0)

#define CHECK_TEXT_WITH(wrong, relation, actual, expected)                                         \
  do {                                                                                             \
    if (wrong)                                                                                     \
      FAIL("%s is\n%s\nwhich should %s\n%s", #actual, actual, relation, expected);                 \
  } while (0)

#define CHECK_TEXT(actual, expected)                                                               \
  CHECK_TEXT_WITH(strcmp(actual, expected) != 0, "be", actual, expected)
#define CHECK_CONTAINS(actual, part) CHECK_TEXT_WITH(!strstr(actual, part), "contain", actual, part)
#define CHECK_LACKS(actual, part) CHECK_TEXT_WITH(strstr(actual, part), "lack", actual, part)

typedef struct test_case {
  const char *name;
  void (*run)(void);
} test_case;

#define TEST(function)                                                                             \
  { #function, function }

/* Runs each test, or each that is named, through `run`. A name that no test has is a failure. */
static inline int run_tests(const test_case *tests, size_t count, int argc, char **argv,
                            int (*run)(const test_case *test)) {
  int failed = 0;
  for (size_t i = 0; i < (argc < 2 ? count : (size_t)argc - 1); i++) {
    size_t at = argc < 2 ? i : 0;
    while (argc >= 2 && at < count && strcmp(argv[i + 1], tests[at].name) != 0)
      at++;
    if (at == count)
      FAIL("there is no test called %s", argv[i + 1]);
    const int status = run(&tests[at]);
    fprintf(stderr, "%s %s\n", status ? "FAILED" : "ok", tests[at].name);
    failed |= status != 0;
  }
  return failed;
}

static inline int run_in_this_process(const test_case *test) {
  test->run();
  return 0;
}

#define TEST_MAIN(...)                                                                             \
  int main(int argc, char **argv) {                                                                \
    static const test_case tests[] = {__VA_ARGS__};                                                \
    return run_tests(tests, sizeof tests / sizeof tests[0], argc, argv, run_in_this_process);      \
  }

/* SplitMix64: the same seed gives the same test everywhere. */
static inline uint64_t next_random(uint64_t *state) {
  uint64_t value = *state += 0x9e3779b97f4a7c15ULL;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
  value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
  return value ^ value >> 31;
}

#endif
