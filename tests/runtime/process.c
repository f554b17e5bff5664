/* Exit, fork, and a process with no standard streams. */
#include "runtime/harness.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

static void log_and_leave(void) {
  start("run.log");
  start("run.log");
  log_numbers(0, 100);
}

static void a_program_with_no_shutdown_gets_its_records_at_exit(void) {
  setenv("GPULOG_TEXT", "stdout", 1);
  for (int rescue = 0; rescue < 2; rescue++) {
    setenv("GPULOG_RESCUE", rescue ? "on" : "off", 1);
    run(log_and_leave);
    CHECK_TEXT(contents("out"), numbers(0, 100));
    CHECK_TEXT(contents("err"), "");
    CHECK_TEXT(read_log("run.log").messages, numbers(0, 100));
    CHECK(!read_log("run.log").damaged && !exists("run.log.rescued"));
  }
}

static void log_and_shut_down_late(void) {
  gpulog_host(GPULOG_LEVEL_INFO, "late");
  CHECK_OK(gpulog_shutdown());
}

static void leave_shutdown_to_a_destructor(void) {
  atexit(log_and_shut_down_late);
  start(NULL);
  LOG("early");
}

static void a_destructor_may_shut_down_and_is_told_of_what_it_logs_too_late(void) {
  run(leave_shutdown_to_a_destructor);
  CHECK_TEXT(contents("out"), "early\n");
  CHECK_CONTAINS(contents("err"), "logged \"late\", but gpulog has ended with the program's exit");
  CHECK_EQUAL(occurrences(contents("err"), "\n"), 1);
}

static sem_t under_way;

static void *log_for_ever(void *unused) {
  for (int i = 0;; i++) {
    gpulog_host(GPULOG_LEVEL_INFO, "%d", i);
    if (i == 1000)
      sem_post(&under_way);
  }
  return unused;
}

static void leave_while_a_thread_logs(void) {
  pthread_t thread;
  sem_init(&under_way, 0, 0);
  start("run.log");
  CHECK_EQUAL(pthread_create(&thread, NULL, log_for_ever, NULL), 0);
  pthread_detach(thread);
  sem_wait(&under_way);
}

static void exit_leaves_a_sound_file_while_other_threads_log(void) {
  setenv("GPULOG_FLUSH", "1ms", 1);
  run(leave_while_a_thread_logs);
  log_contents log = read_log("run.log");
  CHECK(log.count > 1000 && !log.damaged);
  CHECK(strcmp(log.messages, numbers(0, (int)log.count)) == 0);
}

static void exit_now(gpulog_status status, const char *text, void *context) {
  (void)status, (void)text, (void)context;
  exit(0);
}

static void exit_from_the_handler(void) {
  gpulog_options options = plain_options();
  options.handler = exit_now;
  CHECK_OK(gpulog_init(&options));
  log_numbers(0, 3);
  gpulog_configure("nothing", "");
  FAIL("the handler was not called");
}

static void a_handler_that_exits_loses_nothing(void) {
  run(exit_from_the_handler);
  CHECK_TEXT(contents("out"), numbers(0, 3));
}

static pid_t fork_and_wait(void (*child)(void)) {
  pid_t id = fork();
  if (!id) {
    child();
    exit(0);
  }
  int status = 0;
  CHECK(waitpid(id, &status, 0) == id && status == 0);
  return id;
}

static void use_the_parents_session(void) {
  CHECK_EQUAL(gpulog_host(GPULOG_LEVEL_INFO, "from the child"), GPULOG_ERROR_USAGE);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
}

static void fork_with_records_in_the_ring(void) {
  start("run.log");
  log_numbers(0, 2);
  fork_and_wait(use_the_parents_session);
  log_numbers(2, 4);
  CHECK_OK(gpulog_shutdown());
}

static void a_child_leaves_its_parents_records_alone(void) {
  setenv("GPULOG_TEXT", "stdout", 1);
  run(fork_with_records_in_the_ring);
  CHECK_TEXT(contents("out"), numbers(0, 4));
  CHECK_TEXT(read_log("run.log").messages, numbers(0, 4));
  CHECK(!read_log("run.log").damaged);
  CHECK_CONTAINS(contents("err"), "this process is a fork");
}

static void start_in_the_child(void) {
  start("run.log");
  LOG("child");
}

static void a_child_may_start_a_log_of_its_own(void) {
  start("run.log");
  LOG("parent");
  pid_t child = fork_and_wait(start_in_the_child);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(read_log("run.log").messages, "parent\n");
  CHECK_TEXT(read_log(text_of("run.pid%d.log", child)).messages, "child\n");
}

static void log_with_no_standard_streams(void) {
  for (int i = 0; i <= STDERR_FILENO; i++)
    close(i);
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.file = "run.log";
  CHECK_OK(gpulog_init(&options));
  for (int i = 0; i < 3; i++) {
    LOG("%d", i);
    printf("%5000d", i);
    fflush(stdout);
    fprintf(stderr, "%5000d", i);
    CHECK_OK(gpulog_drain());
  }
  CHECK_OK(gpulog_shutdown());
}

static void output_to_a_closed_stream_lands_in_nothing_of_gpulogs(void) {
  for (int rescue = 0; rescue < 2; rescue++) {
    setenv("GPULOG_RESCUE", rescue ? "on" : "off", 1);
    run(log_with_no_standard_streams);
    CHECK_TEXT(read_log("run.log").messages, numbers(0, 3));
    CHECK(!read_log("run.log").damaged && !exists("run.log.rescued"));
  }
}

ISOLATED_MAIN(TEST(a_program_with_no_shutdown_gets_its_records_at_exit),
              TEST(a_destructor_may_shut_down_and_is_told_of_what_it_logs_too_late),
              TEST(exit_leaves_a_sound_file_while_other_threads_log),
              TEST(a_handler_that_exits_loses_nothing),
              TEST(a_child_leaves_its_parents_records_alone),
              TEST(a_child_may_start_a_log_of_its_own),
              TEST(output_to_a_closed_stream_lands_in_nothing_of_gpulogs))
