/* The log file's name, among ranks and other processes. */
#include "runtime/harness.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

static void write_log(const char *name, const char *message) {
  start(name);
  LOG("%s", message);
  CHECK_OK(gpulog_shutdown());
}

static void the_name_takes_the_process_the_host_and_the_rank(void) {
  struct utsname system;
  CHECK_EQUAL(uname(&system), 0);
  write_log("%p-%h-%r-%%p-%R.log", "no rank");
  CHECK(exists(text_of("%d-%s-0-%%p-0.log", getpid(), system.nodename)));
  gpulog_options options = plain_options();
  options.file = "%r.log";
  options.rank = 12;
  CHECK_OK(gpulog_init(&options));
  LOG("ranked");
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(read_log("12.log").rank, 12);
  CHECK_TEXT(said, "");
}

/* The outermost first, so that each is set inside those before it. */
static const char *const launchers[][2] = {
    {"SLURM_PROCID", "SLURM_NTASKS"}, {"PMIX_RANK", NULL},
    {"PMI_RANK", "PMI_SIZE"},         {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"RANK", "WORLD_SIZE"},           {"GPULOG_RANK", "WORLD_SIZE"}};

static void the_innermost_launcher_gives_the_rank(void) {
  for (int i = 0; i < (int)COUNT(launchers); i++) {
    setenv(launchers[i][0], text_of("%d", i + 1), 1);
    write_log("%r.log", launchers[i][0]);
    CHECK_EQUAL(read_log(text_of("%d.log", i + 1)).rank, i + 1);
  }
}

static void a_variable_that_is_no_rank_is_passed_over(void) {
  setenv("RANK", "captain", 1);
  setenv("PMI_RANK", "2", 1);
  write_log("%r.log", "two");
  CHECK_TEXT(read_log("2.log").messages, "two\n");
}

/* One after another, so that no lock can be what keeps them apart. */
static void ranks_that_forget_their_number_get_it_added(void) {
  for (size_t i = 0; i < COUNT(launchers); i++) {
    if (!launchers[i][1])
      continue;
    forget_said();
    setenv(launchers[i][1], "3", 1);
    for (int rank = 0; rank < 3; rank++) {
      setenv(launchers[i][0], text_of("%d", rank), 1);
      write_log(launchers[i][0], text_of("%d", rank));
    }
    for (int rank = 0; rank < 3; rank++)
      CHECK_TEXT(read_log(text_of("%s.rank%d", launchers[i][0], rank)).messages,
                 numbers(rank, rank + 1));
    CHECK(!exists(launchers[i][0]));
    CHECK_EQUAL(occurrences(said, "GPULOG_FILE has no %r"), 1);
  }
}

static void srun_gives_the_size_that_pmix_lacks(void) {
  setenv("SLURM_PROCID", "0", 1);
  setenv("SLURM_NTASKS", "2", 1);
  setenv("PMIX_RANK", "0", 1);
  write_log("run.log", "zero");
  CHECK_TEXT(read_log("run.rank0.log").messages, "zero\n");
}

static void a_job_of_one_keeps_the_name(void) {
  setenv("SLURM_PROCID", "0", 1);
  setenv("SLURM_NTASKS", "1", 1);
  write_log("run.log", "alone");
  CHECK_TEXT(read_log("run.log").messages, "alone\n");
  CHECK_TEXT(said, "");
}

static int started[2], may_end[2];

static void write_beside_others(void) {
  char byte = 0;
  close(may_end[1]);
  start("run.log");
  LOG("%d", getpid());
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(write(started[1], &byte, 1), 1);
  close(started[1]);
  CHECK_EQUAL(read(may_end[0], &byte, 1), 0);
  CHECK_OK(gpulog_shutdown());
  CHECK(!*said || strstr(said, text_of("so this one writes run.pid%d.log", getpid())));
}

