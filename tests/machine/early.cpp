// What kernels log before they are bound to a ring.
#include "machine/unbound.h"

#include <csignal>
#include <utility>

using namespace simulated;
using namespace gpulog_detail;

static gpulog_stats stats() {
  gpulog_stats now = GPULOG_STATS_INIT;
  CHECK_OK(gpulog_get_stats(&now));
  return now;
}

static void records_from_before_init_come_first_and_once() {
  say(1);
  say(2);
  session log;
  CHECK_OK(log.start());
  say(3);
  CHECK_OK(gpulog_poll());
  CHECK_TEXT(messages(log).c_str(), "1;2;3;");
  CHECK_OK(gpulog_shutdown());
  for (unsigned i = 0; i < 3; i++)
    CHECK_EQUAL(log.records[i].launch, i + 1);
  say(4);
  CHECK_OK(log.start());
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;2;3;4;");
  log.expect_silence();
}

static void every_kind_of_call_reads_as_it_does_from_the_ring() {
  const kernel calls = [] {
    const int me = int(thread_number());
    const float values[3] = {1, 2, float(me)};
    gpulog("none");
    gpulog_error("%d %s", me, &"some text"[me % 9]);
    gpulog_warn("%f", gpulog_array(values, me % 4));
    gpulog_printf(me % 2 ? "odd %d\n" : "even %d\n", me);
    gpulog_vars(me, 2.5);
  };
  session log;
  std::vector<std::string> by_thread[2];
  for (auto &seen : by_thread) {
    if (&seen == by_thread)
      launch_kernel({{1}, {40}, 7}, calls);
    CHECK_OK(log.start());
    if (&seen != by_thread)
      launch_kernel({{1}, {40}, 7}, calls);
    CHECK_OK(gpulog_shutdown());
    CHECK_EQUAL(log.records.size(), 5 * 40);
    seen.resize(40);
    for (const record &one : std::exchange(log.records, {}))
      seen.at(one.thread) += one.message + ";";
  }
  CHECK(by_thread[0] == by_thread[1]);
}

static void the_sessions_filters_apply() {
  launch_kernel({{3}, {40}}, [] {
    gpulog_debug("debug");
    gpulog("%u %s", thread_number(), &"text"[thread_number() % 4]);
    gpulog_warn("another site");
  });
  const std::string site =
      "early.cpp:" + std::to_string(__LINE__ - 4) + "-" + std::to_string(__LINE__ - 4);
  session log;
  log.options.site = site.c_str();
  log.options.block = "1";
  log.options.thread = "3,5";
  CHECK_OK(log.start());
  CHECK_OK(gpulog_shutdown());
  CHECK(messages(log) == "43 t;45 ext;" || messages(log) == "45 ext;43 t;");
  CHECK_EQUAL(stats().delivered, 2);
}

static void an_overflow_is_counted_exactly_and_spares_other_levels() {
  launch_kernel({{16}, {512}, 1, 4, true}, [] {
    gpulog_trace("%u", thread_number());
    gpulog("%u %f", thread_number(), 1.0);
    if (thread_number() == 16 * 512 - 1)
      gpulog_error("last");
  });
  session log;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_shutdown());
  CHECK(log.records.size() * 12 > GL_EARLY_INFO_BYTES / 4 * 3);
  CHECK_EQUAL(log.records.size() + stats().lost, 16 * 512 + 1);
  CHECK_EQUAL(log.notices.at(0).first, stats().lost);
  CHECK_CONTAINS(log.notices.at(0).message.c_str(), "early buffer was full");
  CHECK_CONTAINS(messages(log).c_str(), "last;");
}

static void collected_spans_are_kept_or_counted_and_filtered() {
  constexpr unsigned line = __LINE__ + 5;
  const kernel spans = [] {
    gpulog_collect_spans(7);
    for (int i = 0; i < 5; i++) {
      gpulog_span("outer");
      gpulog_span("inner");
    }
  };
  const std::string site = "early.cpp:" + std::to_string(line);
  for (bool is_early : {true, false}) {
    session log;
    log.options.site = site.c_str();
    log.options.thread = "3,35";
    if (is_early)
      launch_kernel({{1}, {40}}, spans);
    CHECK_OK(log.start());
    if (!is_early)
      launch_kernel({{1}, {40}}, spans);
    CHECK_OK(gpulog_configure("level", is_early ? "info" : "warn"));
    if (!is_early)
      launch_kernel({{1}, {40}}, spans);
    CHECK_OK(gpulog_shutdown());
    CHECK_EQUAL(log.records.size(), 2 * 5);
    for (const record &one : log.records)
      CHECK(one.message == "inner" && one.thread % 32 == 3);
  }
  launch_kernel({{8}, {200}, 1, 4, true}, spans);
  session log;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_shutdown());
  CHECK(stats().lost > 0);
  CHECK_EQUAL(log.records.size() + stats().lost, 8 * 200 * 2 * 5);
}

