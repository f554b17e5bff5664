/* The text, in a program that has signals, locks and streams of its own. */
#include "runtime/harness.h"

#include <gpulog/detail/private.h>

#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { MANY = 50000 }; /* several batches */

static void every_millisecond(void (*handler)(int)) {
  CHECK(!sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL));
  CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL));
}

static void ignore(int number) {
  (void)number;
}

static int pipe_flags;

static void log_into_a_slow_pipe(void) {
  int ends[2];
  CHECK(!pipe(ends));
  if (!fork()) {
    close(ends[1]);
    char bytes[4096];
    for (ssize_t size; (size = read(ends[0], bytes, sizeof bytes)) > 0; usleep(2000))
      CHECK_EQUAL(write(STDOUT_FILENO, bytes, (size_t)size), size);
    _exit(0);
  }
  CHECK(dup2(ends[1], STDOUT_FILENO) >= 0 && !fcntl(STDOUT_FILENO, F_SETFL, pipe_flags));
  static char buffer[1 << 20];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  start(NULL);
  every_millisecond(ignore);
  for (int i = 0; i < MANY; i += MANY / 2) {
    fputs(numbers(i, i + MANY / 4), stdout);
    log_numbers(i + MANY / 4, i + MANY / 2);
    CHECK_OK(gpulog_drain());
  }
}

static void no_signal_and_no_full_pipe_ends_the_text(void) {
  for (pipe_flags = 0; pipe_flags <= O_NONBLOCK; pipe_flags += O_NONBLOCK) {
    run(log_into_a_slow_pipe);
    CHECK(strcmp(contents("out"), numbers(0, MANY)) == 0);
  }
}

static void drain_under_the_lock_of(FILE *stream) {
  gpulog_options options = plain_options();
  options.text_stream = stream;
  alarm(100);
  CHECK_OK(gpulog_init(&options));
  flockfile(stream);
  fprintf(stream, "0\n");
  if (getenv("GPULOG_FLUSH"))
    fflush(stream);
  log_numbers(1, MANY);
  CHECK_OK(gpulog_drain());
  funlockfile(stream);
  CHECK_OK(gpulog_shutdown());
}

static void a_drain_may_hold_the_streams_lock(void) {
  drain_under_the_lock_of(stdout);
  CHECK(strcmp(contents("stdout"), numbers(0, MANY)) == 0);
  char *text = NULL;
  size_t size = 0;
  FILE *memory = open_memstream(&text, &size);
  drain_under_the_lock_of(memory);
  fclose(memory);
  CHECK(strcmp(text, numbers(0, MANY)) == 0);
  free(text);
}

static void also_while_gpulogs_own_thread_delivers(void) {
  setenv("GPULOG_FLUSH", "100us", 1);
  drain_under_the_lock_of(stdout);
  CHECK(strcmp(contents("stdout"), numbers(0, MANY)) == 0);
}

static void leave(int number) {
  (void)number;
  exit(0); /* NOLINT(bugprone-signal-handler): programs do, and that is the point. */
}

static void shut_down(void) {
  gpulog_host(GPULOG_LEVEL_INFO, "from a destructor");
  gpulog_shutdown();
}

/* Nobody reads the pipe, so the signal finds the drain at its write. */
static void exit_during_a_drain(void) {
  int ends[2];
  CHECK(!pipe(ends) && dup2(ends[1], STDOUT_FILENO) >= 0);
  atexit(shut_down);
  start("run.log");
  for (int i = 0; i < 100; i++)
    LOG("%1000d", i);
  signal(SIGALRM, leave);
  ualarm(200000, 0);
  gpulog_drain();
  FAIL("the drain returned");
}

static void exit_from_a_signal_handler_ends_the_program(void) {
  setenv("GPULOG_TEXT", "stdout", 1);
  run(exit_during_a_drain);
  CHECK_EQUAL(read_log("run.log.rescued").count, 101);
  setenv("GPULOG_RESCUE", "off", 1);
  run(exit_during_a_drain);
  CHECK_CONTAINS(contents("err"), "undelivered records are lost");
}

static void each_display_of_cuprintf_stands_alone(void) {
  FILE *full = fopen("/dev/full", "w");
  start(NULL);
  LOG("first");
  CHECK(gpulog_private_cuprintf_display(full, 0, NULL, 0, NULL) != 0);
  CHECK_CONTAINS(said, "No space");
  LOG("second");
  CHECK_EQUAL(gpulog_private_cuprintf_display(stdout, 0, NULL, 0, NULL), 0);
  LOG("third");
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "second\nthird\n");
  fclose(full);
}

/* Each writes far more than a pipe holds, in one delivery. */
static void processes_that_share_a_pipe_tear_no_line(void) {
  enum { WRITERS = 8, LINES = 20000 };
  int ends[2];
  CHECK_EQUAL(pipe(ends), 0);
  for (int writer = 0; writer < WRITERS; writer++) {
    if (fork())
      continue;
    dup2(ends[1], STDOUT_FILENO);
    start(NULL);
    for (int i = 0; i < LINES; i++)
      LOG("writer %d has line %d", writer, i);
    _exit((int)gpulog_shutdown());
  }
  close(ends[1]);
  FILE *lines = fdopen(ends[0], "r");
  int next[WRITERS] = {0};
  for (char line[100], expected[100]; fgets(line, sizeof line, lines);) {
    const unsigned writer = (unsigned)(line[strlen("writer ")] - '0') % WRITERS;
    snprintf(expected, sizeof expected, "writer %u has line %d\n", writer, next[writer]++);
    CHECK_TEXT(line, expected);
  }
  fclose(lines);
  for (int writer = 0; writer < WRITERS; writer++)
    CHECK(wait(NULL) > 0 && next[writer] == LINES);
}

ISOLATED_MAIN(TEST(processes_that_share_a_pipe_tear_no_line),
              TEST(no_signal_and_no_full_pipe_ends_the_text),
              TEST(a_drain_may_hold_the_streams_lock), TEST(also_while_gpulogs_own_thread_delivers),
              TEST(exit_from_a_signal_handler_ends_the_program),
              TEST(each_display_of_cuprintf_stands_alone))
