// Kernels that destructors launch, after the drain at exit.
#include "machine/unbound.h"

using namespace simulated;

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
      launch_wrapped({{1}, {1}}, [] {});
    });
    CHECK_CONTAINS(said.c_str(), "<1>\n");
  }
  CHECK_OUTPUT("1\n", setenv("GPULOG_RESCUE", "off", 1), cudaSetDevice(0),
               atexit([] { say(1), gpulog_drain(); }));
}

static void a_destructor_may_make_the_first_launch() {
  CHECK_OUTPUT("1\n", setenv("GPULOG_RESCUE", "off", 1), atexit([] { say_wrapped(1); }));
  CHECK_OUTPUT("host\n1\n", atexit([] { say_wrapped(1); }); gpulog("host"));
  CHECK_OUTPUT("", setenv("GPULOG_FILE", "late.gpulog", 1), atexit([] { say_wrapped(1); }));
  uint64_t records = 0, lost = 0;
  notices_in("late.gpulog", records, lost);
  CHECK_EQUAL(records, 1);
  CHECK_CONTAINS(after_exit("wait", [] { cudaSetDevice(1), say_wrapped(2); }).c_str(),
                 "the first kernel on device 1 comes after the drain at exit");
}

static void an_exit_with_no_records_says_nothing_and_starts_no_cuda() {
  CHECK_OUTPUT("", atexit([] { _exit(__wrap_gl_cuda_has_started()); }));
  CHECK_OUTPUT("", setenv("GPULOG_LEVEL", "nonsense", 1), cudaSetDevice(0));
  CHECK_OUTPUT("", setenv("GPULOG_RESCUE", "/nowhere", 1), cudaSetDevice(0));
  CHECK_OUTPUT("", setenv("GPULOG_FILE", "idle.gpulog", 1), cudaSetDevice(0));
  CHECK(access("idle.gpulog", F_OK));
}

TEST_MAIN(TEST(a_destructors_kernel_may_overfill_the_ring),
          TEST(a_destructors_kernel_needs_no_init), TEST(a_destructor_may_make_the_first_launch),
          TEST(a_destructors_kernel_is_rescued),
          TEST(an_exit_with_no_records_says_nothing_and_starts_no_cuda))
