/* Settings as a program meets them: their effects, bad values, conflicts and later changes. */
#include "runtime/harness.h"

#include <math.h>

static void log_each_level(void) {
  for (gpulog_level level = GPULOG_LEVEL_TRACE; level < GPULOG_LEVEL_OFF; level++)
    CHECK_OK(gpulog_host(level, "%d", level));
}

static void log_each_level_with(gpulog_options options) {
  CHECK_OK(gpulog_init(&options));
  log_each_level();
  CHECK_OK(gpulog_shutdown());
}

static gpulog_status log_at(const char *file, int line) {
  return gpulog_host_at(GPULOG_LEVEL_INFO, file, line, "", "", "%s:%d", file, line);
}

static void with_no_options_text_goes_to_stdout(void) {
  CHECK_OK(gpulog_init(NULL));
  CHECK_OK(log_at("src/a.c", 7));
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "[host] info a.c:7: src/a.c:7\n");
}

static gpulog_options every_visible_field(void) {
  gpulog_options options = plain_options();
  options.file = "field.log";
  options.text = "stdout";
  options.pattern = " {rank} {level} ";
  options.level = GPULOG_LEVEL_WARN;
  options.rank = 0;
  options.site = "settings.c";
  options.devices = "none";
  return options;
}

static void fields_take_effect(void) {
  unsetenv("GPULOG_DEVICES");
  log_each_level_with(every_visible_field());
  CHECK_TEXT(contents("stdout"), " 0 warn \n 0 error \n");
  CHECK_TEXT(read_log("field.log").messages, "3\n4\n");
}

static void log_with_every_field_overruled(void) {
  gpulog_options options = every_visible_field();
  options.text_stream = stdout;
  options.site = "other.c";
  options.devices = "all";
  log_each_level_with(options);
}

static void variables_win_over_fields(void) {
  setenv("GPULOG_FILE", " variable%r.log ", 1);
  setenv("GPULOG_TEXT", "StdErr", 1);
  setenv("GPULOG_PATTERN", "{RANK}/{ message }", 1);
  setenv("GPULOG_LEVEL", "Debug", 1);
  setenv("GPULOG_RANK", "5", 1);
  setenv("GPULOG_SITE", "all", 1);
  run(log_with_every_field_overruled);
  CHECK_TEXT(contents("out"), "");
  CHECK_TEXT(contents("err"), "5/1\n5/2\n5/3\n5/4\n");
  CHECK_EQUAL(read_log("variable5.log").count, 4);
  CHECK(!exists("field.log"));
}

static void block_and_thread_filters_let_host_records_pass(void) {
  gpulog_options options = plain_options();
  options.block = options.thread = "77";
  log_each_level_with(options);
  CHECK_TEXT(contents("stdout"), "2\n3\n4\n");
}

static void a_bad_variable_is_named_with_what_is_allowed(void) {
  static const struct {
    const char *variable, *allowed, *values[9];
  } cases[] = {{"GPULOG_FILE", "p (process id)", {"a%d", "a%"}},
               {"GPULOG_TEXT", "stdout, stderr or off", {"out.txt", "std out"}},
               {"GPULOG_PATTERN", "{message}", {"{msg}", "{message"}},
               {"GPULOG_RING",
                "4KiB to 32GiB",
                {"0", "64", "33G", "-1M", "1X", "M", "nan", "0x10000", "1,5G"}},
               {"GPULOG_DEVICES", "current, all, none", {"gpu0", "64", "-1", "0,,1", "0 1"}},
               {"GPULOG_FLUSH", "100ms", {"on", "-1", "1 fortnight", "inf", "1e999"}},
               {"GPULOG_TIMEOUT", "seconds", {"soon", "-5s", "5M B"}},
               {"GPULOG_RESCUE", "on, off, or the path", {"maybe"}},
               {"GPULOG_ON_FULL", "wait, drop or overwrite", {"block", "1"}},
               {"GPULOG_LEVEL", "trace, debug, info, warn, error or off", {"loud", "7"}},
               {"GPULOG_SITE", "attn.cu:88", {"a.cu:x", ":8"}},
               {"GPULOG_BLOCK", "coordinates", {"x", "1:2:3:4"}},
               {"GPULOG_THREAD", "ranges", {"9-3", "-1"}},
               {"GPULOG_RANK", "a whole number", {"-1", "one", "1.5", "2147483648"}}};
  const gpulog_options options = plain_options();
  for (size_t i = 0; i < COUNT(cases); i++) {
    for (size_t j = 0; j < COUNT(cases[i].values) && cases[i].values[j]; j++) {
      setenv(cases[i].variable, cases[i].values[j], 1);
      CHECK_FAILS(gpulog_init(&options), GPULOG_ERROR_SETTING,
                  text_of("%s=\"%s\" is not valid", cases[i].variable, cases[i].values[j]));
      CHECK_CONTAINS(said, cases[i].allowed);
    }
    unsetenv(cases[i].variable);
    setenv("GPULOG_DEVICES", "none", 1);
  }
  log_each_level_with(options);
  CHECK_TEXT(contents("stdout"), "2\n3\n4\n");
}

