// What kernels log before they are bound to a ring.
#include "machine/aftermath.h"

#include <algorithm>
#include <csignal>
#include <regex>
#include <thread>
#include <utility>

using namespace simulated;
using namespace gpulog_detail;

// The stand-in is no libcuda.so.1.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name.
extern "C" bool __wrap_gl_cuda_has_started() {
  return current_gpu() ||
         std::any_of(machine.gpus, machine.gpus + gpu_count,
                     [](const gpu &device) { return device.ever_had_context.load(); });
}

static void say(int number) {
  launch_kernel({{1}, {1}}, [=] { gpulog("%d", number); });
}

static std::string messages(const session &log) {
  std::string all;
  for (const record &one : log.records)
    all += one.message + ";";
  return all;
}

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

// All that it writes to stdout and stderr, up to its exit.
static std::string output_of(void (*program)()) {
  FILE *output = tmpfile();
  const pid_t child = fork();
  if (!child) {
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    setenv("GPULOG_PATTERN", "{message}", 1);
    setenv("GPULOG_RESCUE", RESCUE_PROGRAM, 1);
    program();
    exit(0);
  }
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && !status);
  char text[1000] = "";
  CHECK(pread(fileno(output), text, sizeof text - 1, 0) >= 0);
  fclose(output);
  // AddressSanitizer warns of the stand-in's fibers.
  return std::regex_replace(text, std::regex("==.*makecontext.*\n"), "");
}

#define CHECK_OUTPUT(expected, ...)                                                                \
  do {                                                                                             \
    const std::string output = output_of([] { __VA_ARGS__; });                                     \
    CHECK_TEXT(output.c_str(), expected);                                                          \
  } while (0)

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
  CHECK_OUTPUT("1\n", auto &own = create_context(0);
               say(1), gpulog_private_before_destroy(&own), *own.file = {});
  CHECK_OUTPUT("1\n2\n3\n", gpulog_init(nullptr), say(1), cudaDeviceReset(), say(2),
               cudaDeviceReset(), say(3));
}

// As gpulog's header does around cuModuleLoad.
static CUmod_st *load_unattached() {
  cudaSetDevice(0);
  CUmod_st *module = load_module();
  gpulog_private_after_module_load(module);
  return module;
}

static void say_in(CUmod_st *module, int number) {
  run(variables_of(module), {{1}, {1}}, [=] { gpulog("%d", number); });
}

static void unload_from_another_device() {
  CUmod_st *module = load_unattached();
  say_in(module, 1);
  cudaSetDevice(1);
  gpulog_private_before_unload(module);
  variables_of(module) = {};
}

static void say_in_own_context() {
  create_context(0);
  CUmod_st *module = load_module();
  gpulog_private_after_module_load(module);
  say_in(module, 1);
}

static void a_module_needs_no_attach() {
  CHECK_OUTPUT("1\n", gpulog_init(nullptr), say_in(load_unattached(), 1));
  CHECK_OUTPUT("1\n", say_in(load_unattached(), 1));
  CHECK_OUTPUT("1\n", say_in(load_unattached(), 1), gpulog_drain(), _exit(0));
  CHECK_OUTPUT("1\n", unload_from_another_device());
  CHECK_OUTPUT("", setenv("GPULOG_DEVICES", "none", 1), gpulog_init(nullptr),
               say_in(load_unattached(), 1));
  CHECK_OUTPUT("", setenv("GPULOG_LEVEL", "nonsense", 1), load_unattached());
  CHECK_OUTPUT("1\n", cudaSetDevice(1), std::thread(say_in_own_context).join());
  CHECK_OUTPUT("1\n", setenv("GPULOG_RESCUE", "off", 1),
               atexit([] { say_in(load_unattached(), 1); }), load_unattached());
}

static void a_module_from_before_the_init_logs_in_each_session() {
  CUmod_st *module = load_unattached();
  say_in(module, 1);
  session log;
  for (int number : {2, 3}) {
    CHECK_OK(log.start());
    say_in(module, number);
    CHECK_OK(gpulog_shutdown());
  }
  CHECK_TEXT(messages(log).c_str(), "1;2;3;");
  log.expect_silence();
}

static void an_unload_breaks_no_capture() {
  CUmod_st *module = load_unattached();
  say(0); // An unload of other code must leave this for the program's own init.
  machine.gpus[0].captures++;
  gpulog_private_before_unload(module);
  gpulog_private_before_unload(nullptr);
  machine.gpus[0].captures--;
  say_in(module, 1);
  session log;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "0;1;");
}

static void an_unload_saves_what_a_kernel_logged_through_the_init() {
  CUmod_st *module = load_unattached();
  session log;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_drain_stream(nullptr));
  variables_of(module).binding.flags ^= GL_BOUND;
  say_in(module, 1);
  gpulog_private_before_unload(module);
  variables_of(module) = {};
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;");
}

static void other_code_in_a_modules_place_is_not_bound() {
  variables &place = variables_of(load_unattached());
  place = {};
  session log;
  CHECK_OK(log.start());
  CHECK(!place.binding.control);
  CHECK_OK(gpulog_shutdown());
}

