// Code and contexts that come and go.
#include "machine/session.h"

using namespace simulated;

static void log_here() {
  static uint64_t launches;
  const uint64_t number = ++launches;
  launch_kernel({{1}, {2}}, [=] { gpulog("%d %llx", 0, token(thread_number(), number)); });
}

static void log_in(CUmod_st *module) {
  static uint64_t launches;
  const uint64_t number = ++launches;
  run(variables_of(module), {{1}, {2}},
      [=] { gpulog("%d %llx", 0, token(thread_number(), number)); });
}

static void a_context_that_the_program_made_is_covered_at_init() {
  create_context(0);
  session log;
  CHECK_OK(log.start());
  log_here();
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 2);
  CHECK_OK(gpulog_configure("thread", "1"));
  log_here();
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 3);
  log.expect_silence();
  log_here();
}

static void a_later_context_is_covered_by_its_first_drain() {
  session log;
  CHECK_OK(log.start());
  create_context(0);
  log_here();
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 2);
  log_here();
  create_context(0);
  CHECK_OK(gpulog_attach());
  log_here();
  log_device(0);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 6 + records_per_launch);
  log.expect_silence();
}

static void shutdown_waits_for_a_context_that_is_no_longer_current() {
  CUctx_st &context = create_context(0);
  session log;
  CHECK_OK(log.start());
  context.queued = log_here;
  CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 2);
}

static void a_bind_that_fails_is_tried_again() {
  machine.gpus[0].code_error = cudaErrorMemoryAllocation;
  session log;
  CHECK_OK(log.start());
  log.expect_report({"kernels.cu cannot log on device 0", "Each drain tries again"});
  CHECK_OK(gpulog_drain());
  log.expect_silence();
  machine.gpus[0].code_error = cudaSuccess;
  log_here();
  CHECK_OK(gpulog_drain());
  log_here();
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 4);
}

static void a_module_logs_once_attached_and_is_let_go_at_shutdown() {
  CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
  CUmod_st *module = load_module();
  session log;
  CHECK_OK(log.start());
  log_in(module);
  CHECK_OK(gpulog_attach_module(module));
  log_in(module);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 4);
  CHECK_EQUAL(variables_of(module).binding.flags, 0);
}

static void the_memory_of_an_unloaded_module_is_never_written() {
  CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
  CUmod_st *module = load_module();
  session log;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_attach_module(module));
  variables &memory = variables_of(module);
  hand_to_the_program(&memory);
  memset(&memory.early, 0x11, sizeof memory.early);
  const variables before = memory;
  CHECK_OK(gpulog_configure("level", "error"));
  CHECK_OK(gpulog_shutdown());
  CHECK(memory.binding.flags == before.binding.flags && memory.binding.off[2] == 0);
  CHECK(memcmp(&memory.early, &before.early, sizeof memory.early) == 0);
  log.expect_silence();
}

static void a_reset_loses_nothing() {
  for (gpulog_on_full on_full : {GPULOG_ON_FULL_DROP, GPULOG_ON_FULL_WAIT}) {
    session log;
    log.options.on_full = on_full;
    CHECK_OK(log.start());
    log_here();
    CHECK_EQUAL(cudaDeviceReset(), cudaSuccess);
    CHECK_OK(gpulog_poll());
    CHECK_EQUAL(machine.gpus[0].primary.id, 0);
    log_here();
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(log.records.size(), 4);
    log_here();
    CHECK_EQUAL(cudaDeviceReset(), cudaSuccess);
    CHECK_OK(gpulog_shutdown());
    CHECK_EQUAL(log.records.size(), 6);
    log.expect_silence();
    CHECK_EQUAL(machine.gpus[0].resources, 0);
  }
}

static void a_reset_that_takes_the_ring_is_reported() {
  machine.gpus[0].manages_virtual_memory = false;
  session log;
  log.options.rescue = "off";
  CHECK_OK(log.start());
  log_here();
  CHECK_EQUAL(cudaDeviceReset(), cudaSuccess);
  CHECK_OK(gpulog_drain());
  log.expect_report({"destroyed the ring of device 0"});
  CHECK_EQUAL(gpulog_attach(), GPULOG_ERROR_CUDA);
  CHECK_OK(gpulog_shutdown());
}

static void a_jetson_gets_the_clock_as_ptx() {
  machine.gpus[0].architecture = 87;
  session log;
  CHECK_OK(log.start());
  log_here();
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 2);
  log.expect_silence();
}

TEST_MAIN(PROCESS_TEST(a_context_that_the_program_made_is_covered_at_init),
          PROCESS_TEST(a_later_context_is_covered_by_its_first_drain),
          PROCESS_TEST(shutdown_waits_for_a_context_that_is_no_longer_current),
          PROCESS_TEST(a_bind_that_fails_is_tried_again),
          PROCESS_TEST(a_module_logs_once_attached_and_is_let_go_at_shutdown),
          PROCESS_TEST(the_memory_of_an_unloaded_module_is_never_written),
          PROCESS_TEST(a_reset_loses_nothing),
          PROCESS_TEST(a_reset_that_takes_the_ring_is_reported),
          PROCESS_TEST(a_jetson_gets_the_clock_as_ptx))
