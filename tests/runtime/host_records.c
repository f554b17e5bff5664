/* gpulog_host. */
#include "runtime/harness.h"

#include <limits.h>
#include <math.h>

static const char *last_message = "";

static void keep_message(const gpulog_record *record, void *unused) {
  (void)unused;
  if (record->kind == GPULOG_KIND_MESSAGE)
    last_message = text_of("%s", record->message);
}

static const char *delivered_message(void) {
  CHECK_OK(gpulog_drain());
  return last_message;
}

static void start_keeping(void) {
  start(NULL);
  CHECK_OK(gpulog_add_sink(keep_message, NULL));
}

#define CHECK_AS_PRINTF(...)                                                                       \
  do {                                                                                             \
    LOG(__VA_ARGS__);                                                                              \
    CHECK_TEXT(delivered_message(), text_of(__VA_ARGS__));                                         \
  } while (0)

static void the_text_is_that_of_printf(void) {
  const char unterminated[3] = {'a', 'b', 'c'};
  start_keeping();
  CHECK_AS_PRINTF("100%% plain");
  CHECK_AS_PRINTF("%d %i %u %#x %o %c", INT_MIN, -1, UINT_MAX, 255U, 8U, 'z');
  CHECK_AS_PRINTF("%hhd %hu %ld %llx %zu %td %jd", (signed char)-3, (unsigned short)65535, LONG_MIN,
                  ULLONG_MAX, SIZE_MAX, (ptrdiff_t)-4, INTMAX_MAX);
  CHECK_AS_PRINTF("%f %+.3e %g %a %lf %F", 0.1, -1e300, 1e-5, 1.5, (double)NAN, (double)INFINITY);
  CHECK_AS_PRINTF("%*d|%-*d|%.*f|%*.*s|", 5, 1, -5, 2, 2, 3.14159, 6, 2, "xyz");
  CHECK_AS_PRINTF("%s|%s|%s|%d|%.3s|%.*s", "", "four", "fives", 7, unterminated, 3, unterminated);
  CHECK_AS_PRINTF("%p %p", (void *)&last_message, NULL);
}

static void one_final_newline_is_optional(void) {
  start(NULL);
  LOG("a\n");
  LOG("b");
  LOG("c\n\n");
  LOG("%s", "");
  CHECK_OK(gpulog_drain());
  CHECK_TEXT(contents("stdout"), "a\nb\nc\n\n\n");
}

static void strings_are_copied_at_the_call_and_cut_with_a_mark(void) {
  static char text[GPULOG_MAX_STRING + 2];
  const char *volatile null = NULL;
  start_keeping();
  memset(text, 'x', GPULOG_MAX_STRING);
  CHECK_AS_PRINTF("%s", text);
  const char *whole = last_message;
  text[GPULOG_MAX_STRING] = 'Z';
  LOG("%s", text);
  text[0] = '\0';
  CHECK_CONTAINS(delivered_message(), whole);
  CHECK_CONTAINS(last_message, "cut");
  CHECK_LACKS(last_message, "Z");
  LOG("%s", null);
  CHECK_TEXT(delivered_message(), "(null)");
}

static void one_call_may_have_any_number_of_formats_and_levels(void) {
  char format[32];
  setenv("GPULOG_PATTERN", "{level} {message}", 1);
  start(NULL);
  for (int i = 0; i < 5; i++) {
    snprintf(format, sizeof format, "%s", i % 2 ? "%.2s!\n" : "%s %d");
    CHECK_OK(gpulog_host(i < 3 ? GPULOG_LEVEL_INFO : GPULOG_LEVEL_WARN, format, "text", i));
  }
  CHECK_OK(gpulog_drain());
  CHECK_TEXT(contents("stdout"), "info text 0\ninfo te!\ninfo text 2\nwarn te!\nwarn text 4\n");
}

static void more_sites_than_there_are_plans_or_cells_all_log(void) {
  enum { SITES = 18000 };
  setenv("GPULOG_PATTERN", "{line}", 1);
  start(NULL);
  for (int line = 1; line <= SITES; line++)
    CHECK_OK(gpulog_host_at(GPULOG_LEVEL_INFO, "many.c", line, "f", "\"%d\", line", "%d", line));
  CHECK_OK(gpulog_drain());
  CHECK(strcmp(contents("stdout"), numbers(1, SITES + 1)) == 0);
}