static void processes_that_start_together_each_get_a_file(void) {
  pid_t ids[6];
  char byte = 0;
  CHECK(!pipe(started) && !pipe(may_end));
  for (size_t i = 0; i < COUNT(ids); i++)
    ids[i] = launch(write_beside_others);
  close(started[1]);
  for (size_t i = 0; i < COUNT(ids); i++)
    CHECK_EQUAL(read(started[0], &byte, 1), 1);
  close(may_end[1]);
  CHECK_EQUAL(finish(ids[0]), 0);
  int with_the_plain_name = 0;
  for (size_t i = 0; i < COUNT(ids); i++) {
    const char *own = text_of("run.pid%d.log", ids[i]);
    with_the_plain_name += !exists(own);
    log_contents log = read_log(exists(own) ? own : "run.log");
    CHECK_TEXT(log.messages, text_of("%d\n", ids[i]));
    CHECK(!log.damaged);
  }
  CHECK_EQUAL(with_the_plain_name, 1);
}

static void *unlock_soon(void *descriptor) {
  usleep(20000);
  close(*(int *)descriptor);
  return NULL;
}

/* A reader takes a shared lock for a moment, to see whether the log is still being written. */
static void a_reader_is_not_taken_for_another_writer(void) {
  setenv("GPULOG_RESCUE", "off", 1);
  int reader = open("run.log", O_RDONLY | O_CREAT, 0666);
  CHECK_EQUAL(flock(reader, LOCK_SH), 0);
  pthread_t thread;
  CHECK_EQUAL(pthread_create(&thread, NULL, unlock_soon, &reader), 0);
  write_log("run.log", "followed");
  pthread_join(thread, NULL);
  CHECK_TEXT(read_log("run.log").messages, "followed\n");
  CHECK_TEXT(said, "");
}

static void a_child_that_was_just_forked_does_not_hold_the_file(void) {
  setenv("GPULOG_RESCUE", "off", 1);
  CHECK_EQUAL(pipe(may_end), 0);
  start("run.log");
  /* This form runs no fork handlers, so the child stays as one that has not been scheduled yet. */
  pid_t id = _Fork();
  if (!id) {
    close(may_end[1]);
    _exit((int)read(may_end[0], &(char){0}, 1));
  }
  CHECK_OK(gpulog_shutdown());
  write_log("run.log", "again");
  close(may_end[1]);
  CHECK_EQUAL(waitpid(id, NULL, 0), id);
  CHECK_TEXT(said, "");
}

static void a_pipe_keeps_its_name_under_a_launcher(void) {
  setenv("RANK", "1", 1);
  CHECK_EQUAL(mkfifo("pipe", 0666), 0);
  int end = open("pipe", O_RDONLY | O_NONBLOCK);
  write_log("pipe", "piped");
  CHECK_EQUAL(dup2(end, STDIN_FILENO), STDIN_FILENO);
  CHECK_TEXT(read_log("-").messages, "piped\n");
  CHECK_TEXT(said, "");
}

static void a_descriptor_that_leads_to_a_file_is_written_as_a_stream(void) {
  setenv("RANK", "1", 1);
  write_log("/dev/fd/1", "redirected");
  CHECK_TEXT(read_log("stdout").messages, "redirected\n");
  CHECK_TEXT(said, "");
}

static void a_suffix_goes_before_the_extension(void) {
  const char *const cases[][2] = {{"run.gpulog", "run.rank1.gpulog"},
                                  {"a.b.c", "a.b.rank1.c"},
                                  {"./bare", "./bare.rank1"},
                                  {".hidden", ".hidden.rank1"},
                                  {"100%%.log", "100%.rank1.log"}};
  setenv("RANK", "1", 1);
  for (size_t i = 0; i < COUNT(cases); i++) {
    write_log(cases[i][0], "one");
    CHECK_TEXT(read_log(cases[i][1]).messages, "one\n");
  }
  CHECK_EQUAL(flock(open("bare.rank1", O_RDONLY), LOCK_EX), 0);
  write_log("bare", "two");
  CHECK_TEXT(read_log(text_of("bare.rank1.pid%d", getpid())).messages, "two\n");
}

