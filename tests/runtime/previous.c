/* What becomes of an earlier run's logs. */
#include "runtime/harness.h"

#include <signal.h>
#include <sys/stat.h>

static const char *name = "run.log", *message;

static void program(void) {
  start(name);
  LOG("%s", message);
  CHECK_OK(gpulog_drain());
  if (strcmp(message, "crash") == 0) {
    LOG("last words");
    kill(getpid(), SIGKILL);
  }
  CHECK_OK(gpulog_shutdown());
  fputs(said, stderr);
}

static void run_saying(const char *text) {
  message = text;
  CHECK_EQUAL(finish(launch(program)), strcmp(text, "crash") == 0 ? SIGKILL : 0);
}

static const char *shell(const char *command) {
  CHECK_EQUAL(system(text_of("(%s) >printed", command)), 0); /* NOLINT(cert-env33-c) */
  return contents("printed");
}

#define CHECK_FILES(names) CHECK_TEXT(shell("LC_ALL=C ls | grep run | xargs"), names "\n")
#define CHECK_LOG(path, text) CHECK_TEXT(read_log(path).messages, text "\n")

static mode_t mode_of(const char *path) {
  struct stat file;
  CHECK_EQUAL(stat(path, &file), 0);
  return file.st_mode & 0777;
}

static void a_restart_keeps_the_crash_and_the_next_replaces_it(void) {
  setenv("GPULOG_RESCUE", RESCUE, 1);
  run_saying("crash");
  run_saying("second");
  CHECK_FILES("previous-run.log previous-run.log.rescued run.log");
  CHECK_LOG("previous-run.log", "crash");
  CHECK_LOG("previous-run.log.rescued", "last words");
  CHECK_LOG("run.log", "second");
  run_saying("third");
  CHECK_FILES("previous-run.log run.log");
  CHECK_LOG("previous-run.log", "second");
}

static void a_private_log_stays_private(void) {
  umask(022);
  setenv("GPULOG_RESCUE", RESCUE, 1);
  run_saying("first");
  CHECK_EQUAL(mode_of("run.log"), 0644);
  CHECK_EQUAL(chmod("run.log", 0600), 0);
  run_saying("crash");
  CHECK_EQUAL(mode_of("run.log"), 0600);
  CHECK_EQUAL(mode_of("run.log.rescued"), 0600);
}

static void a_log_beside_a_private_one_is_private(void) {
  umask(022);
  setenv("GPULOG_RESCUE", "off", 1);
  start("run.log");
  message = "beside";
  for (mode_t mode = 0600; mode <= 0640; mode += 040) {
    CHECK_EQUAL(chmod("run.log", mode), 0);
    const pid_t id = launch(program);
    CHECK_EQUAL(finish(id), 0);
    CHECK_EQUAL(mode_of(text_of("run.pid%d.log", id)), mode);
  }
  CHECK_OK(gpulog_shutdown());
}

static void the_logs_of_other_processes_and_ranks_move_and_nothing_else(void) {
  run_saying("first");
  shell("for to in run.pid7 run.rank3 run.rank3.pid8 run.rank3.good run2 previous-run.pid1; do "
        "cp run.log $to.log; done; echo mine >run.pid9.log");
  run_saying("second");
  CHECK_FILES("previous-run.log previous-run.pid7.log previous-run.rank3.log "
              "previous-run.rank3.pid8.log run.log run.pid9.log run.rank3.good.log run2.log");
}

static void run_job(int size, const char *text) {
  setenv("WORLD_SIZE", text_of("%d", size), 1);
  for (int rank = size - 1; rank >= 0; rank--) {
    setenv("RANK", text_of("%d", rank), 1);
    run_saying(text);
  }
}

static void a_smaller_job_leaves_no_rank_of_the_larger(void) {
  run_job(4, "large");
  run_job(2, "small");
  CHECK_FILES("previous-run.rank0.log previous-run.rank1.log previous-run.rank2.log "
              "previous-run.rank3.log run.rank0.log run.rank1.log");
  CHECK_LOG("run.rank1.log", "small");
  CHECK_LOG("previous-run.rank1.log", "large");
}

static void a_name_may_look_like_a_pattern(void) {
  name = "run[1]+(*)%r.log";
  run_job(3, "large");
  unsetenv("RANK");
  run_saying("alone");
  run_saying("alone");
  CHECK_FILES("previous-run[1]+(*)0.log previous-run[1]+(*)1.log previous-run[1]+(*)2.log "
              "run[1]+(*)0.log");
}

static void the_tasks_of_an_array_leave_each_other_alone(void) {
  setenv("SLURM_PROCID", "0", 1);
  setenv("SLURM_NTASKS", "1", 1);
  for (int task = 2; task >= 0; task--) {
    setenv("GPULOG_RANK", text_of("%d", task), 1);
    run_saying("task");
  }
  CHECK_FILES("run.log run.rank1.log run.rank2.log");
}

static void a_log_that_is_being_written_is_never_replaced(void) {
  run_saying("first");
  start("previous-run.log");
  LOG("live");
  run_saying("second");
  CHECK_OK(gpulog_shutdown());
  CHECK_LOG("previous-run.log", "live");
  CHECK_LOG("run.log", "first\nsecond");
}

static void a_link_leads_to_the_new_log(void) {
  shell("mkdir far && ln -s far/real.log run.log");
  run_saying("first");
  CHECK_EQUAL(chmod("run.log", 0600), 0);
  run_saying("second");
  CHECK_LOG("far/previous-real.log", "first");
  CHECK_LOG("far/real.log", "second");
  CHECK_EQUAL(mode_of("run.log"), 0600);
}

static void a_log_that_cannot_move_is_added_to(void) {
  shell("echo mine >previous-run.log");
  run_saying("first");
  run_saying("second");
  CHECK_CONTAINS(contents("err"), "to previous-run.log: File exists. So this run adds to it");
  CHECK_LOG("run.log", "first\nsecond");
  CHECK_TEXT(contents("previous-run.log"), "mine\n");
}

static void with_a_limit_the_log_goes_on(void) {
  setenv("GPULOG_RESCUE", RESCUE, 1);
  setenv("GPULOG_FILE_LIMIT", "64K", 1);
  run_saying("crash");
  run_saying("second");
  run_saying("crash");
  CHECK_FILES("run.log run.log.rescued");
  CHECK_LOG("run.log", "crash\nsecond\ncrash");
  CHECK_LOG("run.log.rescued", "last words\nlast words");
}

ISOLATED_MAIN(TEST(a_restart_keeps_the_crash_and_the_next_replaces_it),
              TEST(a_private_log_stays_private), TEST(a_log_beside_a_private_one_is_private),
              TEST(the_logs_of_other_processes_and_ranks_move_and_nothing_else),
              TEST(a_smaller_job_leaves_no_rank_of_the_larger),
              TEST(a_name_may_look_like_a_pattern),
              TEST(the_tasks_of_an_array_leave_each_other_alone),
              TEST(a_log_that_is_being_written_is_never_replaced),
              TEST(a_link_leads_to_the_new_log), TEST(a_log_that_cannot_move_is_added_to),
              TEST(with_a_limit_the_log_goes_on))
