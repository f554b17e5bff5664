/* GPULOG_FILE_LIMIT. The linker leads the library's calls on files through here, so that a test can
 * measure the log, or be killed, between any two. */
#include "file/chunk.h"
#include "runtime/harness.h"

#include <gpulog/reader.h>

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { LIMIT = 64 << 10, STEP = 200 };

static bool watching, has_links = true, is_failing;
static size_t disk_size;      /* or 0 for the real one */
static atomic_int calls_left; /* the last is not made; 0 for no end */
static atomic_int rotations;
static int refused_ends; /* end marks that the disk is yet to have no room for */

static glob_t files_like(const char *pattern) {
  glob_t found = {0};
  glob(pattern, 0, NULL, &found);
  return found;
}

static size_t size_of_all(void) {
  glob_t files = files_like("run.log*");
  size_t total = 0;
  struct stat file;
  for (size_t i = 0; i < files.gl_pathc; i++)
    total += stat(files.gl_pathv[i], &file) ? 0 : (size_t)file.st_size;
  globfree(&files);
  return total;
}

static void before_call(void) {
  if (watching && size_of_all() > LIMIT)
    FAIL("the files take %zu bytes", size_of_all());
  if (calls_left && !--calls_left)
    kill(getpid(), SIGKILL);
}

static bool lacks_room(const struct iovec parts[2]) {
  if (refused_ends && parts[0].iov_len == GL_HEADER_SIZE && !parts[1].iov_len)
    return refused_ends--;
  return disk_size && size_of_all() + parts[0].iov_len + parts[1].iov_len > disk_size;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses) */
#define WRAP(type, name, parameters, arguments, error)                                             \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters {                                                                  \
    before_call();                                                                                 \
    const int refusal = error;                                                                     \
    return refusal ? (errno = refusal, -1) : __real_##name arguments;                              \
  }
WRAP(int, fchmod, (int file, mode_t mode), (file, mode), ++rotations < 0)
WRAP(int, flock, (int file, int how), (file, how), 0)
WRAP(int, link, (const char *from, const char *to), (from, to), has_links ? 0 : EPERM)
WRAP(int, rename, (const char *from, const char *to), (from, to), 0)
WRAP(int, unlink, (const char *path), (path), 0)
WRAP(ssize_t, sendmsg, (int to, const struct msghdr *what, int flags), (to, what, flags), 0)
WRAP(ssize_t, writev, (int to, const struct iovec *what, int count), (to, what, count),
     is_failing         ? EIO
     : lacks_room(what) ? ENOSPC
                        : 0)

