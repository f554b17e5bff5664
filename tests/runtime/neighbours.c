/* What gpulog leaves alone: other processes' records, and the program's files and children. */
#include "runtime/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void write_log(const char *message) {
  start("run.log");
  LOG("%s", message);
  CHECK_OK(gpulog_shutdown());
}

static void write_as_a_child(void) {
  write_log("child");
}

static void a_living_process_keeps_its_log_between_its_sessions(void) {
  write_log("first");
  const pid_t child = launch(write_as_a_child);
  CHECK_EQUAL(finish(child), 0);
  write_log("second");
  CHECK_TEXT(read_log("run.log").messages, "first\nsecond\n");
  CHECK_TEXT(read_log(text_of("run.pid%d.log", child)).messages, "child\n");
}

static int turn[2];

static void write_and_wait(void) {
  write_log("other");
  CHECK_EQUAL(read(turn[0], &(char){0}, 1), 1);
}

static void a_process_that_found_the_name_taken_keeps_off_it(void) {
  CHECK(!pipe(turn));
  const pid_t other = launch(write_and_wait);
  for (struct stat log; stat("run.log", &log) || !log.st_size;)
    usleep(1000);
  write_log("first");
  CHECK_EQUAL(write(turn[1], "", 1), 1);
  CHECK_EQUAL(finish(other), 0);
  write_log("second");
  CHECK_TEXT(read_log("run.log").messages, "other\n");
  CHECK_TEXT(read_log(text_of("run.pid%d.log", getpid())).messages, "first\nsecond\n");
}

static int text[2];

static void die_with_more_than_a_pipe_holds(void) {
  CHECK(dup2(text[1], STDOUT_FILENO) >= 0);
  setenv("GPULOG_TEXT", "stdout", 1);
  start("run.log");
  LOG("drained");
  CHECK_OK(gpulog_drain());
  log_numbers(0, 50000);
  _exit(0);
}

static void a_restart_leaves_a_rescue_that_is_under_way_alone(void) {
  CHECK(!pipe(text));
  const pid_t first = launch(die_with_more_than_a_pipe_holds);
  close(text[1]);
  CHECK_EQUAL(waitpid(first, NULL, 0), first);
  const pid_t second = launch(write_as_a_child);
  CHECK_EQUAL(waitpid(second, NULL, 0), second);
  for (char bytes[4096]; read(text[0], bytes, sizeof bytes) > 0;)
    continue;
  CHECK_TEXT(read_log("run.log").messages, "drained\n");
  CHECK_EQUAL(read_log("run.log.rescued").count, 50000);
  CHECK_TEXT(read_log(text_of("run.pid%d.log", second)).messages, "child\n");
}

static bool dies;

static void close_every_descriptor(void) {
  start("run.log");
  for (int i = STDERR_FILENO + 1; i < 100; i++)
    close(i);
  for (int i = STDERR_FILENO + 1; i < 100; i++)
    CHECK_EQUAL(open("mine", O_WRONLY | O_CREAT, 0666), i);
  LOG("alive");
  usleep(100000);
  if (dies)
    _exit(0);
  CHECK_OK(gpulog_configure("level", "debug"));
  CHECK_FAILS(gpulog_drain(), GPULOG_ERROR_IO, "the program has closed its descriptor");
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_IO);
  for (int i = STDERR_FILENO + 1; i < 100; i++)
    CHECK_EQUAL(close(i), 0);
}

static void a_descriptor_that_the_program_has_closed_is_not_used_again(void) {
  run(close_every_descriptor);
  CHECK_TEXT(contents("mine"), "");
  CHECK_TEXT(contents("err"), "");
  dies = true;
  run(close_every_descriptor);
  CHECK_TEXT(read_log("run.log.rescued").messages, "alive\n");
}

static void wait_for_all_children(void) {
  alarm(100);
  for (int i = 0; i < 3; i++) {
    start(NULL);
    CHECK(wait(NULL) < 0 && errno == ECHILD);
    CHECK_OK(gpulog_shutdown());
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
  }
  CHECK_TEXT(said, "");
}

static void die_as_a_subreaper(void) {
  CHECK_EQUAL(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  wait_for_all_children();
  int still = 0;
  CHECK(!prctl(PR_GET_CHILD_SUBREAPER, &still) && still);
  start(NULL);
  LOG("last");
  _exit(0);
}

static void a_subreaper_finds_no_child(void) {
  run(die_as_a_subreaper);
  CHECK_TEXT(contents("out"), "last\n");
}

ISOLATED_MAIN(TEST(a_living_process_keeps_its_log_between_its_sessions),
              TEST(a_process_that_found_the_name_taken_keeps_off_it),
              TEST(a_restart_leaves_a_rescue_that_is_under_way_alone),
              TEST(a_descriptor_that_the_program_has_closed_is_not_used_again),
              TEST(a_subreaper_finds_no_child))
