/* gpulog-rescue, and what a program that dies leaves behind. */
#include "runtime/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void segfault(void) {
  signal(SIGSEGV, SIG_DFL);
  *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void kill_the_group(void) {
  CHECK_EQUAL(getpgrp(), getpid());
  kill(0, SIGKILL);
}

static void interrupt_the_group(void) {
  CHECK_EQUAL(getpgrp(), getpid());
  signal(SIGINT, SIG_DFL);
  kill(0, SIGINT);
}

static void leave_at_once(void) {
  _exit(0);
}

static void become_another_program(void) {
  execlp("true", "true", NULL);
}

static void (*die)(void) = abort;

static void log_and_die(void) {
  start(NULL);
  log_numbers(0, 10);
  CHECK_OK(gpulog_drain());
  log_numbers(10, 1000);
  die();
  FAIL("the program lives");
}

static void each_kind_of_death_gives_the_rest_as_text_and_as_a_file(void) {
  const struct {
    void (*die)(void);
    int signal;
  } deaths[] = {{abort, SIGABRT},          {segfault, SIGSEGV},
                {kill_the_group, SIGKILL}, {interrupt_the_group, SIGINT},
                {leave_at_once, 0},        {become_another_program, 0}};
  setenv("GPULOG_FILE", "run.log", 1);
  setenv("GPULOG_TEXT", "stdout", 1);
  for (size_t i = 0; i < COUNT(deaths); i++) {
    die = deaths[i].die;
    CHECK_EQUAL(WTERMSIG(finish(launch(log_and_die))), deaths[i].signal);
    CHECK_TEXT(contents("out"), numbers(0, 1000));
    CHECK_CONTAINS(contents("err"), "gpulog-rescue saved 990 records in run.log.rescued\n");
    CHECK_TEXT(read_log("run.log").messages, numbers(0, 10));
    log_contents rescued = read_log("run.log.rescued");
    CHECK_TEXT(rescued.messages, numbers(10, 1000));
    CHECK_CONTAINS(rescued.reports, "saved 990 records");
    CHECK(!rescued.damaged);
  }
}

static void with_no_text_and_no_file_the_rest_goes_to_stderr(void) {
  setenv("GPULOG_TEXT", "off", 1);
  finish(launch(log_and_die));
  CHECK_TEXT(contents("out"), "");
  CHECK_CONTAINS(contents("err"), numbers(10, 1000));
}

static void die_with_text_on_a_full_disk(void) {
  CHECK(freopen("/dev/full", "w", stdout));
  start(NULL);
  LOG("last");
  abort();
}

static void it_does_not_claim_what_it_could_not_write(void) {
  finish(launch(die_with_text_on_a_full_disk));
  CHECK_CONTAINS(contents("err"), "could not save 1 record\n  cannot write the text: No space");
}

static void change_folder_and_rank_and_die(void) {
  CHECK(!mkdir("elsewhere", 0777) && !chdir("elsewhere"));
  CHECK_OK(gpulog_configure("rank", "4"));
  LOG("last");
  abort();
}

static void the_rescue_is_beside_the_log_and_has_the_latest_rank(void) {
  setenv("GPULOG_FILE", "run.log", 1);
  setenv("RANK", "3", 1);
  die = change_folder_and_rank_and_die;
  finish(launch(log_and_die));
  CHECK_TEXT(contents("out"), "");
  CHECK_TEXT(read_log("run.rank3.log.rescued").messages, "last\n");
  CHECK_EQUAL(read_log("run.rank3.log.rescued").rank, 4);
  CHECK_CONTAINS(contents("err"), "gpulog: rank 4: ");
}

static void drain_and_die(void) {
  CHECK_OK(gpulog_drain());
  abort();
}

static void with_nothing_left_it_is_silent(void) {
  setenv("GPULOG_FILE", "run.log", 1);
  die = drain_and_die;
  finish(launch(log_and_die));
  CHECK_TEXT(contents("err"), "");
  CHECK(!exists("run.log.rescued"));
}

static void it_can_be_turned_off(void) {
  setenv("GPULOG_RESCUE", "off", 1);
  finish(launch(log_and_die));
  CHECK_TEXT(contents("out"), numbers(0, 10));
  CHECK_TEXT(contents("err"), "");
}

/* The child lives until the rescue has been written. */
static void fork_a_survivor_and_die(void) {
  if (fork())
    abort();
  while (!strstr(contents("err"), "saved 990 records"))
    usleep(1000);
  _exit(0);
}

static void a_child_that_lives_on_does_not_delay_it(void) {
  die = fork_a_survivor_and_die;
  finish(launch(log_and_die));
  CHECK_TEXT(contents("out"), numbers(0, 1000));
}