#define EIGHT(x) x, x, x, x, x, x, x, x
#define EIGHT_JOINED(x) x x x x x x x x

static void what_cannot_be_logged_is_refused_with_its_place(void) {
  int count = 0;
  start_keeping();
  CHECK_AS_PRINTF(EIGHT_JOINED(EIGHT_JOINED("%d")), EIGHT(EIGHT(1)));
  CHECK_FAILS(
      gpulog_host(GPULOG_LEVEL_INFO, EIGHT_JOINED(EIGHT_JOINED("%d")) "%d", EIGHT(EIGHT(1)), 1),
      GPULOG_ERROR_USAGE, "more than 64 arguments");
  CHECK_FAILS(gpulog_host(GPULOG_LEVEL_INFO, "%n", &count), GPULOG_ERROR_USAGE,
              "the conversion %n");
  CHECK_FAILS(gpulog_host(GPULOG_LEVEL_INFO, "%d %Lf %d", 1, 1.0L, 2), GPULOG_ERROR_USAGE,
              "the conversion %Lf");
  CHECK_CONTAINS(said, "the conversion %Lf\n");
  /* Through variables, since -Wpedantic refuses these in a literal. */
  const char *extensions[][2] = {{"%d: %m.", "conversion %m\n"},
                                 {"%2$d %1$d", "conversion %2$d\n"}};
  for (size_t i = 0; i < COUNT(extensions); i++) {
    CHECK_EQUAL(gpulog_host(GPULOG_LEVEL_INFO, extensions[i][0], 1, 2), GPULOG_ERROR_USAGE);
    CHECK_CONTAINS(said, extensions[i][1]);
  }
  CHECK_FAILS(gpulog_host(GPULOG_LEVEL_OFF, "x"), GPULOG_ERROR_USAGE, "host_records.c:");
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(occurrences(contents("stdout"), "\n"), 1);
}

static void more_than_the_ring_holds_is_not_lost(void) {
  enum { RECORDS = 6000 };
  const char *long_text = text_of("%4000d", 1);
  start(NULL);
  for (int i = 0; i < RECORDS; i++)
    LOG("%d%s", i, long_text);
  CHECK(*contents("stdout"));
  CHECK_OK(gpulog_shutdown());
  const char *at = contents("stdout");
  for (int i = 0; i < RECORDS; i++, at += strlen(long_text) + 1) {
    char number[16];
    int length = snprintf(number, sizeof number, "%d ", i);
    CHECK(memcmp(at, number, (size_t)length) == 0);
    at += length - 1;
  }
  CHECK_TEXT(at, "");
}

static void flood(const gpulog_record *record, void *refused) {
  if (strcmp(record->message, "flood") != 0)
    return;
  const char *long_text = text_of("%4000d", 1);
  for (int i = 0; i < 3000; i++)
    *(int *)refused += gpulog_host(GPULOG_LEVEL_INFO, "%s", long_text) != GPULOG_OK;
}

static void a_sink_that_overfills_the_ring_has_its_losses_counted(void) {
  int refused = 0;
  start("run.log");
  CHECK_OK(gpulog_add_sink(flood, &refused));
  LOG("flood");
  CHECK_OK(gpulog_drain());
  CHECK_CONTAINS(gpulog_last_error(), "sink");
  CHECK_OK(gpulog_shutdown());
  gpulog_stats stats = GPULOG_STATS_INIT;
  CHECK_OK(gpulog_get_stats(&stats));
  CHECK(refused > 0);
  CHECK_EQUAL(stats.lost, refused);
  CHECK_EQUAL(stats.delivered + stats.lost, 3001);
  CHECK_CONTAINS(said, text_of("lost %d records", refused));
  CHECK_CONTAINS(read_log("run.log").reports, text_of("lost %d records from host_rec", refused));
}

ISOLATED_MAIN(TEST(the_text_is_that_of_printf), TEST(one_final_newline_is_optional),
              TEST(strings_are_copied_at_the_call_and_cut_with_a_mark),
              TEST(one_call_may_have_any_number_of_formats_and_levels),
              TEST(more_sites_than_there_are_plans_or_cells_all_log),
              TEST(what_cannot_be_logged_is_refused_with_its_place),
              TEST(more_than_the_ring_holds_is_not_lost),
              TEST(a_sink_that_overfills_the_ring_has_its_losses_counted))
