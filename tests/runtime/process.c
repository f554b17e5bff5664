/* Exit, fork, and a process with no standard streams. */
#include "runtime/harness.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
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

static void log_late(void) {
  gpulog_host(GPULOG_LEVEL_TRACE, "unwanted");
  gpulog_host(GPULOG_LEVEL_DEBUG, "late");
}

static void log_and_shut_down_late(void) {
  log_late();
  CHECK_OK(gpulog_shutdown());
}

static gpulog_options late_options;

static void leave_shutdown_to_a_destructor(void) {
  atexit(log_late);
  atexit(log_and_shut_down_late);
  CHECK_OK(gpulog_init(&late_options));
  LOG("early");
}

static void what_destructors_log_goes_where_the_rest_went(void) {
  late_options = plain_options();
  late_options.level = GPULOG_LEVEL_DEBUG;
  late_options.file = "run.log";
  late_options.text = "stdout";
  run(leave_shutdown_to_a_destructor);
  CHECK_TEXT(contents("out"), "early\nlate\nlate\n");
  CHECK_TEXT(contents("err"), "");
  CHECK_TEXT(read_log("run.log").messages, "early\nlate\nlate\n");
  CHECK(!read_log("run.log").damaged);
}

static void close_the_stream_and_log(void) {
  fclose(late_options.text_stream);
  gpulog_host(GPULOG_LEVEL_INFO, "late");
}

static void leave_a_stream_to_a_destructor(void) {
  atexit(close_the_stream_and_log);
  late_options = plain_options();
  late_options.text_stream = fopen("text", "w");
  CHECK_OK(gpulog_init(&late_options));
  LOG("early");
}

static void but_not_to_a_stream_that_they_may_have_closed(void) {
  run(leave_a_stream_to_a_destructor);
  CHECK_TEXT(contents("text"), "early\n");
  CHECK_CONTAINS(contents("err"), "logged \"late\", but gpulog has ended with the program's exit");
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

static pthread_t worker;
static atomic_bool is_done;

static void *log_until_done(void *unused) {
  int count = 0;
  for (; !is_done; count++) {
    gpulog_host(GPULOG_LEVEL_INFO, "unwanted");
    gpulog_host(GPULOG_LEVEL_WARN, "%d", count);
    if (count == 1000)
      sem_post(&under_way);
  }
  printf("%d", count);
  return unused;
}

static void join_the_worker(void) {
  is_done = true;
  pthread_join(worker, NULL);
}

static void leave_a_thread_to_a_destructor(void) {
  atexit(join_the_worker);
  sem_init(&under_way, 0, 0);
  start("run.log");
  CHECK_EQUAL(pthread_create(&worker, NULL, log_until_done, NULL), 0);
  sem_wait(&under_way);
}

static void a_thread_that_logs_through_the_exit_loses_nothing(void) {
  setenv("GPULOG_LEVEL", "warn", 1);
  for (int i = 0; i < 5; i++) {
    run(leave_a_thread_to_a_destructor);
    CHECK_TEXT(contents("err"), "");
    CHECK(strcmp(read_log("run.log").messages,
                 numbers(0, (int)strtol(contents("out"), NULL, 10))) == 0);
  }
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
  LOG("from the child");
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
}

static void fork_with_records_in_the_ring(void) {
  start("run.log");
  log_numbers(0, 2);
  const pid_t child = fork_and_wait(use_the_parents_session);
  const log_contents own = read_log(text_of("run.pid%d.log", child));
  CHECK_TEXT(own.messages, "from the child\n");
  CHECK(!own.damaged);
  log_numbers(2, 4);
  CHECK_OK(gpulog_shutdown());
}

static void a_child_logs_as_its_parent_does_and_leaves_that_ones_records_alone(void) {
  setenv("GPULOG_TEXT", "stdout", 1);
  run(fork_with_records_in_the_ring);
  CHECK_TEXT(contents("out"), text_of("from the child\n%s", numbers(0, 4)));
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
              TEST(what_destructors_log_goes_where_the_rest_went),
              TEST(but_not_to_a_stream_that_they_may_have_closed),
              TEST(exit_leaves_a_sound_file_while_other_threads_log),
              TEST(a_thread_that_logs_through_the_exit_loses_nothing),
              TEST(a_handler_that_exits_loses_nothing),
              TEST(a_child_logs_as_its_parent_does_and_leaves_that_ones_records_alone),
              TEST(a_child_may_start_a_log_of_its_own),
              TEST(output_to_a_closed_stream_lands_in_nothing_of_gpulogs))
