// Hangs and faults, also where gpulog-rescue can have no context.
#include "machine/aftermath.h"

using namespace simulated;

static void a_timeout_delivers_and_the_next_drain_goes_on() {
  session log;
  log.options.timeout = 0.05;
  CHECK_OK(log.start());
  for (size_t hangs = 1; hangs <= 2; hangs++) {
    log_device(0);
    machine.gpus[0].hung = true;
    CHECK_EQUAL(hangs == 1 ? gpulog_drain() : gpulog_drain_stream(nullptr), GPULOG_ERROR_TIMEOUT);
    log.expect_report({"still busy after 0.05 s", "finished have been delivered", "session.h:"});
    CHECK_EQUAL(log.delivered_from(0), hangs * records_per_launch);
    machine.gpus[0].hung = false;
  }
  log_device(0);
  machine.gpus[0].hung = true;
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_TIMEOUT);
  CHECK_EQUAL(log.delivered_from(0), 3 * records_per_launch);
  machine.gpus[0].hung = false;
}

static void a_fault_on_one_gpu_leaves_the_others_logging() {
  session log("0,1");
  CHECK_OK(log.start());
  log_device(0);
  log_device(1);
  machine.gpus[1].fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  log.expect_report({"on: device 1 (", "every finished one has been delivered"});
  log_device(0);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_CUDA);
  CHECK_EQUAL(log.delivered_from(0), 2 * records_per_launch);
  CHECK_EQUAL(log.delivered_from(1), records_per_launch);
}

template <int Error> static void records_are_rescued_after() {
  session log;
  CHECK_OK(log.start());
  log_device(0);
  machine.fault = cudaError_t(Error);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  log.expect_report({"(" + std::to_string(Error) + ")", "every finished one has been delivered"});
  CHECK_EQUAL(log.delivered_from(0), records_per_launch);
}

static void an_nvlink_error_is_fatal() {
  records_are_rescued_after<220>();
}

static void so_is_an_unknown_one_that_sticks() {
  records_are_rescued_after<998>();
}

static void under_mps_the_store_is_in_host_memory() {
  machine.gpus[0].under_mps = true;
  setenv("CUDA_MPS_PIPE_DIRECTORY", "mps", 1);
  const std::string said = errors_of([] {
    fill_gpus_until_this_process_ends();
    session log;
    CHECK_OK(log.start());
    log.expect_report({"MPS", "in host memory"});
    log_device(0);
    machine.fault = cudaErrorIllegalAddress;
    CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
    CHECK_EQUAL(log.delivered_from(0), records_per_launch);
    gpulog_shutdown();
  });
  CHECK_LACKS(said.c_str(), "gpulog");
}

// One launch is drained. The records of the next must be in FILE.rescued once the program has
// ended.
template <class Ending> static std::string on_a_full_gpu(Ending ending) {
  const std::string path = "full." + std::to_string(getpid());
  std::string said = errors_of([&] {
    fill_gpus_until_this_process_ends();
    gpulog_options options = GPULOG_OPTIONS_INIT;
    options.rescue = RESCUE_PROGRAM;
    options.ring = 1 << 20;
    options.timeout = 0.05;
    options.file = path.c_str();
    CHECK_OK(gpulog_init(&options));
    CHECK(owner_of(machine.gpus[0].file.binding.store));
    log_device(0);
    gpulog_poll();
    log_device(0);
    ending();
  });
  for (const std::string &file : {path, path + ".rescued"}) {
    uint64_t records = 0;
    uint64_t lost = 0;
    notices_in(file, records, lost);
    CHECK_EQUAL(records, records_per_launch);
  }
  return said;
}

static void a_full_gpu_gives_the_records_when_the_program_has_ended() {
  for (bool shuts_down : {false, true}) {
    const std::string after_fault = on_a_full_gpu([=] {
      machine.fault = cudaErrorIllegalAddress;
      CHECK_EQUAL(shuts_down ? gpulog_shutdown() : gpulog_drain(), GPULOG_ERROR_CUDA);
    });
    const std::string after_hang = on_a_full_gpu([=] {
      machine.gpus[0].hung = true;
      CHECK_EQUAL(shuts_down ? gpulog_shutdown() : gpulog_drain(), GPULOG_ERROR_TIMEOUT);
    });
    for (const std::string &said : {after_fault, after_hang}) {
      CHECK_CONTAINS(said.c_str(), "when the program has ended");
      CHECK_CONTAINS(said.c_str(), "the GPU is full");
      CHECK_CONTAINS(said.c_str(), "gpulog-rescue saved 80 records");
    }
  }
  const std::string after_kill = on_a_full_gpu([] { raise(SIGKILL); });
  CHECK_CONTAINS(after_kill.c_str(), "gpulog-rescue saved 80 records");
}

static void exit_from_a_signal_handler_during_a_hang_ends_the_program() {
  const std::string said = errors_of([] {
    gpulog_options options = GPULOG_OPTIONS_INIT;
    options.rescue = RESCUE_PROGRAM;
    options.text = "off";
    CHECK_OK(gpulog_init(&options));
    log_device(0);
    machine.gpus[0].hung = true;
    signal(SIGALRM, [](int) { exit(0); });
    ualarm(200000, 0);
    gpulog_drain();
    FAIL("the drain returned");
  });
  CHECK_CONTAINS(said.c_str(), "gpulog-rescue saved 80 records");
}

static void a_signal_handler_may_log_while_a_drain_waits() {
  session log;
  CHECK_OK(log.start());
  machine.gpus[0].hung = true;
  signal(SIGALRM, [](int) {
    gpulog("from the handler");
    machine.gpus[0].hung = false;
  });
  ualarm(200000, 0);
  CHECK_OK(gpulog_drain());
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 1);
}

TEST_MAIN(PROCESS_TEST(a_signal_handler_may_log_while_a_drain_waits),
          PROCESS_TEST(a_timeout_delivers_and_the_next_drain_goes_on),
          PROCESS_TEST(a_fault_on_one_gpu_leaves_the_others_logging),
          PROCESS_TEST(an_nvlink_error_is_fatal), PROCESS_TEST(so_is_an_unknown_one_that_sticks),
          PROCESS_TEST(under_mps_the_store_is_in_host_memory),
          PROCESS_TEST(a_full_gpu_gives_the_records_when_the_program_has_ended),
          PROCESS_TEST(exit_from_a_signal_handler_during_a_hang_ends_the_program))
