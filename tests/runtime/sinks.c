/* Text, the log file and callbacks, and what happens when they cannot be written. */
#include "runtime/harness.h"

#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <sys/resource.h>

static void a_drain_flushes_the_text_and_the_file(void) {
  gpulog_options options = plain_options();
  options.file = "run.log";
  options.text_stream = fopen("text", "w");
  CHECK_OK(gpulog_init(&options));
  log_numbers(0, 3);
  CHECK_OK(gpulog_drain());
  CHECK_TEXT(contents("text"), numbers(0, 3));
  CHECK_TEXT(read_log("run.log").messages, numbers(0, 3));
  CHECK(!read_log("run.log").damaged);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(fclose(options.text_stream), 0);
  CHECK_TEXT(contents("stdout"), "");
}

static void a_file_turns_the_text_off(void) {
  start("run.log");
  LOG("one");
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "");
  CHECK_TEXT(read_log("run.log").messages, "one\n");
}

static void replay(void) {
  execl(DUMP, DUMP, "run.log", NULL);
  FAIL("cannot run %s", DUMP);
}

static void log_a_mixture(void) {
  uint64_t random = 1;
  CHECK_OK(gpulog_init(NULL));
  for (int i = 0; i < 20000; i++) {
    uint64_t value = next_random(&random);
    CHECK_OK(gpulog_host((gpulog_level)(value % 5), "%d %zx %g", i, (size_t)value, 1.0 / (i + 1)));
    if (value % 7 == 0)
      LOG("%.*s", (int)(value % 11), "\033\t\xff two\nlines");
    if (value % 3001 == 0)
      CHECK_OK(gpulog_drain());
  }
}

static void a_replay_equals_the_live_text(void) {
  const char *const patterns[] = {"", "{time} {level} {rank} {device} {launch} {sm} {block} {warp} "
                                      "{thread} {file} {line} {function} {{{message}}}"};
  setenv("GPULOG_FILE", "run.log", 1);
  setenv("GPULOG_TEXT", "stdout", 1);
  setenv("GPULOG_LEVEL", "trace", 1);
  for (size_t i = 0; i < COUNT(patterns); i++) {
    setenv("GPULOG_PATTERN", patterns[i], 1);
    run(log_a_mixture);
    const char *live = contents("out");
    CHECK(strlen(live) > 20000 * 30);
    run(replay);
    CHECK(strcmp(contents("out"), live) == 0);
  }
}

typedef struct expectation {
  pthread_t thread;
  uint32_t line;
  int calls;
} expectation;

static void check_record(const gpulog_record *record, void *context) {
  expectation *expected = context;
  const gpulog_argument *arguments = record->arguments;
  CHECK(pthread_equal(pthread_self(), expected->thread));
  CHECK(record->kind == GPULOG_KIND_MESSAGE && record->level == GPULOG_LEVEL_WARN);
  CHECK(record->device == GPULOG_HOST && record->line == expected->line);
  CHECK_TEXT(record->file, __FILE__);
  CHECK_TEXT(record->function, "a_callback_gets_typed_values_on_the_draining_thread");
  CHECK_TEXT(record->format, "%d %zu %.1f %s");
  CHECK_TEXT(record->message, "-7 8 2.2 text");
  CHECK(record->message_length == 13 && record->argument_count == 4);
  CHECK(arguments[0].type == GPULOG_TYPE_INT32 && arguments[0].value.i == -7);
  CHECK(arguments[1].type == GPULOG_TYPE_UINT64 && arguments[1].value.u == 8);
  CHECK(arguments[2].type == GPULOG_TYPE_FLOAT64 && arguments[2].value.f == 2.25);
  CHECK_TEXT(arguments[2].name, "loss");
  CHECK_TEXT(arguments[3].value.s, "text");
  expected->calls++;
}

static void a_callback_gets_typed_values_on_the_draining_thread(void) {
  const double loss = 2.25;
  expectation expected = {.thread = pthread_self(), .line = __LINE__ + 4};
  CHECK_OK(gpulog_add_sink(check_record, &expected));
  start("run.log");
  for (int i = 0; i < 50000; i++)
    gpulog_host(GPULOG_LEVEL_WARN, "%d %zu %.1f %s", -7, sizeof loss, loss, "text");
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(expected.calls, 50000);
}

static void check_number(const gpulog_record *record, void *next) {
  CHECK_EQUAL(strtol(record->message, NULL, 10), (*(int *)next)++);
  CHECK_EQUAL(strlen(record->message), record->message_length);
}