int __wrap_statvfs(const char *path, struct statvfs *disk);
int __wrap_statvfs(const char *path, struct statvfs *disk) {
  *disk =
      (struct statvfs){.f_frsize = 1, .f_blocks = disk_size, .f_bavail = disk_size - size_of_all()};
  return !path;
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

static void start_with_limit(void) {
  setenv("GPULOG_FILE_LIMIT", "64K", 1);
  setenv("GPULOG_RESCUE", RESCUE, 1);
  start("run.log");
  watching = true;
}

/* Each number has noise after it, which cannot be compressed. */
static void log_bulky(int first, int end) {
  for (int i = first; i < end; i++) {
    const unsigned long long noise = (unsigned long long)i * 0x9e3779b97f4a7c15;
    LOG("%d %llx", i, noise * (noise >> 29));
  }
}

static void log_steps(int first, int end) {
  for (int i = first; i < end; i += STEP) {
    log_bulky(i, i + STEP);
    CHECK_OK(gpulog_drain());
  }
}

typedef struct span {
  int first, end;   /* of its numbers, among which none is missing */
  int rotated_away; /* by its notice */
  bool damaged;
} span;

static span span_of(const char *path) {
  const log_contents log = read_log(path);
  span found = {(int)strtol(log.messages, NULL, 10), .damaged = log.damaged};
  found.end = found.first;
  for (const char *line = log.messages; *line; line = strchr(line, '\n') + 1)
    CHECK_EQUAL(strtol(line, NULL, 10), found.end++);
  CHECK(occurrences(log.reports, "rotated away") <= 1);
  if (strstr(log.reports, "earlier records were rotated away by GPULOG_FILE_LIMIT"))
    found.rotated_away = (int)strtol(log.reports + strlen("gpulog: "), NULL, 10);
  return found;
}

static void check_ends_with(int end) {
  const span all = span_of("run.log");
  CHECK(all.first > 0 && !all.damaged);
  CHECK_EQUAL(all.rotated_away, all.first);
  CHECK_EQUAL(all.end, end);
  CHECK(size_of_all() <= LIMIT && size_of_all() > LIMIT * 2 / 3);
}

static const char *output_of(const char *command) {
  CHECK_EQUAL(system(text_of("%s >printed", command)), 0); /* NOLINT(cert-env33-c) */
  return contents("printed");
}

static void parts_open_alone_and_replay_together(void) {
  start_with_limit();
  log_steps(0, 20000);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(said, "");
  check_ends_with(20000);
  glob_t parts = files_like("run.log.part*");
  int next = span_of("run.log").first;
  CHECK(parts.gl_pathc >= 5);
  for (size_t i = 0; i < parts.gl_pathc; i++) {
    const span one = span_of(parts.gl_pathv[i]);
    CHECK(one.first == next && one.rotated_away == next && !one.damaged);
    next = one.end;
  }
  globfree(&parts);
  CHECK_TEXT(output_of(DUMP " run.log*"), output_of(DUMP " run.log"));
  CHECK_EQUAL(rename("run.log", "newest"), 0);
  CHECK_EQUAL(span_of("newest").first, next);
}

static void one_delivery_may_be_far_larger_than_the_limit(void) {
  start_with_limit();
  log_bulky(0, 40000);
  CHECK_OK(gpulog_shutdown());
  check_ends_with(40000);
}

static void later_sessions_go_on_within_the_limit(void) {
  for (int i = 0; i < 12000; i += 3 * STEP) {
    start_with_limit();
    log_steps(i, i + 3 * STEP);
    CHECK_OK(gpulog_shutdown());
  }
  check_ends_with(12000);
}

static void log_much(void) {
  start_with_limit();
  log_steps(0, 10000);
}

static void a_new_run_with_no_limit_moves_the_parts_and_nothing_else(void) {
  run(log_much);
  fclose(fopen("run.log.partial", "w"));
  output_of("(echo mine >run.log.part999999)");
  start("run.log");
  CHECK(span_of("previous-run.log").first < 8000 && span_of("previous-run.log").end == 10000);
  LOG("anew");
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(output_of("LC_ALL=C ls run.log*"), "run.log\nrun.log.part999999\nrun.log.partial\n");
  CHECK_TEXT(read_log("run.log").messages, "anew\n");
}

static void the_user_may_remove_the_files_and_the_program_change_its_folder(void) {
  start_with_limit();
  log_steps(0, 4000);
  output_of("rm run.log*");
  CHECK(!mkdir("elsewhere", 0777) && !chdir("elsewhere"));
  log_steps(4000, 16000);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(chdir(".."), 0);
  check_ends_with(16000);
}

static void a_disk_may_fail_at_any_point_of_a_part(void) {
  setenv("GPULOG_FILE_LIMIT", "256K", 1);
  setenv("GPULOG_RESCUE", "off", 1);
  start("run.log");
  int logged = 0;
  for (; rotations < 6; logged += 4 * STEP) {
    for (int i = 0; i < 4; i++) {
      is_failing = i == 1 || i == 2;
      log_bulky(0, STEP);
      CHECK_EQUAL(gpulog_drain(), is_failing ? GPULOG_ERROR_IO : GPULOG_OK);
    }
  }
  CHECK_OK(gpulog_shutdown());
  const log_contents log = read_log("run.log");
  size_t lost = 0;
  for (const char *at = log.reports; (at = strstr(at, "gpulog: lost ")); at++)
    lost += strtoul(at + strlen("gpulog: lost "), NULL, 10);
  CHECK(lost && !log.damaged && !exists("run.log.part-next"));
  CHECK_EQUAL(log.count + lost, logged);
}

static void a_disk_that_is_smaller_than_the_limit_keeps_the_newest(void) {
  disk_size = 1 << 20;
  setenv("GPULOG_FILE_LIMIT", "1G", 1);
  setenv("GPULOG_RESCUE", "off", 1);
  start("run.log");
  log_steps(0, 300000);
  CHECK_OK(gpulog_shutdown());
  const span all = span_of("run.log");
  CHECK(all.first > 0 && !all.damaged);
  CHECK_EQUAL(all.rotated_away, all.first);
  CHECK_EQUAL(all.end, 300000);
  CHECK(size_of_all() > disk_size * 2 / 3);
  disk_size = size_of_all();
  start("run.log");
  log_steps(300000, 300000 + STEP);
  CHECK_EQUAL(span_of("run.log").end, 300000 + STEP);
}

static void an_end_mark_makes_room_for_itself_too(void) {
  start_with_limit();
  int logged = 0;
  for (; rotations < 4 || refused_ends; logged += STEP) {
    refused_ends = rotations == 3;
    log_steps(logged, logged + STEP);
  }
  refused_ends = 1;
  CHECK_OK(gpulog_shutdown());
  const span all = span_of("run.log");
  CHECK(!all.damaged && !refused_ends);
  CHECK_EQUAL(all.end, logged);
}

static void a_part_that_was_removed_is_named_and_hides_no_other(void) {
  start_with_limit();
  log_steps(0, 4000);
  CHECK_OK(gpulog_shutdown());
  const span gone = span_of("run.log.part000002");
  CHECK_EQUAL(unlink("run.log.part000002"), 0);
  const log_contents rest = read_log("run.log");
  CHECK(rest.damaged);
  CHECK_EQUAL(rest.count, 4000 - (gone.end - gone.first));
  const char *checked = output_of("(" DUMP " --check run.log 2>&1; echo status $?)");
  CHECK_CONTAINS(checked, text_of("%d records are missing, since ", gone.end - gone.first));
  CHECK_CONTAINS(checked, "run.log.part000002 has been removed");
  CHECK_CONTAINS(checked, "status 3");
  log_much();
  CHECK(!exists("run.log.part000001"));
}

static void log_ten_steps_more(void) {
  const int end = exists("run.log") ? span_of("run.log").end : 0;
  start_with_limit();
  log_steps(end, end + 10 * STEP);
}

static void later_runs_go_on_within_the_limit(void) {
  for (int i = 0; i < 6; i++)
    run(log_ten_steps_more);
  check_ends_with(60 * STEP);
}

static int fatal_call;
static int *logged_so_far; /* shared with the program */

/* The log is at its limit by the time that the count of calls begins. */
static void log_until_killed(void) {
  start_with_limit();
  watching = false;
  for (int i = 0; rotations < 12; i += STEP) {
    log_bulky(i, i + STEP);
    *logged_so_far = i + STEP;
    if (rotations == 10 && !calls_left)
      calls_left = fatal_call;
    CHECK_OK(gpulog_drain());
  }
  calls_left = 0;
}

static void kill_at_each_call(void) {
  logged_so_far =
      mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(logged_so_far != MAP_FAILED);
  for (fatal_call = 1; finish(launch(log_until_killed)); fatal_call++) {
    CHECK_CONTAINS(contents("err"), "gpulog-rescue saved");
    const span log = span_of("run.log");
    const span rest = span_of("run.log.rescued");
    CHECK_EQUAL(log.rotated_away, log.first);
    CHECK(rest.first <= log.end && !rest.damaged && !exists("run.log.part-next"));
    CHECK_EQUAL(rest.end, *logged_so_far);
    CHECK(size_of_all() <= LIMIT && size_of_all() > LIMIT * 2 / 3);
    output_of("rm run.log*");
  }
  CHECK(fatal_call > 12);
}

static void a_kill_at_any_moment_loses_nothing(void) {
  kill_at_each_call();
}

static void nor_does_it_where_there_are_no_hard_links(void) {
  has_links = false;
  kill_at_each_call();
}

static void die_with_a_backlog(void) {
  log_much();
  log_bulky(10000, 30000);
  kill(getpid(), SIGKILL);
}

static void what_is_rescued_shares_the_limit(void) {
  CHECK_EQUAL(finish(launch(die_with_a_backlog)), SIGKILL);
  const span rest = span_of("run.log.rescued");
  CHECK_EQUAL(rest.rotated_away, rest.first - 10000);
  CHECK_EQUAL(rest.end, 30000);
  CHECK_EQUAL(span_of("run.log").end, 10000);
  CHECK(size_of_all() <= LIMIT && size_of_all() > LIMIT * 2 / 3);
  start("run.log");
  CHECK_TEXT(output_of("ls run.log*"), "run.log\n");
}

static void a_reader_that_falls_behind_is_told_how_far(void) {
  start_with_limit();
  log_steps(0, STEP);
  gpulog_reader *reader = NULL;
  const gpulog_record *record = NULL;
  CHECK_OK(gpulog_reader_open("run.log", &reader));
  log_steps(STEP, 20000);
  CHECK_OK(gpulog_shutdown());
  int read = 0;
  while (gpulog_reader_next(reader, &record) == GPULOG_OK)
    read++;
  const int first = span_of("run.log").first;
  CHECK_CONTAINS(gpulog_reader_error(reader),
                 text_of(": %d records were rotated away before they could be read", first - read));
  CHECK_OK(gpulog_reader_next(reader, &record));
  CHECK_EQUAL(record->arguments[0].value.i, first);
  gpulog_reader_close(reader);
}

static int to_follower[2], to_program[2];

/* It takes each step when the follower has shown the last. */
static void log_in_many_sessions(void) {
  char byte = 0;
  for (int i = 0; i < 12000; i += 3 * STEP) {
    start_with_limit();
    log_steps(i, i + 3 * STEP);
    CHECK_OK(gpulog_shutdown());
    CHECK(write(to_follower[1], "", 1) == 1 && read(to_program[0], &byte, 1) == 1);
  }
}

static void follow_crosses_rotations_and_sessions_until_the_program_ends(void) {
  CHECK(!pipe(to_follower) && !pipe(to_program));
  const pid_t program = launch(log_in_many_sessions);
  char line[100];
  CHECK_EQUAL(read(to_follower[0], line, 1), 1);
  FILE *shown = popen(DUMP " -f --pattern {message} run.log", "r"); /* NOLINT(cert-env33-c) */
  int next = 0;
  while (fgets(line, sizeof line, shown)) {
    CHECK_EQUAL(strtol(line, NULL, 10), next++);
    if (next % (3 * STEP) == 0)
      CHECK_EQUAL(write(to_program[1], "", 1), 1);
  }
  CHECK_EQUAL(pclose(shown), 0);
  CHECK_EQUAL(next, 12000);
  CHECK_EQUAL(finish(program), 0);
  check_ends_with(12000);
}

ISOLATED_MAIN(TEST(parts_open_alone_and_replay_together),
              TEST(one_delivery_may_be_far_larger_than_the_limit),
              TEST(later_sessions_go_on_within_the_limit), TEST(later_runs_go_on_within_the_limit),
              TEST(a_new_run_with_no_limit_moves_the_parts_and_nothing_else),
              TEST(a_disk_that_is_smaller_than_the_limit_keeps_the_newest),
              TEST(an_end_mark_makes_room_for_itself_too),
              TEST(a_part_that_was_removed_is_named_and_hides_no_other),
              TEST(the_user_may_remove_the_files_and_the_program_change_its_folder),
              TEST(a_disk_may_fail_at_any_point_of_a_part),
              TEST(a_kill_at_any_moment_loses_nothing),
              TEST(nor_does_it_where_there_are_no_hard_links),
              TEST(what_is_rescued_shares_the_limit),
              TEST(a_reader_that_falls_behind_is_told_how_far),
              TEST(follow_crosses_rotations_and_sessions_until_the_program_ends))
