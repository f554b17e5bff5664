/* GPULOG_CONTROL and GPULOG_RATE, in programs that never drain. */
#include "runtime/harness.h"

#include <gpulog/detail/private.h>

#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>

#define AWAIT(condition)                                                                           \
  for (int waited_ms = 0; !(condition); waited_ms++, usleep(1000))                                 \
  CHECK(waited_ms < 60000)

static atomic_int messages, skipped, changes, warnings;

static void count(const gpulog_record *record, void *context) {
  (void)context;
  messages += record->kind == GPULOG_KIND_MESSAGE;
  skipped += record->kind == GPULOG_KIND_SKIPPED ? (int)record->arguments[0].value.u : 0;
  changes += record->kind == GPULOG_KIND_REPORT && record->level == GPULOG_LEVEL_INFO;
  warnings += record->kind == GPULOG_KIND_REPORT && record->level == GPULOG_LEVEL_WARN;
}

/* As an editor does. */
static void save_bytes(const char *bytes, size_t size) {
  FILE *file = fopen("control.new", "w");
  CHECK(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
  CHECK_EQUAL(rename("control.new", "control"), 0);
}

static void save(const char *text) {
  save_bytes(text, strlen(text));
}

static void start_with(const char *variable, const char *value) {
  setenv(variable, value, 1);
  CHECK_OK(gpulog_add_sink(count, NULL));
  start("run.log");
}

static gpulog_level level_now(void) {
  /* An edit is applied under the lock that this takes. */
  CHECK_OK(gpulog_configure("thread", "all"));
  gpulog_level level = GPULOG_LEVEL_TRACE;
  while (level < GPULOG_LEVEL_OFF && !gpulog_private_wanted(level, __FILE__, 1))
    level++;
  return level;
}

static void edits_take_effect_and_are_noted_in_the_log(void) {
  setenv("GPULOG_LEVEL", "warn", 1);
  start_with("GPULOG_CONTROL", "control");
  CHECK(!mkdir("elsewhere", 0777) && !chdir("elsewhere") && !symlink("..", "back"));
  FILE *file = fopen("back/control", "w");
  CHECK(file && fputs("level=debug\n", file) >= 0 && !fclose(file));
  AWAIT(level_now() == GPULOG_LEVEL_DEBUG);
  CHECK_EQUAL(chdir(".."), 0);
  gpulog_host(GPULOG_LEVEL_DEBUG, "shown");
  AWAIT(messages == 1);
  save("level=debug\nsite=other.cu:88\n");
  AWAIT(level_now() == GPULOG_LEVEL_OFF);
  CHECK_EQUAL(unlink("control"), 0);
  AWAIT(level_now() == GPULOG_LEVEL_WARN);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(said, "");
  CHECK_TEXT(read_log("run.log").reports, "gpulog: GPULOG_CONTROL sets GPULOG_LEVEL=debug\n"
                                          "gpulog: GPULOG_CONTROL sets GPULOG_SITE=other.cu:88\n"
                                          "gpulog: GPULOG_CONTROL no longer sets GPULOG_LEVEL\n"
                                          "gpulog: GPULOG_CONTROL no longer sets GPULOG_SITE\n");
}

static void files_are_taken_as_people_save_them(void) {
  const char *const files[] = {"level=debug",
                               "\xef\xbb\xbflevel=debug\r\n",
                               "\r# for the outage\r\r\tLevel = DEBUG  # not trace\r",
                               "level=error\nlevel=debug\n",
                               "GPULOG_LEVEL='debug'\n",
                               "export GPULOG_LEVEL=\"debug\"\n",
                               "site=\nkernel = all\nlevel=debug\n#level=trace"};
  setenv("GPULOG_CONTROL", "control", 1);
  for (size_t i = 0; i < COUNT(files); i++) {
    save(files[i]);
    start(NULL);
    CHECK_EQUAL(level_now(), GPULOG_LEVEL_DEBUG);
    CHECK_OK(gpulog_shutdown());
    CHECK_TEXT(said, "");
  }
}

static void a_bad_line_gets_one_warning_and_changes_nothing(void) {
  const char *const cases[][2] = {{"level=debgu", "GPULOG_LEVEL=\"debgu\" is not valid"},
                                  {"levle=trace", "cannot change \"levle\": use level, site"},
                                  {"level: trace", "use NAME=VALUE"},
                                  {"ring=1M", "cannot change \"ring\""}};
  save("level=debug");
  start_with("GPULOG_CONTROL", "control");
  for (int i = 0; i < (int)COUNT(cases); i++) {
    /* The line stays through a second edit. */
    for (int edit = 1; edit <= 2; edit++) {
      save(text_of("%s\nblock=%d\n", cases[i][0], edit));
      AWAIT(changes == 1 + 2 * i + edit);
      CHECK_EQUAL(level_now(), GPULOG_LEVEL_DEBUG);
    }
    CHECK_EQUAL(warnings, i + 1);
    CHECK_CONTAINS(said, text_of("/control: the line \"%s\" is ignored: ", cases[i][0]));
    CHECK_CONTAINS(said, cases[i][1]);
  }
  save("ring=1M\nlevel=trace\n");
  AWAIT(level_now() == GPULOG_LEVEL_TRACE);
  save("ring=1M\n");
  AWAIT(level_now() == GPULOG_LEVEL_INFO);
  CHECK_EQUAL(occurrences(said, "is ignored"), COUNT(cases));
}

static void a_file_that_cannot_be_read_changes_nothing(void) {
  static char large[40 << 10];
  memset(large, '#', sizeof large);
  save("level=debug");
  start_with("GPULOG_CONTROL", "control");
  save_bytes("\xff\xfel\0e\0", 6);
  AWAIT(warnings == 1);
  save_bytes(large, sizeof large);
  AWAIT(warnings == 2);
  CHECK(!mkfifo("control.new", 0666) && !rename("control.new", "control"));
  AWAIT(warnings == 3);
  CHECK_EQUAL(level_now(), GPULOG_LEVEL_DEBUG);
  CHECK_CONTAINS(said, "so nothing changes: it is not text in UTF-8");
  CHECK_CONTAINS(said, "so nothing changes: File too large");
}

static void each_site_has_its_own_rate_and_the_rest_are_counted(void) {
  start_with("GPULOG_RATE", "10/h");
  log_numbers(0, 1000);
  LOG("another site");
  AWAIT(messages == 11 && skipped);
  log_numbers(1000, 1500);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(skipped, 1490);
  gpulog_stats stats = GPULOG_STATS_INIT;
  CHECK_OK(gpulog_get_stats(&stats));
  CHECK(stats.delivered == 11 && stats.skipped == 1490 && !stats.lost);
  const log_contents log = read_log("run.log");
  CHECK_TEXT(log.messages, text_of("%sanother site\n", numbers(0, 10)));
  CHECK_CONTAINS(log.reports, "more records from harness.c:");
  CHECK_CONTAINS(log.reports, ", over GPULOG_RATE");
}

static void periods_go_by_when_records_were_logged(void) {
  setenv("GPULOG_FLUSH", "off", 1);
  start_with("GPULOG_RATE", "1/20ms");
  for (int i = 0; i < 5; i++, usleep(21000))
    log_numbers(i, i + 1);
  CHECK_EQUAL(messages, 0);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(read_log("run.log").messages, numbers(0, 5));
}

static int left_in_the_ring;

static void die_between_notices(void) {
  setenv("GPULOG_FLUSH", "off", 1);
  start_with("GPULOG_RATE", "10/h");
  for (int i = 0; i < 300; i += 100) {
    log_numbers(i, i + 100);
    CHECK_OK(gpulog_poll());
  }
  log_numbers(300, 300 + left_in_the_ring);
  kill(getpid(), SIGKILL);
}

static void rescue_keeps_the_rate_and_tells_what_the_program_had_not(void) {
  for (; left_in_the_ring <= 50; left_in_the_ring += 50) {
    CHECK_EQUAL(finish(launch(die_between_notices)), SIGKILL);
    CHECK_CONTAINS(read_log("run.log").reports, "skipped 90 more records from harness.c:");
    CHECK_CONTAINS(read_log("run.log.rescued").reports, "skipped 200 more records");
  }
  CHECK_TEXT(read_log("run.log.rescued").messages, numbers(300, 310));
  CHECK_CONTAINS(read_log("run.log.rescued").reports, "skipped 40 more records from harness.c:");
}

ISOLATED_MAIN(TEST(edits_take_effect_and_are_noted_in_the_log),
              TEST(files_are_taken_as_people_save_them),
              TEST(a_bad_line_gets_one_warning_and_changes_nothing),
              TEST(a_file_that_cannot_be_read_changes_nothing),
              TEST(each_site_has_its_own_rate_and_the_rest_are_counted),
              TEST(periods_go_by_when_records_were_logged),
              TEST(rescue_keeps_the_rate_and_tells_what_the_program_had_not))