/* The wide ones are more than workers prepare for one batch. */
static void messages_that_workers_prepare_reach_their_own_records(void) {
  int next = 0;
  CHECK_OK(gpulog_add_sink(check_number, &next));
  start("run.log");
  for (int i = 0; i < 30000; i++)
    LOG("%*d", i < 15000 ? 900 : i % 9, i);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(next, 30000);
}

static void answer(const gpulog_record *record, void *end) {
  if (record->kind == GPULOG_KIND_MESSAGE && record->arguments[0].value.i + 1 < *(int *)end)
    gpulog_host(GPULOG_LEVEL_INFO, "%d", (int)record->arguments[0].value.i + 1);
}

static void what_a_callback_logs_at_shutdown_is_delivered_or_counted(void) {
  static int end;
  CHECK_OK(gpulog_add_sink(answer, &end));
  for (end = 4; end <= 400; end *= 100) {
    gpulog_stats stats = GPULOG_STATS_INIT;
    start(text_of("%d.log", end));
    LOG("%d", 0);
    CHECK_OK(gpulog_shutdown());
    CHECK_OK(gpulog_get_stats(&stats));
    CHECK_TEXT(read_log(text_of("%d.log", end)).messages, numbers(0, (int)stats.delivered));
    CHECK(end == 4 ? stats.delivered == 4 && !stats.lost && !*said : stats.lost == 1);
  }
  CHECK_CONTAINS(said, "lost 1 host record: logged during the last delivery");
}

static void print_with_name(const gpulog_record *record, void *name) {
  printf("%s%s ", (const char *)name, record->message);
}

static void callbacks_run_in_order_and_stay_until_removed(void) {
  static char first[] = "a";
  static char second[] = "b";
  setenv("GPULOG_TEXT", "off", 1);
  CHECK_OK(gpulog_add_sink(print_with_name, first));
  CHECK_OK(gpulog_add_sink(print_with_name, second));
  start(NULL);
  log_numbers(0, 2);
  CHECK_OK(gpulog_shutdown());
  CHECK_OK(gpulog_remove_sink(print_with_name, first));
  start(NULL);
  LOG("2");
  CHECK_OK(gpulog_shutdown());
  fflush(stdout);
  CHECK_TEXT(contents("stdout"), "a0 b0 a1 b1 b2 ");
}

static void an_unwritable_path_fails_init_with_the_cause(void) {
  const char *const cases[][2] = {{"missing/run.log", "No such file"},
                                  {".", "Is a directory"},
                                  {"stdout/run.log", "Not a directory"},
                                  {"/dev/full", "No space left"}};
  gpulog_options options = plain_options();
  for (size_t i = 0; i < COUNT(cases); i++) {
    options.file = cases[i][0];
    CHECK_FAILS(gpulog_init(&options), GPULOG_ERROR_IO,
                text_of("cannot write the log file %s: %s", cases[i][0], cases[i][1]));
  }
  start("run.log");
  CHECK_OK(gpulog_shutdown());
}

static void count_messages(const gpulog_record *record, void *count) {
  *(int *)count += record->kind == GPULOG_KIND_MESSAGE;
}

/* A limit on file size stops a write partway, as a full disk does. Returns the first number of the
 * hundred that met it. */
static int log_until_the_disk_is_full(void) {
  struct rlimit limit;
  CHECK_EQUAL(getrlimit(RLIMIT_FSIZE, &limit), 0);
  signal(SIGXFSZ, SIG_IGN);
  CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20001, limit.rlim_max}), 0);
  int safe = 0;
  for (log_numbers(0, 100); gpulog_drain() == GPULOG_OK; log_numbers(safe, safe + 100))
    safe += 100;
  CHECK(safe > 0);
  return safe;
}

static void free_the_disk(void) {
  struct rlimit limit;
  CHECK_EQUAL(getrlimit(RLIMIT_FSIZE, &limit), 0);
  CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max}), 0);
}

static void a_full_disk_leaves_a_readable_file_and_spares_other_sinks(void) {
  int called = 0;
  start("run.log");
  CHECK_OK(gpulog_add_sink(count_messages, &called));
  const int safe = log_until_the_disk_is_full();
  LOG("one more");
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_IO);
  CHECK_CONTAINS(gpulog_last_error(), "cannot write the log file run.log: File too large");
  CHECK_EQUAL(occurrences(said, "cannot write"), 1);
  CHECK_FAILS(gpulog_shutdown(), GPULOG_ERROR_IO, "it lacks up to 10");
  free_the_disk();
  CHECK_EQUAL(called, safe + 101);
  CHECK_TEXT(read_log("run.log").messages, numbers(0, safe));
  CHECK(read_log("run.log").damaged);
}