static void gpulog_first_keeps_its_limit() {
  launch_kernel({{2}, {40}}, [] { gpulog_first(3, "some"); });
  session log;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 3);
  CHECK_EQUAL(stats().skipped, 77);
}

static void a_kernel_that_outlasts_the_binding_loses_nothing() {
  say(1);
  session log;
  CHECK_OK(log.start());
  // It still sees the binding as it was.
  auto say_unbound = [](int number) {
    const gl_binding bound = std::exchange(machine.gpus[0].file.binding, {});
    say(number);
    machine.gpus[0].file.binding = bound;
  };
  say_unbound(2);
  CHECK_OK(gpulog_drain_stream(nullptr));
  CHECK_TEXT(messages(log).c_str(), "1;2;");
  say_unbound(3);
  CHECK_OK(gpulog_drain());
  CHECK_TEXT(messages(log).c_str(), "1;2;3;");
  CHECK_OK(gpulog_shutdown());
}

static void an_unfinished_packet_is_read_later() {
  say(1);
  gl_unit &header = machine.gpus[0].file.early.units[1];
  header.a++;
  session log;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_poll());
  CHECK(log.records.empty());
  header.a--;
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;");
}

static void with_no_init_they_come_at_a_drain() {
  CHECK_OUTPUT("1\n", say(1), gpulog_drain(), _exit(0));
  CHECK_OUTPUT("host\n1\n", gpulog("host"); say(1), gpulog_drain(), _exit(0));
}

static void with_no_call_at_all_they_come_at_exit() {
  CHECK_OUTPUT("1\n2\n", say(1), say(2));
  CHECK_OUTPUT("host\n1\n", gpulog("host"); say(1));
  CHECK_OUTPUT("1\n", cudaSetDevice(2), say(1), cudaSetDevice(1));
  CHECK_OUTPUT("1\n", create_context(0), say(1));
  CHECK_OUTPUT("", setenv("GPULOG_DEVICES", "none", 1), say(1));
}

static void a_failed_assert_in_host_code_loses_none() {
  const std::string output = output_of([] {
    signal(SIGABRT, [](int) { _exit(0); });
    say(1);
    gpulog_assert(false, "host");
  });
  CHECK_CONTAINS(output.c_str(), "failed: host\n1\n");
}

static void a_mark_with_no_init_labels_them() {
  CHECK_OUTPUT("step=7 1\n", setenv("GPULOG_PATTERN", "{marks} {message}", 1),
               gpulog_mark(nullptr, "step", 7), say(1));
}

static void a_reset_loses_none() {
  CHECK_OUTPUT("1\n", say(1), cudaDeviceReset());
  CHECK_OUTPUT("1\n", auto &own = create_context(0); say_wrapped(1), *own.file = {});
  CHECK_OUTPUT("1\n2\n3\n", gpulog_init(nullptr), say(1), cudaDeviceReset(), say(2),
               cudaDeviceReset(), say(3));
}

static void a_fault_before_the_start_is_reported() {
  const std::string output = output_of([] { say(1), machine.fault = cudaErrorIllegalAddress; });
  CHECK_CONTAINS(output.c_str(), "has failed, so anything that was logged there is lost");
}

TEST_MAIN(PROCESS_TEST(records_from_before_init_come_first_and_once),
          PROCESS_TEST(every_kind_of_call_reads_as_it_does_from_the_ring),
          PROCESS_TEST(the_sessions_filters_apply),
          PROCESS_TEST(an_overflow_is_counted_exactly_and_spares_other_levels),
          PROCESS_TEST(collected_spans_are_kept_or_counted_and_filtered),
          PROCESS_TEST(gpulog_first_keeps_its_limit),
          PROCESS_TEST(a_kernel_that_outlasts_the_binding_loses_nothing),
          PROCESS_TEST(an_unfinished_packet_is_read_later), TEST(with_no_init_they_come_at_a_drain),
          TEST(with_no_call_at_all_they_come_at_exit), TEST(a_reset_loses_none),
          TEST(a_fault_before_the_start_is_reported), TEST(a_failed_assert_in_host_code_loses_none),
          TEST(a_mark_with_no_init_labels_them))
