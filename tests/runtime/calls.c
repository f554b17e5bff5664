/* Starting, stopping, calls out of turn, and how failures are told. */
#include "runtime/harness.h"

#include <dirent.h>
#include <pthread.h>

static gpulog_stats stats(void) {
  gpulog_stats now = GPULOG_STATS_INIT;
  CHECK_OK(gpulog_get_stats(&now));
  return now;
}

static void each_init_needs_its_shutdown_and_each_shutdown_drains(void) {
  start(NULL);
  start(NULL);
  LOG("one");
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "one\n");
  LOG("two");
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(contents("stdout"), "one\ntwo\n");
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_USAGE);
}

static void a_failed_init_is_not_counted(void) {
  start(NULL);
  gpulog_options bad = plain_options();
  bad.ring = 1;
  CHECK_FAILS(gpulog_init(&bad), GPULOG_ERROR_SETTING, "GPULOG_RING");
  CHECK_OK(gpulog_drain());
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
}

static void counts_outlast_shutdown_and_start_afresh_at_init(void) {
  start(NULL);
  log_numbers(0, 3);
  CHECK_EQUAL(stats().delivered, 0);
  CHECK_OK(gpulog_poll());
  CHECK_EQUAL(stats().delivered, 3);
  log_numbers(3, 5);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(stats().delivered, 5);
  start(NULL);
  CHECK_EQUAL(stats().delivered, 0);
  CHECK_FAILS(gpulog_get_stats(&(gpulog_stats){0}), GPULOG_ERROR_USAGE, "GPULOG_STATS_INIT");
  CHECK_FAILS(gpulog_get_stats(&(gpulog_stats){.size = sizeof(gpulog_stats) + 8}),
              GPULOG_ERROR_USAGE, "GPULOG_STATS_INIT");
  CHECK_FAILS(gpulog_get_stats(NULL), GPULOG_ERROR_USAGE, "GPULOG_STATS_INIT");
}

static int count_descriptors(void) {
  DIR *folder = opendir("/proc/self/fd");
  CHECK(folder);
  int count = 0;
  while (readdir(folder))
    count++;
  closedir(folder);
  return count;
}

static void init_after_shutdown_adds_to_the_file_and_leaks_nothing(void) {
  setenv("GPULOG_FLUSH", "1ms", 1);
  int descriptors = count_descriptors();
  for (int i = 0; i < 10; i++) {
    start("run.log");
    LOG("%d", i);
    CHECK_OK(gpulog_shutdown());
  }
  CHECK_EQUAL(count_descriptors(), descriptors);
  CHECK_LACKS(contents("/proc/self/maps"), "memfd:gpulog");
  log_contents log = read_log("run.log");
  CHECK_TEXT(log.messages, numbers(0, 10));
  CHECK(!log.damaged);
  CHECK_TEXT(said, "");
}

static void call_everything_after_a_shutdown(void) {
  start(NULL);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
  CHECK_EQUAL(gpulog_drain_stream(NULL), GPULOG_ERROR_USAGE);
  CHECK_EQUAL(gpulog_poll(), GPULOG_ERROR_USAGE);
  CHECK_EQUAL(gpulog_attach(), GPULOG_ERROR_USAGE);
  CHECK_EQUAL(gpulog_configure("level", "warn"), GPULOG_ERROR_USAGE);
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_USAGE);
  for (int i = 0; i < 3; i++)
    CHECK_EQUAL(gpulog_host(GPULOG_LEVEL_INFO, "late %d", i), GPULOG_ERROR_USAGE);
}

static void calls_after_shutdown_say_so_on_stderr(void) {
  run(call_everything_after_a_shutdown);
  const char *const calls[] = {"drain", "drain_stream", "poll", "attach", "configure", "shutdown"};
  for (size_t i = 0; i < COUNT(calls); i++)
    CHECK_CONTAINS(contents("err"), text_of("gpulog: gpulog_%s: gpulog is not started", calls[i]));
  CHECK_CONTAINS(contents("err"), "logged \"late 0\", but gpulog is not started");
  CHECK_EQUAL(occurrences(contents("err"), "late"), 1);
  CHECK_TEXT(contents("out"), "");
}

static void null_and_unknown_arguments_are_refused(void) {
  start(NULL);
  CHECK_FAILS(gpulog_add_sink(NULL, NULL), GPULOG_ERROR_USAGE, "gpulog_add_sink");
  CHECK_FAILS(gpulog_remove_sink(NULL, NULL), GPULOG_ERROR_USAGE, "no sink has");
  CHECK_FAILS(gpulog_attach_module(NULL), GPULOG_ERROR_USAGE, "gpulog_attach_module");
  CHECK_FAILS(gpulog_attach_library(NULL), GPULOG_ERROR_USAGE, "gpulog_attach_library");
}

static void call_everything_from_a_sink(const gpulog_record *record, void *calls) {
  if (record->kind != GPULOG_KIND_MESSAGE)
    return;
  const char *why = "cannot be called from a sink or a handler";
  CHECK_FAILS(gpulog_init(NULL), GPULOG_ERROR_USAGE, why);
  CHECK_FAILS(gpulog_drain(), GPULOG_ERROR_USAGE, why);
  CHECK_FAILS(gpulog_poll(), GPULOG_ERROR_USAGE, why);
  CHECK_FAILS(gpulog_attach(), GPULOG_ERROR_USAGE, why);
  CHECK_FAILS(gpulog_configure("level", "off"), GPULOG_ERROR_USAGE, why);
  CHECK_FAILS(gpulog_add_sink(call_everything_from_a_sink, NULL), GPULOG_ERROR_USAGE, why);
  CHECK_FAILS(gpulog_remove_sink(call_everything_from_a_sink, calls), GPULOG_ERROR_USAGE, why);
  CHECK_FAILS(gpulog_shutdown(), GPULOG_ERROR_USAGE, why);
  stats();
  ++*(int *)calls;
}