#define CHECK_BAD_FIELD(field, value, variable)                                                    \
  do {                                                                                             \
    gpulog_options options = plain_options();                                                      \
    options.devices = "none";                                                                      \
    options.field = value;                                                                         \
    CHECK_FAILS(gpulog_init(&options), GPULOG_ERROR_SETTING, variable);                            \
    CHECK_CONTAINS(said, "(from gpulog_options)");                                                 \
  } while (0)

static void a_bad_field_is_named_too(void) {
  unsetenv("GPULOG_DEVICES");
  CHECK_BAD_FIELD(file, "a%s", "GPULOG_FILE");
  CHECK_BAD_FIELD(text, "screen", "GPULOG_TEXT");
  CHECK_BAD_FIELD(pattern, "{", "GPULOG_PATTERN");
  CHECK_BAD_FIELD(level, (gpulog_level)6, "GPULOG_LEVEL");
  CHECK_BAD_FIELD(on_full, (gpulog_on_full)3, "GPULOG_ON_FULL");
  CHECK_BAD_FIELD(ring, 64, "GPULOG_RING");
  CHECK_BAD_FIELD(ring, SIZE_MAX, "GPULOG_RING");
  CHECK_BAD_FIELD(devices, "some", "GPULOG_DEVICES");
  CHECK_BAD_FIELD(rank, -2, "GPULOG_RANK");
  CHECK_BAD_FIELD(flush, -1, "GPULOG_FLUSH");
  CHECK_BAD_FIELD(flush, -1e-9, "GPULOG_FLUSH");
  CHECK_BAD_FIELD(timeout, NAN, "GPULOG_TIMEOUT");
  CHECK_BAD_FIELD(rescue, "perhaps", "GPULOG_RESCUE");
  CHECK_BAD_FIELD(site, "a.cu:1:2", "GPULOG_SITE");
  CHECK_BAD_FIELD(block, "b", "GPULOG_BLOCK");
  CHECK_BAD_FIELD(thread, "t", "GPULOG_THREAD");
}

static void options_of_another_size_are_refused(void) {
  CHECK_EQUAL(gpulog_init(&(gpulog_options){0}), GPULOG_ERROR_USAGE);
  CHECK_CONTAINS(gpulog_last_error(), "GPULOG_OPTIONS_INIT");
  gpulog_options options = plain_options();
  for (options.size -= 8; options.size <= sizeof options + 8; options.size += 16) {
    CHECK_EQUAL(gpulog_init(&options), GPULOG_ERROR_USAGE);
    CHECK_CONTAINS(gpulog_last_error(), text_of("is %zu, not %zu", options.size, sizeof options));
  }
}

static void the_first_settings_hold_and_a_conflict_is_named(void) {
  start(NULL);
  gpulog_options later = plain_options();
  later.file = "later.log";
  later.level = GPULOG_LEVEL_ERROR;
  later.ring = 1 << 20;
  later.thread = "1";
  log_each_level_with(later);
  CHECK_TEXT(said, "gpulog: gpulog_init was called again with other settings, but the first call's "
                   "hold: GPULOG_FILE, GPULOG_RING, GPULOG_LEVEL, GPULOG_THREAD\n");
  CHECK_TEXT(contents("stdout"), "2\n3\n4\n");
  CHECK(!exists("later.log"));
}