static void the_program_sees_no_child_and_no_signal(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  start(NULL);
  CHECK_CONTAINS(contents("/proc/self/maps"), "memfd:gpulog");
  CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
  CHECK_OK(gpulog_shutdown());
  sigpending(&signals);
  CHECK(!sigismember(&signals, SIGCHLD));
}

static void close_pipes_and_die(void) {
  int ends[2];
  char byte = 0;
  CHECK_EQUAL(pipe2(ends, O_NONBLOCK), 0);
  CHECK(dup2(ends[1], STDIN_FILENO) >= 0 && dup2(ends[1], STDOUT_FILENO) >= 0);
  start("run.log");
  CHECK(!close(ends[1]) && !close(STDIN_FILENO) && !close(STDOUT_FILENO));
  CHECK_EQUAL(read(ends[0], &byte, 1), 0);
  LOG("closed");
  _exit(0);
}

static void it_holds_no_descriptor_that_it_does_not_write_to(void) {
  run(close_pipes_and_die);
  CHECK_TEXT(read_log("run.log.rescued").messages, "closed\n");
}

/* A script in its place writes down the process id that it will have. */
static void have_it_leave_its_id(void) {
  FILE *script = fopen("wrapper", "w");
  CHECK(script);
  fprintf(script, "#!/bin/sh\necho $$ >id\nexec '%s' \"$@\"\n", RESCUE);
  CHECK(!fclose(script) && !chmod("wrapper", 0777));
  setenv("GPULOG_RESCUE", "./wrapper", 1);
}

static pid_t its_id(void) {
  pid_t id = (pid_t)strtol(contents("id"), NULL, 10);
  CHECK(id > 1);
  return id;
}

static void signal_it_and_die(void) {
  const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  for (size_t i = 0; i < COUNT(signals); i++)
    CHECK_EQUAL(kill(its_id(), signals[i]), 0);
  abort();
}

static void it_outlives_the_signals_that_a_scheduler_sends_to_a_whole_job(void) {
  have_it_leave_its_id();
  die = signal_it_and_die;
  CHECK_EQUAL(WTERMSIG(finish(launch(log_and_die))), SIGABRT);
  CHECK_TEXT(contents("out"), numbers(0, 1000));
}

static void the_program_outlives_it(void) {
  have_it_leave_its_id();
  start(NULL);
  CHECK_EQUAL(kill(its_id(), SIGKILL), 0);
  LOG("alone");
  CHECK_OK(gpulog_configure("rank", "1"));
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "alone\n");
}

static int gone[2];

static void shut_down_and_live_on(void) {
  start(NULL);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(read(gone[0], &(char){0}, 1), 1);
}

static void it_ends_at_shutdown(void) {
  CHECK_EQUAL(pipe(gone), 0);
  pid_t program = launch(shut_down_and_live_on);
  int status = 0;
  pid_t first = wait(&status);
  CHECK(first > 0 && first != program && status == 0);
  CHECK_EQUAL(write(gone[1], "", 1), 1);
  CHECK_EQUAL(finish(program), 0);
}

static void a_path_that_does_not_work_is_told_once_and_logging_goes_on(void) {
  const char *const cases[][2] = {{"./missing", "it was not found"},
                                  {"./stdout", "Permission denied"},
                                  {"/bin/true", "it did not answer"}};
  for (int i = 0; i < (int)COUNT(cases); i++) {
    forget_said();
    setenv("GPULOG_RESCUE", cases[i][0], 1);
    start(NULL);
    start(NULL);
    LOG("%d", i);
    CHECK(!gpulog_shutdown() && !gpulog_shutdown());
    CHECK_CONTAINS(said, text_of("cannot start %s: %s", cases[i][0], cases[i][1]));
    CHECK_EQUAL(occurrences(said, "\n"), 1);
  }
  CHECK_TEXT(contents("stdout"), numbers(0, 3));
}

static struct progress { atomic_int logged, drained; } * progress;
static uint64_t random_state = 1;

static void log_and_drain_for_ever(void) {
  start("run.log");
  for (;;) {
    for (uint64_t left = 1 + next_random(&random_state) % 300; left; left--) {
      LOG("%d", (int)progress->logged);
      progress->logged++;
    }
    CHECK_OK(gpulog_drain());
    progress->drained = progress->logged;
  }
}

static void check_what_a_kill_left(void) {
  log_contents log = read_log("run.log");
  int written = (int)log.count;
  CHECK(written >= progress->drained);
  CHECK(strcmp(log.messages, numbers(0, written)) == 0);
  if (!exists("run.log.rescued")) {
    CHECK(written >= progress->logged);
    return;
  }
  log_contents rescued = read_log("run.log.rescued");
  /* A kill within the first call after a drain leaves only a report of the unfinished record. */
  int first = rescued.count ? (int)strtol(rescued.messages, NULL, 10) : written;
  int end = first + (int)rescued.count;
  CHECK(first >= progress->drained && first <= written && end >= progress->logged);
  CHECK_TEXT(rescued.messages, numbers(first, end));
  CHECK(!rescued.damaged);
}