static void a_sink_is_refused_what_would_deadlock(void) {
  int calls = 0;
  start(NULL);
  CHECK_OK(gpulog_add_sink(call_everything_from_a_sink, &calls));
  LOG("one");
  CHECK_OK(gpulog_drain());
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(calls, 1);
}

static void drain_from_a_handler(gpulog_status status, const char *text, void *statuses) {
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
  CHECK_CONTAINS(text, "gpulog: ");
  *(unsigned *)statuses |= 1U << status;
}

static void fail_and_warn_to_a_handler(void) {
  unsigned statuses = 0;
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.handler = drain_from_a_handler;
  options.handler_context = &statuses;
  options.file = "run.log";
  CHECK_OK(gpulog_init(&options));
  CHECK_EQUAL(gpulog_configure("level", "loud"), GPULOG_ERROR_SETTING);
  CHECK_CONTAINS(gpulog_last_error(), "loud");
  options.ring = 1 << 20;
  CHECK_OK(gpulog_init(&options));
  CHECK_OK(gpulog_shutdown());
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(statuses, 1 << GPULOG_OK | 1 << GPULOG_ERROR_SETTING);
  CHECK_EQUAL(gpulog_poll(), GPULOG_ERROR_USAGE);
}

static void the_handler_replaces_stderr_until_shutdown_and_the_log_keeps_reports(void) {
  run(fail_and_warn_to_a_handler);
  CHECK_LACKS(contents("err"), "loud");
  CHECK_CONTAINS(contents("err"), "gpulog_drain cannot be called from a sink or a handler");
  CHECK_CONTAINS(contents("err"), "gpulog_poll: gpulog is not started");
  CHECK_CONTAINS(read_log("run.log").reports, "'loud' is not a level");
  CHECK_CONTAINS(read_log("run.log").reports, "the first call's hold: GPULOG_RING");
}

static void *fail_on_this_thread(void *unused) {
  CHECK_TEXT(gpulog_last_error(), "");
  CHECK_FAILS(gpulog_configure("theirs", ""), GPULOG_ERROR_SETTING, "theirs");
  return unused;
}

static void the_last_error_is_the_threads_own_and_outlasts_a_success(void) {
  start(NULL);
  CHECK_FAILS(gpulog_configure("mine", ""), GPULOG_ERROR_SETTING, "mine");
  pthread_t thread;
  CHECK_EQUAL(pthread_create(&thread, NULL, fail_on_this_thread, NULL), 0);
  pthread_join(thread, NULL);
  CHECK_OK(gpulog_drain());
  CHECK_CONTAINS(gpulog_last_error(), "mine");
  CHECK_EQUAL(gpulog_last_cuda_error(), 0);
}

static void with_no_gpu_init_says_why_and_host_records_still_work(void) {
  enum { NO_DEVICE = 100 };
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  unsetenv("GPULOG_DEVICES");
  gpulog_options options = plain_options();
  options.file = "run.log";
  CHECK_FAILS(gpulog_init(&options), GPULOG_ERROR_CUDA, "CUDA cannot start");
  CHECK_CONTAINS(said,
                 gpulog_last_cuda_error() == NO_DEVICE ? "CUDA_VISIBLE_DEVICES is \"\"" : "driver");
  CHECK_CONTAINS(said, "what to do: ");
  CHECK(gpulog_last_cuda_error() && !exists("run.log"));
  options.devices = "none";
  CHECK_OK(gpulog_init(&options));
  CHECK_FAILS(gpulog_attach(), GPULOG_ERROR_CUDA, "CUDA cannot start");
  LOG("host");
  CHECK_OK(gpulog_drain_stream(NULL));
  CHECK_TEXT(read_log("run.log").messages, "host\n");
}

static void a_shutdown_too_many_does_not_blame_init(void) {
  start(NULL);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_USAGE);
  CHECK_CONTAINS(gpulog_last_error(), "already had its gpulog_shutdown");
  setenv("GPULOG_LEVEL", "loud", 1);
  CHECK_EQUAL(gpulog_init(NULL), GPULOG_ERROR_SETTING);
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_USAGE);
  CHECK_CONTAINS(gpulog_last_error(), "its start has failed");
}

ISOLATED_MAIN(TEST(each_init_needs_its_shutdown_and_each_shutdown_drains),
              TEST(a_failed_init_is_not_counted),
              TEST(counts_outlast_shutdown_and_start_afresh_at_init),
              TEST(init_after_shutdown_adds_to_the_file_and_leaks_nothing),
              TEST(calls_after_shutdown_say_so_on_stderr),
              TEST(null_and_unknown_arguments_are_refused),
              TEST(a_sink_is_refused_what_would_deadlock),
              TEST(the_handler_replaces_stderr_until_shutdown_and_the_log_keeps_reports),
              TEST(the_last_error_is_the_threads_own_and_outlasts_a_success),
              TEST(with_no_gpu_init_says_why_and_host_records_still_work),
              TEST(a_shutdown_too_many_does_not_blame_init))