static void defaults_and_other_spellings_are_no_conflict(void) {
  gpulog_options first = plain_options();
  first.block = "1,2-3";
  first.site = "a.cu:4";
  CHECK_OK(gpulog_init(&first));
  CHECK_OK(gpulog_init(NULL));
  gpulog_options later = plain_options();
  later.text = "STDOUT";
  later.ring = 64 << 20;
  later.rescue = "on";
  later.block = "1, 2-3";
  later.thread = "all";
  later.site = "src/a.cu:4";
  later.rank = 0;
  CHECK_OK(gpulog_init(&later));
  CHECK_TEXT(said, "");
}

static void configure_changes_the_level_and_sites(void) {
  start(NULL);
  CHECK_OK(gpulog_configure("level", "error"));
  log_each_level();
  CHECK_OK(gpulog_configure(" GPULOG_Level ", " TRACE "));
  log_each_level();
  CHECK_OK(gpulog_configure("site", "a.c:2-3, b.c"));
  for (int line = 1; line <= 4; line++)
    CHECK_OK(log_at("src/a.c", line));
  CHECK_OK(log_at("b.c", 9));
  CHECK_OK(log_at("c.c", 1));
  CHECK_OK(gpulog_configure("site", NULL));
  CHECK_OK(log_at("c.c", 2));
  CHECK_OK(gpulog_configure("block", "1:0:0"));
  CHECK_OK(gpulog_configure("thread", "0-31"));
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "4\n0\n1\n2\n3\n4\nsrc/a.c:2\nsrc/a.c:3\nb.c:9\nc.c:2\n");
}

static void a_new_rank_marks_only_later_records(void) {
  setenv("GPULOG_PATTERN", "{rank} {message}", 1);
  start(NULL);
  LOG("before");
  CHECK_OK(gpulog_configure("rank", "3"));
  LOG("after");
  CHECK_FAILS(gpulog_configure("rank", "x"), GPULOG_ERROR_SETTING, "gpulog: rank 3: GPULOG_RANK");
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "0 before\n3 after\n");
}

static void a_refused_change_changes_nothing(void) {
  gpulog_options options = plain_options();
  options.site = "a.c";
  options.level = GPULOG_LEVEL_WARN;
  CHECK_OK(gpulog_init(&options));
  CHECK_OK(gpulog_configure("level", "info"));
  CHECK_FAILS(gpulog_configure("site", "b.c, c.c:x"), GPULOG_ERROR_SETTING, "GPULOG_SITE");
  CHECK_FAILS(gpulog_configure("level", NULL), GPULOG_ERROR_SETTING, "GPULOG_LEVEL");
  CHECK_FAILS(gpulog_configure("ring", "1M"), GPULOG_ERROR_SETTING, "level, site, block, thread");
  CHECK_FAILS(gpulog_configure(NULL, "1"), GPULOG_ERROR_USAGE, "NULL");
  forget_said();
  CHECK_OK(gpulog_init(&options));
  CHECK_TEXT(said, "");
  CHECK_OK(log_at("a.c", 1));
  CHECK_OK(log_at("b.c", 1));
  CHECK_OK(gpulog_drain());
  CHECK_TEXT(contents("stdout"), "a.c:1\n");
}

static void a_filter_that_let_nothing_through_is_named_once_at_the_last_shutdown(void) {
  const char *const sites[] = {"hh.c", "main", "h.c:3"};
  for (size_t i = 0; i < COUNT(sites); i++) {
    forget_said();
    setenv("GPULOG_SITE", sites[i], 1);
    start("run.log");
    start("run.log");
    CHECK_OK(log_at("h.c", 4));
    CHECK_OK(gpulog_shutdown());
    CHECK_TEXT(said, "");
    CHECK_OK(gpulog_shutdown());
    const char *expected = text_of("nothing matches GPULOG_SITE=\"%s\"", sites[i]);
    CHECK_CONTAINS(said, expected);
    CHECK_EQUAL(occurrences(said, "\n"), 1);
    CHECK_CONTAINS(read_log("run.log").reports, expected);
  }
}