static void a_disk_that_is_freed_is_written_again_with_the_gap_counted(void) {
  start("run.log");
  const int gap = log_until_the_disk_is_full() + 100;
  for (int i = 0; i < 7; i++) {
    log_numbers(gap + 3 * i, gap + 3 * i + 3);
    CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_IO);
  }
  free_the_disk();
  log_numbers(gap + 21, gap + 50);
  CHECK_OK(gpulog_drain());
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(occurrences(said, "cannot write"), 1);
  CHECK_EQUAL(occurrences(said, "run.log is being written again"), 1);
  const log_contents log = read_log("run.log");
  CHECK_TEXT(log.messages, text_of("%s%s", numbers(0, gap), numbers(gap + 21, gap + 50)));
  CHECK_CONTAINS(log.reports, "lost 21 records while the log could not be written");
  CHECK(!log.damaged);
}

static void text_that_cannot_be_written_is_an_error_and_spares_the_file(void) {
  gpulog_options options = plain_options();
  options.file = "run.log";
  options.text_stream = fopen("/dev/full", "w");
  CHECK_OK(gpulog_init(&options));
  LOG("one");
  CHECK_FAILS(gpulog_drain(), GPULOG_ERROR_IO, "cannot write the text: No space left");
  LOG("two");
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_IO);
  CHECK_TEXT(read_log("run.log").messages, "one\ntwo\n");
  CHECK_CONTAINS(read_log("run.log").reports, "cannot write the text");
}

static int terminal;

static void log_control_bytes(void) {
  CHECK_OK(gpulog_init(NULL));
  gpulog_host(GPULOG_LEVEL_ERROR, "%s", "\033]0;x\a\r\t\xc3\xa9\xff");
  gpulog_configure("\033[2J", "");
  CHECK_OK(gpulog_shutdown());
}

static void log_control_bytes_to_a_terminal(void) {
  CHECK(dup2(terminal, STDOUT_FILENO) >= 0 && dup2(terminal, STDERR_FILENO) >= 0);
  log_control_bytes();
  puts("$");
}

static const char *shown_on_a_terminal(void) {
  int screen = -1;
  struct termios raw = {0};
  cfmakeraw(&raw);
  CHECK_EQUAL(openpty(&screen, &terminal, NULL, &raw, NULL), 0);
  run(log_control_bytes_to_a_terminal);
  char shown[1000] = "";
  for (size_t size = 0; !strchr(shown, '$'); size++)
    CHECK(size + 1 < sizeof shown && read(screen, shown + size, 1) == 1);
  return text_of("%s", shown);
}

static void only_a_terminal_gets_escapes_and_colour(void) {
  setenv("GPULOG_PATTERN", "{message}", 1);
  run(log_control_bytes);
  CHECK_TEXT(contents("out"), "\033]0;x\a\r\t\xc3\xa9\xff\n");
  const char *shown = shown_on_a_terminal();
  CHECK_CONTAINS(shown, "\033[31m\\x1b]0;x\\x07\\x0d\t\xc3\xa9\\xff\033[0m\n");
  CHECK_CONTAINS(shown, "cannot change \"\\x1b[2J\"");
  setenv("NO_COLOR", "1", 1);
  shown = shown_on_a_terminal();
  CHECK_CONTAINS(shown, "\\x1b]0;x");
  CHECK_LACKS(shown, "\033");
}

ISOLATED_MAIN(TEST(a_drain_flushes_the_text_and_the_file), TEST(a_file_turns_the_text_off),
              TEST(a_replay_equals_the_live_text),
              TEST(a_callback_gets_typed_values_on_the_draining_thread),
              TEST(messages_that_workers_prepare_reach_their_own_records),
              TEST(what_a_callback_logs_at_shutdown_is_delivered_or_counted),
              TEST(callbacks_run_in_order_and_stay_until_removed),
              TEST(an_unwritable_path_fails_init_with_the_cause),
              TEST(a_full_disk_leaves_a_readable_file_and_spares_other_sinks),
              TEST(a_disk_that_is_freed_is_written_again_with_the_gap_counted),
              TEST(text_that_cannot_be_written_is_an_error_and_spares_the_file),
              TEST(only_a_terminal_gets_escapes_and_colour))
