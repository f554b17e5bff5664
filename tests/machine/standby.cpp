// Launches that come before gpulog_init, or with none.
#include "machine/unbound.h"

#include <thread>

using namespace simulated;

// With the default ring, which the session can then adopt.
static gpulog_status start(session &log, bool keeps_ring) {
  log.options.ring = keeps_ring ? 0 : 1 << 20;
  return log.start();
}

static void prepare() {
  setenv("GPULOG_RESCUE", RESCUE_PROGRAM, 1);
}

static std::string said_by(void (*program)()) {
  return errors_of([=] {
    prepare();
    setenv("GPULOG_PATTERN", "<{message}>", 1);
    setenv("GPULOG_TEXT", "stderr", 1);
    program();
  });
}

static void records_outlast_a_fault_or_a_kill() {
  void (*const programs[])() = {
      [] { say_wrapped(1), machine.fault = cudaErrorIllegalAddress; },
      [] { say_wrapped(1), machine.fault = cudaErrorIllegalAddress, gpulog_drain(), _exit(0); },
      [] { say_wrapped(1), machine.fault = cudaErrorIllegalAddress, gpulog_init(nullptr); },
      [] { say_wrapped(1), raise(SIGKILL); },
      [] { say_wrapped(1), gpulog_init(nullptr), raise(SIGKILL); },
      [] { gpulog_init(nullptr), cudaSetDevice(2), say_wrapped(1), raise(SIGKILL); },
      [] { gpulog_init(nullptr), create_context(0), say_wrapped(1), raise(SIGKILL); },
      [] {
        gpulog_init(nullptr), cudaSetDevice(0), cudaDeviceReset(), say_wrapped(1), raise(SIGKILL);
      }};
  for (auto *program : programs) {
    const std::string said = said_by(program);
    CHECK_CONTAINS(said.c_str(), "<1>\n");
    CHECK_EQUAL(said.find("<1>"), said.rfind("<1>"));
  }
}

static void launch_quietly() {
  launch_wrapped({{1}, {1}}, [] {});
}

static void host_records_still_print_at_once() {
  CHECK_OUTPUT("a\nb\n", gpulog("a"); launch_quietly(); gpulog("b"); _exit(0));
}

static void a_launch_says_nothing_unasked() {
  // With no PATH there is no gpulog-rescue either.
  CHECK_OUTPUT("", clearenv(), launch_quietly());
  CHECK_OUTPUT("", clearenv(), machine.gpus[0].out_of_memory = true, launch_quietly());
  CHECK_OUTPUT("", clearenv(), launch_quietly(), cudaSetDevice(gpu_count));
  CHECK_OUTPUT("", clearenv(), launch_quietly(), cudaDeviceReset());
  CHECK_OUTPUT("", gpulog_init(nullptr), gpulog_shutdown(), say_wrapped(1));
  CHECK_OUTPUT("", setenv("GPULOG_DEVICES", "none", 1), setenv("GPULOG_FILE", "none.gpulog", 1);
               say_wrapped(1); machine.fault = cudaErrorIllegalAddress);
  CHECK(access("none.gpulog", F_OK));
  CHECK_OUTPUT("", setenv("GPULOG_DEVICES", "none", 1), say_wrapped(1));
}

static void its_troubles_are_told_once_they_matter() {
  CHECK_CONTAINS(said_by([] { setenv("GPULOG_LEVEL", "nonsense", 1), say_wrapped(1); }).c_str(),
                 "GPULOG_LEVEL");
  CHECK_CONTAINS(said_by([] { setenv("GPULOG_LEVL", "info", 1), say_wrapped(1); }).c_str(),
                 "GPULOG_LEVL");
  CHECK_CONTAINS(said_by([] { setenv("GPULOG_SITE", "typo.cu", 1), say_wrapped(1); }).c_str(),
                 "nothing matches");
  CHECK_CONTAINS(output_of([] {
                   clearenv(), launch_quietly(), cudaSetDevice(gpu_count), say_wrapped(1);
                 }).c_str(),
                 "cudaErrorInvalidDevice");
  CHECK_CONTAINS(said_by([] { machine.gpus[0].under_mps = true, say_wrapped(1); }).c_str(), "MPS");
  const std::string said = said_by([] {
    setenv("GPULOG_RESCUE", "/nowhere", 1), launch_quietly(), gpulog_drain(), raise(SIGKILL);
  });
  CHECK_CONTAINS(said.c_str(), "cannot start /nowhere");
  CHECK_CONTAINS(said_by([] { launch_quietly(), gpulog_attach(); }).c_str(),
                 "call gpulog_init first");
}

template <bool KeepsRing> static void the_init_gets_all_earlier_records() {
  prepare();
  launch_wrapped({{64}, {256}, 1, 4, true}, [] { gpulog("%u", thread_number()); });
  session log;
  log.options.file = KeepsRing ? "adopted.gpulog" : "renewed.gpulog";
  CHECK_OK(start(log, KeepsRing));
  CHECK_EQUAL(log.records.size(), KeepsRing ? 0 : 64 * 256);
  say_wrapped(1);
  CHECK_OK(gpulog_shutdown());
  log.expect_silence();
  uint64_t records = 0, lost = 0;
  notices_in(log.options.file, records, lost);
  CHECK_EQUAL(records, 64 * 256 + 1);
  CHECK_EQUAL(log.records.size(), records);
  CHECK_EQUAL(machine.gpus[0].resources, 0);
}