static void change_filters_and_exit(void) {
  CHECK_OK(gpulog_init(NULL));
  CHECK_OK(gpulog_configure("site", "all"));
  CHECK_OK(gpulog_configure("thread", "2000"));
  CHECK_EQUAL(gpulog_configure("thread", "x"), GPULOG_ERROR_SETTING);
}

static void exit_names_the_filters_that_are_in_force_by_then(void) {
  setenv("GPULOG_SITE", "a.c", 1);
  setenv("GPULOG_BLOCK", "9:9", 1);
  run(change_filters_and_exit);
  CHECK_CONTAINS(contents("err"), "matches GPULOG_BLOCK=\"9:9\", GPULOG_THREAD=\"2000\"\n");
}

static void a_filter_is_not_blamed_after_a_record_or_with_logging_off(void) {
  setenv("GPULOG_SITE", "h.c", 1);
  start(NULL);
  CHECK_OK(log_at("h.c", 4));
  CHECK_OK(gpulog_shutdown());
  setenv("GPULOG_LEVEL", "off", 1);
  start(NULL);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(said, "");
}

static void misspelt_variables_are_named_once(void) {
  const char *const cases[][2] = {
      {"GPULOG_THREADS", "GPULOG_THREAD"}, {"GPULOG_LEVLE", "GPULOG_LEVEL"},
      {"GPULOG_DEVICE", "GPULOG_DEVICES"}, {"GPULOG_ONFULL", "GPULOG_ON_FULL"},
      {"GPULOG_FLASH", "GPULOG_FLUSH"},    {"gpulog_file", "GPULOG_FILE"}};
  for (size_t i = 0; i < COUNT(cases); i++)
    setenv(cases[i][0], "1", 1);
  log_each_level_with(plain_options());
  log_each_level_with(plain_options());
  for (size_t i = 0; i < COUNT(cases); i++)
    CHECK_CONTAINS(said, text_of("%s is not a setting, so it is ignored: did you mean %s?",
                                 cases[i][0], cases[i][1]));
  CHECK_EQUAL(occurrences(said, "\n"), COUNT(cases));
}

static void variables_that_are_near_no_setting_are_left_alone(void) {
  const char *const names[] = {"GPULOG_REQUIRE_GPU",
                               "GPULOG_BIN",
                               "GPULOG_DUMP",
                               "GPULOG_DIR",
                               "GPULOG_",
                               "GPULOG",
                               "GPULOG_RING_AND_A_NAME_THAT_IS_LONGER_THAN_ANY_SETTING"};
  for (size_t i = 0; i < COUNT(names); i++)
    setenv(names[i], "1", 1);
  log_each_level_with(plain_options());
  CHECK_TEXT(said, "");
}

ISOLATED_MAIN(TEST(with_no_options_text_goes_to_stdout), TEST(fields_take_effect),
              TEST(variables_win_over_fields), TEST(block_and_thread_filters_let_host_records_pass),
              TEST(a_bad_variable_is_named_with_what_is_allowed), TEST(a_bad_field_is_named_too),
              TEST(options_of_another_size_are_refused),
              TEST(the_first_settings_hold_and_a_conflict_is_named),
              TEST(defaults_and_other_spellings_are_no_conflict),
              TEST(configure_changes_the_level_and_sites),
              TEST(a_new_rank_marks_only_later_records), TEST(a_refused_change_changes_nothing),
              TEST(a_filter_that_let_nothing_through_is_named_once_at_the_last_shutdown),
              TEST(exit_names_the_filters_that_are_in_force_by_then),
              TEST(a_filter_is_not_blamed_after_a_record_or_with_logging_off),
              TEST(misspelt_variables_are_named_once),
              TEST(variables_that_are_near_no_setting_are_left_alone))
