/* Runs the real library with host records alone. Each test has a process and an empty folder of its
 * own, GPULOG_DEVICES=none and no other setting, and its stdout in the file "stdout". */
#ifndef TESTS_RUNTIME_HARNESS_H
#define TESTS_RUNTIME_HARNESS_H

#include "support/check.h"

#include <gpulog/gpulog.h>

#include <stdbool.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LOG(...) CHECK_EQUAL(gpulog_host(GPULOG_LEVEL_INFO, __VA_ARGS__), GPULOG_OK)
#define CHECK_OK(call) CHECK_EQUAL(call, GPULOG_OK)

/* The call fails with this status, and both the handler and gpulog_last_error have `part`. */
#define CHECK_FAILS(call, status, part)                                                            \
  do {                                                                                             \
    forget_said();                                                                                 \
    CHECK_EQUAL(call, status);                                                                     \
    CHECK_CONTAINS(said, part);                                                                    \
    CHECK_CONTAINS(gpulog_last_error(), part);                                                     \
  } while (0)

int run_isolated(const test_case *tests, size_t count, int argc, char **argv);

#define ISOLATED_MAIN(...)                                                                         \
  int main(int argc, char **argv) {                                                                \
    static const test_case tests[] = {__VA_ARGS__};                                                \
    return run_isolated(tests, COUNT(tests), argc, argv);                                          \
  }

/* The pattern {message}, and a handler that appends a line to `said`. */
gpulog_options plain_options(void);
/* Starts with those, and with this log file, or with text on stdout if it is NULL. */
void start(const char *file);

extern char said[];
void forget_said(void);

/* The texts that these return last until the test ends. */
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *contents(const char *path);

size_t occurrences(const char *text, const char *part);
bool exists(const char *path);

/* Logs each number from `first` to before `end`. */
void log_numbers(int first, int end);
/* What that gives with the pattern {message}. */
const char *numbers(int first, int end);

typedef struct log_contents {
  const char *messages, *reports; /* a line for each */
  size_t count;                   /* of messages */
  bool damaged;
  int rank; /* of the last message */
} log_contents;

log_contents read_log(const char *path);

/* Forks a program in a process group of its own, with its output in the files "out" and "err". It
 * exits with 0 if `program` returns. */
pid_t launch(void (*program)(void));
/* Waits for it and for all that it started, gpulog-rescue too. Returns its wait status. */
int finish(pid_t id);
/* Both; it must exit with 0. */
void run(void (*program)(void));

#endif
