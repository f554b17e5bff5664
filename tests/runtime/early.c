/* Host records from before any gpulog_init, and programs that never call it. */
#include "runtime/harness.h"

#include <signal.h>
#include <sys/wait.h>

static void early_records_come_at_once_and_an_init_takes_over(void) {
  setenv("GPULOG_PATTERN", "{message}", 1);
  log_numbers(0, 3);
  CHECK_TEXT(contents("stdout"), numbers(0, 3));
  CHECK_EQUAL(gpulog_attach(), GPULOG_ERROR_USAGE);
  start("run.log");
  log_numbers(3, 5);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(read_log("run.log").messages, numbers(3, 5));
  CHECK_TEXT(contents("stdout"), numbers(0, 3));
}

static void early_records_meet_the_settings_of_the_environment(void) {
  setenv("GPULOG_LEVEL", "debug", 1);
  setenv("GPULOG_FILE", "run.log", 1);
  CHECK_OK(gpulog_host(GPULOG_LEVEL_TRACE, "trace"));
  CHECK_OK(gpulog_host(GPULOG_LEVEL_DEBUG, "debug"));
  start(NULL);
  log_numbers(0, 1);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(read_log("run.log").messages, text_of("debug\n%s", numbers(0, 1)));
}

static void log_and_exit(void) {
  setenv("GPULOG_PATTERN", "{message}", 1);
  log_numbers(0, 3);
}

static void log_after_a_failed_init(void) {
  gpulog_options options = plain_options();
  options.file = "no/such/folder";
  CHECK_EQUAL(gpulog_init(&options), GPULOG_ERROR_IO);
  log_and_exit();
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
}

static void log_and_fork(void) {
  log_and_exit();
  const pid_t child = fork();
  if (!child)
    exit(0);
  CHECK_EQUAL(waitpid(child, NULL, 0), child);
}

static void log_and_vanish(void) {
  log_and_exit();
  _exit(0);
}

static void with_no_init_they_come_once_however_the_program_ends(void) {
  void (*const programs[])(void) = {log_and_exit, log_and_fork, log_and_vanish,
                                    log_after_a_failed_init};
  for (size_t i = 0; i < COUNT(programs); i++) {
    run(programs[i]);
    CHECK_TEXT(contents("out"), numbers(0, 3));
    CHECK(programs[i] == log_after_a_failed_init || !*contents("err"));
  }
}

static int fatal_signal;

static void log_and_die(void) {
  log_and_exit();
  raise(fatal_signal);
}

static void no_signal_loses_them(void) {
  const int signals[] = {SIGABRT, SIGTERM, SIGKILL};
  setenv("GPULOG_FILE", "run.log", 1);
  setenv("GPULOG_TEXT", "stdout", 1);
  for (size_t i = 0; i < COUNT(signals); i++) {
    fatal_signal = signals[i];
    CHECK_EQUAL(WTERMSIG(finish(launch(log_and_die))), fatal_signal);
    CHECK_TEXT(contents("out"), numbers(0, 3));
    CHECK_TEXT(read_log("run.log").messages, numbers(0, 3));
  }
}

static void mark_before_and_after(void) {
  setenv("GPULOG_PATTERN", "{marks} {message}", 1);
  CHECK_OK(gpulog_mark(NULL, "step", 7));
  LOG("marked");
  CHECK_OK(gpulog_shutdown());
  for (int step = 0; step < 3; step++) {
    CHECK_EQUAL(gpulog_mark(NULL, "step", step), GPULOG_ERROR_USAGE);
    CHECK_CONTAINS(gpulog_last_error(), "gpulog_mark: gpulog is not started");
    CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
  }
}

static void a_mark_starts_gpulog_and_after_a_shutdown_complains_once(void) {
  run(mark_before_and_after);
  CHECK_TEXT(contents("out"), "step=7 marked\n");
  CHECK_EQUAL(occurrences(contents("err"), "gpulog_mark"), 1);
  CHECK_EQUAL(occurrences(contents("err"), "\n"), 2);
}

static void a_drain_starts_gpulog_and_an_init_takes_over(void) {
  log_and_exit();
  CHECK_OK(gpulog_drain());
  CHECK_TEXT(contents("stdout"), numbers(0, 3));
  log_numbers(3, 4);
  start("run.log");
  log_numbers(4, 6);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), numbers(0, 4));
  CHECK_TEXT(read_log("run.log").messages, numbers(4, 6));
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
}

static void a_shutdown_with_no_init_delivers(void) {
  log_and_exit();
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), numbers(0, 3));
}

ISOLATED_MAIN(TEST(early_records_come_at_once_and_an_init_takes_over),
              TEST(early_records_meet_the_settings_of_the_environment),
              TEST(with_no_init_they_come_once_however_the_program_ends),
              TEST(no_signal_loses_them),
              TEST(a_mark_starts_gpulog_and_after_a_shutdown_complains_once),
              TEST(a_drain_starts_gpulog_and_an_init_takes_over),
              TEST(a_shutdown_with_no_init_delivers))