static void a_kill_at_any_moment_loses_nothing_and_repeats_only_the_last_batch(void) {
  progress =
      mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(progress != MAP_FAILED);
  for (int trial = 0; trial < 60; trial++) {
    progress->logged = progress->drained = 0;
    pid_t id = launch(log_and_drain_for_ever);
    while (!progress->drained) {
      CHECK_EQUAL(waitpid(id, NULL, WNOHANG), 0);
      usleep(100);
    }
    usleep((useconds_t)(next_random(&random_state) % 5000));
    CHECK_EQUAL(kill(id, SIGKILL), 0);
    CHECK_EQUAL(WTERMSIG(finish(id)), SIGKILL);
    check_what_a_kill_left();
  }
}

static void write_to_a_closed_pipe(void) {
  int ends[2];
  CHECK(!pipe(ends) && !close(ends[0]) && dup2(ends[1], STDOUT_FILENO) >= 0);
  signal(SIGPIPE, SIG_DFL);
  start(NULL);
  log_numbers(0, 10);
  gpulog_drain();
}

static void it_is_silent_when_the_texts_reader_has_gone_unless_there_is_a_log(void) {
  CHECK_EQUAL(WTERMSIG(finish(launch(write_to_a_closed_pipe))), SIGPIPE);
  CHECK_TEXT(contents("err"), "");
  setenv("GPULOG_FILE", "run.log", 1);
  setenv("GPULOG_TEXT", "stdout", 1);
  CHECK_EQUAL(WTERMSIG(finish(launch(write_to_a_closed_pipe))), SIGPIPE);
  CHECK_CONTAINS(contents("err"), "saved 10 records in run.log.rescued");
}

enum { WRITERS = 4, EACH = 20000 };
static atomic_int *returned; /* calls of each writer, in memory that outlives the program */

static void *write_until_killed(void *own) {
  for (int i = 0; i < EACH; i++) {
    LOG("%d %d", (int)((atomic_int *)own - returned), i);
    *(atomic_int *)own = i + 1;
    if (i == EACH / 2 && returned[WRITERS]++)
      raise(SIGKILL);
  }
  return NULL;
}

static void die_among_writers(void) {
  pthread_t threads[WRITERS];
  start("run.log");
  for (int i = 0; i < WRITERS; i++)
    CHECK_EQUAL(pthread_create(&threads[i], NULL, write_until_killed, &returned[i]), 0);
  for (int i = 0; i < WRITERS; i++)
    pthread_join(threads[i], NULL);
}

static void a_half_written_record_hides_none_of_other_threads(void) {
  for (int round = 0; round < 10; round++) {
    returned = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK_EQUAL(WTERMSIG(finish(launch(die_among_writers))), SIGKILL);
    long next[WRITERS] = {0};
    for (char *at = (char *)read_log("run.log.rescued").messages; *at; at++) {
      const long writer = strtol(at, &at, 10);
      CHECK_EQUAL(strtol(at, &at, 10), next[writer]++);
    }
    for (int i = 0; i < WRITERS; i++)
      CHECK(next[i] == returned[i] || next[i] == returned[i] + 1);
  }
}

static void a_limit_on_file_sizes_is_named_as_the_cause(void) {
  const gpulog_options options = plain_options();
  CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4 << 20, 4 << 20}), 0);
  CHECK_FAILS(gpulog_init(&options), GPULOG_ERROR_MEMORY, "raise ulimit -f");
  CHECK_LACKS(said, "gpulog-rescue");
}

ISOLATED_MAIN(TEST(each_kind_of_death_gives_the_rest_as_text_and_as_a_file),
              TEST(with_no_text_and_no_file_the_rest_goes_to_stderr),
              TEST(the_rescue_is_beside_the_log_and_has_the_latest_rank),
              TEST(with_nothing_left_it_is_silent), TEST(it_can_be_turned_off),
              TEST(a_child_that_lives_on_does_not_delay_it),
              TEST(the_program_sees_no_child_and_no_signal),
              TEST(it_holds_no_descriptor_that_it_does_not_write_to), TEST(it_ends_at_shutdown),
              TEST(it_does_not_claim_what_it_could_not_write),
              TEST(it_outlives_the_signals_that_a_scheduler_sends_to_a_whole_job),
              TEST(the_program_outlives_it),
              TEST(a_path_that_does_not_work_is_told_once_and_logging_goes_on),
              TEST(a_kill_at_any_moment_loses_nothing_and_repeats_only_the_last_batch),
              TEST(it_is_silent_when_the_texts_reader_has_gone_unless_there_is_a_log),
              TEST(a_half_written_record_hides_none_of_other_threads),
              TEST(a_limit_on_file_sizes_is_named_as_the_cause))