template <bool KeepsRing> static void the_inits_filters_apply() {
  prepare();
  const kernel calls = [] {
    gpulog("info");
    gpulog_warn("%u %s", thread_number(), &"text"[thread_number() % 4]);
  };
  launch_wrapped({{3}, {32}}, calls);
  session log;
  log.options.level = GPULOG_LEVEL_WARN;
  log.options.block = "1";
  log.options.thread = "3";
  CHECK_OK(start(log, KeepsRing));
  launch_wrapped({{3}, {32}}, calls);
  CHECK_OK(gpulog_configure("thread", "5"));
  launch_wrapped({{3}, {32}}, calls);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "35 t;35 t;37 ext;");
}

static void the_inits_filters_end_with_the_earlier_records() {
  prepare();
  launch_quietly();
  session log;
  log.options.level = GPULOG_LEVEL_WARN;
  CHECK_OK(start(log, true));
  CHECK_EQUAL(cudaDeviceReset(), cudaSuccess);
  CHECK_OK(gpulog_configure("level", "info"));
  say_wrapped(1);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;");
}

// The init waits for a kernel that needs another thread's launch.
static void a_launch_does_not_wait_for_the_init() {
  prepare();
  launch_quietly();
  launch_quietly();
  machine.gpus[0].hung = true;
  std::thread other([] {
    usleep(100000);
    cudaSetDevice(0);
    say_wrapped(1);
    machine.gpus[0].hung = false;
  });
  session log;
  CHECK_OK(start(log, false));
  other.join();
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;");
}

static void a_reset_loses_none_even_if_it_destroys_the_ring() {
  for (bool is_durable : {false, true}) {
    machine.gpus[0].manages_virtual_memory = is_durable;
    const auto reset = [] { cudaSetDevice(0), cudaDeviceReset(); };
    const std::string said = errors_of([=] {
      prepare();
      setenv("GPULOG_PATTERN", "<{message}>", 1);
      setenv("GPULOG_TEXT", "stderr", 1);
      say_wrapped(1), reset(), say_wrapped(2), reset();
      CHECK_OK(gpulog_init(nullptr));
      say_wrapped(3);
    });
    for (const char *line : {"<1>\n", "<2>\n", "<3>\n"})
      CHECK_CONTAINS(said.c_str(), line);
  }
}

static void a_drain_tries_again_for_a_ring() {
  prepare();
  CHECK_EQUAL(cudaSetDevice(1), cudaSuccess);
  machine.gpus[1].out_of_memory = true;
  say_wrapped(1);
  machine.gpus[1].out_of_memory = false;
  session log("0");
  CHECK_OK(start(log, true));
  CHECK_OK(gpulog_drain());
  CHECK_TEXT(messages(log).c_str(), "1;");
  CHECK_OK(gpulog_shutdown());
}

static void a_failed_init_loses_none() {
  prepare();
  say_wrapped(1);
  session log;
  log.options.file = "/nowhere/run.gpulog";
  for (bool keeps_ring : {false, true}) {
    CHECK_EQUAL(start(log, keeps_ring), GPULOG_ERROR_IO);
    log.expect_report({"/nowhere/run.gpulog"});
  }
  log.options.file = nullptr;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;");
}

static void a_ring_that_may_be_in_use_stays() {
  prepare();
  say_wrapped(1);
  session log;
  cudaStream_t stream = create_stream();
  CHECK_EQUAL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  CHECK_OK(start(log, false));
  end_capture_and_destroy(stream);
  log.expect_report({"do not hold"});
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(messages(log).c_str(), "1;");
}

static void threads_may_launch_through_the_init() {
  prepare();
  session log;
  std::thread threads[gpu_count];
  for (int device = 0; device < gpu_count; device++)
    threads[device] = std::thread([=] {
      cudaSetDevice(device);
      for (int i = 0; i < 50; i++)
        say_wrapped(i);
    });
  say_wrapped(0);
  CHECK_OK(start(log, true));
  for (std::thread &thread : threads)
    thread.join();
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 50 * gpu_count + 1);
  log.expect_silence();
}

TEST_MAIN(TEST(records_outlast_a_fault_or_a_kill), TEST(host_records_still_print_at_once),
          TEST(a_launch_says_nothing_unasked),
          PROCESS_TEST(the_init_gets_all_earlier_records<true>),
          PROCESS_TEST(the_init_gets_all_earlier_records<false>),
          PROCESS_TEST(the_inits_filters_apply<true>), PROCESS_TEST(the_inits_filters_apply<false>),
          TEST(its_troubles_are_told_once_they_matter),
          PROCESS_TEST(the_inits_filters_end_with_the_earlier_records),
          PROCESS_TEST(a_launch_does_not_wait_for_the_init),
          TEST(a_reset_loses_none_even_if_it_destroys_the_ring),
          PROCESS_TEST(a_drain_tries_again_for_a_ring), PROCESS_TEST(a_failed_init_loses_none),
          PROCESS_TEST(a_ring_that_may_be_in_use_stays),
          PROCESS_TEST(threads_may_launch_through_the_init))