static void with_no_size_rank_zero_keeps_the_name_and_the_others_say_theirs(void) {
  for (int rank = 0; rank < 3; rank++) {
    setenv("PMIX_RANK", text_of("%d", rank), 1);
    write_log("run.log", text_of("%d", rank));
  }
  CHECK_TEXT(read_log("run.log").messages, "0\n");
  CHECK_CONTAINS(said, "this one writes run.rank1.log");
  CHECK_CONTAINS(said, "this one writes run.rank2.log");
  CHECK_EQUAL(occurrences(said, "\n"), 2);
}

static void a_file_that_is_no_log_is_not_replaced(void) {
  const char *const texts[] = {"int main(void) {}\n", "x", "\x89PNG\r\n"};
  gpulog_options options = plain_options();
  options.file = "precious.c";
  for (size_t i = 0; i < COUNT(texts); i++) {
    FILE *file = fopen(options.file, "w");
    CHECK(file && fputs(texts[i], file) >= 0 && !fclose(file));
    CHECK_FAILS(gpulog_init(&options), GPULOG_ERROR_IO, "precious.c is not a gpulog log");
    CHECK_TEXT(contents(options.file), texts[i]);
  }
}

static void a_cut_or_empty_log_is_replaced(void) {
  const off_t sizes[] = {60, 8, 3, 0};
  write_log("run.log", "first");
  for (int i = 0; i < (int)COUNT(sizes); i++) {
    CHECK_EQUAL(truncate("run.log", sizes[i]), 0);
    write_log("run.log", text_of("%d", i));
    CHECK_TEXT(read_log("run.log").messages, numbers(i, i + 1));
    CHECK(!read_log("run.log").damaged);
  }
}

static void off_means_no_file_and_overrules_the_field(void) {
  setenv("GPULOG_FILE", "off", 1);
  write_log("field.log", "off");
  setenv("GPULOG_FILE", " None ", 1);
  write_log("field.log", "none");
  CHECK_TEXT(contents("stdout"), "off\nnone\n");
  CHECK(!exists("off") && !exists("None") && !exists("field.log"));
}

static void the_name_of_a_stream_is_refused_with_what_was_meant(void) {
  const char *const cases[][2] = {{"-", "stdout"}, {"stdout", "stdout"}, {"STDERR", "stderr"}};
  gpulog_options options = plain_options();
  for (size_t i = 0; i < COUNT(cases); i++) {
    options.file = cases[i][0];
    CHECK_FAILS(gpulog_init(&options), GPULOG_ERROR_SETTING,
                text_of("GPULOG_TEXT=%s for text, /dev/%s for the binary log, or ./%s for",
                        cases[i][1], cases[i][1], cases[i][0]));
  }
  write_log("./stderr", "a file");
  CHECK_TEXT(read_log("stderr").messages, "a file\n");
}

ISOLATED_MAIN(TEST(the_name_takes_the_process_the_host_and_the_rank),
              TEST(the_innermost_launcher_gives_the_rank),
              TEST(a_variable_that_is_no_rank_is_passed_over),
              TEST(ranks_that_forget_their_number_get_it_added), TEST(a_job_of_one_keeps_the_name),
              TEST(srun_gives_the_size_that_pmix_lacks),
              TEST(processes_that_start_together_each_get_a_file),
              TEST(a_reader_is_not_taken_for_another_writer),
              TEST(a_child_that_was_just_forked_does_not_hold_the_file),
              TEST(a_pipe_keeps_its_name_under_a_launcher),
              TEST(a_descriptor_that_leads_to_a_file_is_written_as_a_stream),
              TEST(a_suffix_goes_before_the_extension),
              TEST(with_no_size_rank_zero_keeps_the_name_and_the_others_say_theirs),
              TEST(a_file_that_is_no_log_is_not_replaced), TEST(a_cut_or_empty_log_is_replaced),
              TEST(off_means_no_file_and_overrules_the_field),
              TEST(the_name_of_a_stream_is_refused_with_what_was_meant))