static void a_load_beside_a_shutdown_stays_bound_to_no_ring() {
  for (int round = 0; round < 20; round++) {
    CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
    CUmod_st *module = load_module();
    session log;
    CHECK_OK(log.start());
    std::atomic<bool> has_ended{false};
    std::thread loader([&] {
      cudaSetDevice(0);
      while (!has_ended)
        gpulog_private_after_module_load(module);
    });
    CHECK_OK(gpulog_drain());
    CHECK_OK(gpulog_shutdown());
    has_ended = true;
    loader.join();
    CHECK(!(variables_of(module).binding.flags & GL_BOUND));
  }
}

static std::string after_exit(const char *on_full, void (*destructor)(),
                              const char *rescue = RESCUE_PROGRAM) {
  return errors_of([=] {
    setenv("GPULOG_PATTERN", "<{message}>", 1);
    setenv("GPULOG_TEXT", "stderr", 1);
    setenv("GPULOG_RESCUE", rescue, 1);
    setenv("GPULOG_ON_FULL", on_full, 1);
    atexit(destructor);
    CHECK_OK(gpulog_init(nullptr));
    say(1);
  });
}

static void a_destructors_kernel_is_rescued() {
  for (const char *on_full : {"wait", "drop", "overwrite"}) {
    CHECK_CONTAINS(after_exit(on_full, [] { say(2); }).c_str(), "<1>\n<2>\n");
    const auto with_calls = [] {
      gpulog("host");
      say(2);
      CHECK_OK(gpulog_drain());
      CHECK_OK(gpulog_shutdown());
    };
    CHECK_CONTAINS(after_exit(on_full, with_calls).c_str(), "<1>\n<host>\n<2>\n");
    CHECK(after_exit(on_full, [] {}).find("gpulog") == std::string::npos);
  }
  CHECK_CONTAINS(after_exit(
                     "wait", [] { say(2); }, "off")
                     .c_str(),
                 "their records are lost");
}

static void a_destructors_kernel_may_overfill_the_ring() {
  setenv("GPULOG_RING", "4K", 1);
  const std::string said = after_exit("wait", [] {
    static const std::string text(3000, 'x'); // in all, more than the overdraft too
    launch_kernel({{8}, {256}}, [] { gpulog("late %s", text.c_str()); });
  });
  unsetenv("GPULOG_RING");
  size_t at = 0;
  for (int i = 0; i < 8 * 256; i++)
    CHECK((at = said.find("<late ", at + 1)) != std::string::npos);
  CHECK(said.find("lost") == std::string::npos);
}

static void a_destructors_kernel_needs_no_init() {
  for (bool has_early_record : {false, true}) {
    const std::string said = errors_of([=] {
      setenv("GPULOG_PATTERN", "<{message}>", 1);
      setenv("GPULOG_TEXT", "stderr", 1);
      setenv("GPULOG_RESCUE", RESCUE_PROGRAM, 1);
      atexit([] { say(1); });
      if (has_early_record)
        say(0), cudaSetDevice(1);
      launch_kernel({{1}, {1}}, [] {});
    });
    CHECK_CONTAINS(said.c_str(), "<1>\n");
  }
  CHECK_OUTPUT("1\n", setenv("GPULOG_RESCUE", "off", 1), cudaSetDevice(0),
               atexit([] { say(1), gpulog_drain(); }));
}

static void an_exit_with_no_records_says_nothing_and_starts_no_cuda() {
  CHECK_OUTPUT("", atexit([] { _exit(__wrap_gl_cuda_has_started()); }));
  CHECK_OUTPUT("", setenv("GPULOG_LEVEL", "nonsense", 1), cudaSetDevice(0));
  CHECK_OUTPUT("", setenv("GPULOG_RESCUE", "/nowhere", 1), cudaSetDevice(0));
  CHECK_OUTPUT("", setenv("GPULOG_FILE", "idle.gpulog", 1), cudaSetDevice(0));
  CHECK(access("idle.gpulog", F_OK));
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
          TEST(a_module_needs_no_attach), PROCESS_TEST(an_unload_breaks_no_capture),
          PROCESS_TEST(an_unload_saves_what_a_kernel_logged_through_the_init),
          PROCESS_TEST(a_module_from_before_the_init_logs_in_each_session),
          PROCESS_TEST(other_code_in_a_modules_place_is_not_bound),
          TEST(a_destructors_kernel_may_overfill_the_ring),
          TEST(a_destructors_kernel_needs_no_init),
          PROCESS_TEST(a_load_beside_a_shutdown_stays_bound_to_no_ring),
          TEST(a_destructors_kernel_is_rescued),
          TEST(an_exit_with_no_records_says_nothing_and_starts_no_cuda),
          TEST(a_fault_before_the_start_is_reported), TEST(a_failed_assert_in_host_code_loses_none),
          TEST(a_mark_with_no_init_labels_them))
