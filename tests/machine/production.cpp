// GPULOG_KERNEL, GPULOG_RATE, GPULOG_CONTROL and GPULOG_FILE_LIMIT, with kernels.
#include "machine/aftermath.h"

using namespace simulated;

// Here a function is its symbol.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char *__wrap_gl_function_name(CUfunc_st *function) {
  return reinterpret_cast<const char *>(function);
}

// As gpulog_launch.
static void launch_named(const char *symbol, unsigned threads, const kernel &body) {
  CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
  gpulog_private_note_launch(reinterpret_cast<CUfunc_st *>(const_cast<char *>(symbol)), nullptr);
  launch_kernel({{1}, {threads}, 1, 1, true}, body);
  gpulog_private_confirm_launch();
}

static void launch_three() {
  launch_named("_Z4attnIfLi64EEvv", 1, [] { gpulog("%d", 1); });
  launch_named("_ZN2nn4normEv", 1, [] { gpulog("%d", 2); });
  launch_named("_Z4adamv", 1, [] { gpulog("%d", 3); });
}

static std::string take_messages(session &log) {
  std::string all;
  for (const record &one : log.records)
    all += one.message + " ";
  log.records.clear();
  return all;
}

static void only_the_chosen_kernels_are_delivered() {
  session log;
  setenv("GPULOG_KERNEL", "Attn, norm", 1);
  CHECK_OK(log.start());
  launch_three();
  gpulog_host(GPULOG_LEVEL_INFO, "host");
  // What is in the ring keeps the filter under which it was logged.
  CHECK_OK(gpulog_configure("kernel", "ad*"));
  const std::string first = take_messages(log);
  CHECK(first == "1 2 host " || first == "host 1 2 " || first == "1 host 2 ");
  launch_three();
  CHECK_OK(gpulog_configure("kernel", "all"));
  launch_three();
  CHECK_OK(gpulog_shutdown());
  CHECK(take_messages(log) == "3 1 2 3 ");
  log.expect_silence();
}

static void a_filter_that_hides_kernels_for_want_of_a_name_says_so_once() {
  session log;
  setenv("GPULOG_KERNEL", "attn", 1);
  CHECK_OK(log.start());
  for (int i = 0; i < 2; i++) {
    log_device(0);
    CHECK_OK(gpulog_drain());
  }
  log.expect_report({"GPULOG_KERNEL hides records whose kernel has no name"});
  CHECK_OK(gpulog_shutdown());
  log.expect_report({"nothing matches GPULOG_KERNEL=\"attn\""});
}

static void rescue_keeps_to_the_kernels_last_chosen() {
  const std::string said = errors_of([] {
    session log;
    log.options.text = "stderr";
    log.options.pattern = "<{kernel}>";
    CHECK_OK(log.start());
    CHECK_OK(gpulog_configure("kernel", "norm"));
    launch_three();
    kill(getpid(), SIGKILL);
  });
  CHECK_CONTAINS(said.c_str(), "<nn::norm>\ngpulog: the program ended with no gpulog_shutdown; "
                               "gpulog-rescue saved 1 record\n");
}

static void a_rate_cuts_a_warp_short_and_spares_asserts() {
  session log;
  setenv("GPULOG_RATE", "40/h", 1);
  setenv("GPULOG_FLUSH", "off", 1);
  CHECK_OK(log.start());
  const unsigned line = __LINE__ + 2;
  launch_kernel({{1}, {96}, 1, 1, true}, [] {
    gpulog("%u %s", thread_number(), thread_number() % 2 ? "is odd" : "even");
    gpulog_printf("%u ", thread_number());
    gpulog_printf("whole\n");
  });
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.delivered(line), 40);
  CHECK_EQUAL(log.counted(GPULOG_KIND_SKIPPED, line), 56);
  CHECK_EQUAL(log.records.size(), 80);
  for (const record &one : log.records) {
    const char *rest = one.line != line ? " whole" : one.thread % 2 ? " is odd" : " even";
    CHECK(one.message.find(std::to_string(one.thread) + rest) == 0);
  }
  CHECK_OK(gpulog_shutdown());

  log.records.clear();
  setenv("GPULOG_RATE", "1/h", 1);
  CHECK_OK(log.start());
  launch_kernel({{1}, {32}, 1, 1, true}, [] { gpulog_assert(thread_number() > 99, "no"); });
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  CHECK(log.records.size() > 1);
}

static volatile std::sig_atomic_t stopping;

// As examples/service.cu, for tests/examples/service.sh. Simulated warps are slow, so it fills the
// log with fewer and larger records.
static int serve() {
  std::signal(SIGTERM, [](int) { stopping = 1; });
  CHECK_OK(gpulog_init(nullptr));
  for (long long request = 0; !stopping; request++) {
    CHECK_OK(gpulog_mark(nullptr, "request", request));
    launch_named("_Z5scorexPf", 32, [=] {
      uint64_t random = token(thread_number(), uint64_t(request));
      uint64_t scores[8];
      for (uint64_t &score : scores)
        score = next_random(&random);
      gpulog_debug("request %lld: %llx %llx %llx %llx %llx %llx %llx %llx", request, scores[0],
                   scores[1], scores[2], scores[3], scores[4], scores[5], scores[6], scores[7]);
      if (thread_number() == 0)
        gpulog("request %lld is answered", request);
    });
    usleep(5000);
  }
  return gpulog_shutdown();
}

int main(int count, char **arguments) {
  static const test_case tests[] = {
      PROCESS_TEST(only_the_chosen_kernels_are_delivered),
      PROCESS_TEST(a_filter_that_hides_kernels_for_want_of_a_name_says_so_once),
      PROCESS_TEST(rescue_keeps_to_the_kernels_last_chosen),
      PROCESS_TEST(a_rate_cuts_a_warp_short_and_spares_asserts)};
  return count == 2 && strcmp(arguments[1], "--serve") == 0
             ? serve()
             : run_tests(tests, std::size(tests), count, arguments, run_in_this_process);
}
