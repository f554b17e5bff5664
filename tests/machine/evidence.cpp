// The whole library in the worst circumstances: what it keeps, and what it admits to losing.
#include "machine/aftermath.h"

#include <csignal>

using namespace simulated;

static void a_fault_that_fails_every_gpu_is_pinned_on_none() {
  session log("all");
  CHECK_OK(log.start());
  log_device(0);
  machine.fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(gpulog_poll(), GPULOG_ERROR_CUDA);
  log.expect_report({"on: one of the devices below", "work on device 0 (", "work on device 3 ("});
  CHECK_EQUAL(log.delivered_from(0), records_per_launch);
}

static void a_busy_gpu_does_not_mean_that_nothing_ran() {
  machine.gpus[1].code_error = cudaErrorDevicesUnavailable;
  session log;
  CHECK_OK(log.start());
  log_device(1);
  CHECK_EQUAL(GPULOG_CHECK(cudaSetDevice(0)), cudaSuccess);
  log.expect_report({"either a launch was refused", "exclusive mode"});
}

static void overwritten_counters_are_reported_and_stop_no_drain() {
  const std::string path = "counters." + std::to_string(getpid());
  session log;
  log.options.file = path.c_str();
  CHECK_OK(log.start());
  log_device(0);
  std::fill_n(reinterpret_cast<float *>(machine.gpus[0].file.binding.control), 256, 1.0F);
  CHECK_OK(gpulog_drain());
  CHECK_OK(gpulog_shutdown());
  uint64_t records = 0;
  uint64_t lost = 0;
  const std::string notices = notices_in(path, records, lost);
  CHECK_CONTAINS(notices.c_str(), "a stray store has overwritten the ring's counters");
  CHECK_EQUAL(records, records_per_launch);
}

static void an_error_behind_a_dead_writer_comes_out_with_no_helper() {
  session log;
  log.options.rescue = "/nowhere/gpulog-rescue";
  log.options.on_full = GPULOG_ON_FULL_OVERWRITE;
  CHECK_OK(log.start());
  auto ordinary = [] { gpulog("%d %llx", 0, token(0, 1)); };
  launch_kernel({{1}, {1}}, ordinary);
  launch_kernel({{1}, {1}}, [=] {
    die_after(2);
    ordinary();
  });
  launch_kernel({{1}, {1}}, [] { gpulog_error("%d %llx", 0, token(0, 2)); });
  machine.fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  CHECK_EQUAL(log.delivered_from(0), 2);
}

static void a_drain_counts_skips_though_the_ring_was_quiet() {
  session log;
  CHECK_OK(log.start());
  for (uint64_t launches = 0; launches < 3; launches++) {
    launch_kernel({{1}, {32}}, [] { gpulog_first(32, "%d %llx", 0, token(thread_number(), 1)); });
    CHECK_OK(gpulog_drain());
    gpulog_stats stats = GPULOG_STATS_INIT;
    CHECK_OK(gpulog_get_stats(&stats));
    CHECK_EQUAL(stats.skipped, launches * 32);
    CHECK_OK(gpulog_drain());
  }
  CHECK_OK(gpulog_shutdown());
}

// Runs `program` in a child that it kills, and returns the path of what gpulog-rescue saved.
template <class Program> static std::string rescue_after(gpulog_on_full on_full, Program program) {
  const std::string path = "killed." + std::to_string(getpid());
  errors_of([&] {
    gpulog_options options = GPULOG_OPTIONS_INIT;
    options.rescue = RESCUE_PROGRAM;
    options.ring = 65536;
    options.on_full = on_full;
    options.file = path.c_str();
    CHECK_OK(gpulog_init(&options));
    program();
    raise(SIGKILL);
  });
  unlink(path.c_str());
  return path + ".rescued";
}

static void a_kill_during_a_delivery_hides_no_overwritten_record() {
  const std::string path = rescue_after(GPULOG_ON_FULL_OVERWRITE, [] {
    launch_kernel({{1}, {32}}, [] {
      for (uint64_t step = 0; step < 500; step++)
        gpulog("%llx", token(thread_number(), step));
    });
    gpulog_add_sink([](const gpulog_record *, void *) { raise(SIGKILL); }, nullptr);
    gpulog_drain();
  });
  uint64_t records = 0;
  uint64_t lost = 0;
  notices_in(path, records, lost);
  CHECK(records > 0 && lost > 0);
  CHECK_EQUAL(records + lost, 32 * 500);
}

static void a_kill_beside_a_stalled_sink_loses_neither_the_spool_nor_the_ring() {
  const std::string path = rescue_after(GPULOG_ON_FULL_WAIT, [] {
    gpulog_add_sink([](const gpulog_record *, void *) { pause(); }, nullptr);
    launch_kernel({{1}, {32}, 1, 1, true}, [] {
      for (uint64_t step = 0; step < 1000; step++)
        gpulog("%llx", token(thread_number(), step));
    });
  });
  uint64_t records = 0;
  uint64_t lost = 0;
  CHECK(notices_in(path, records, lost).empty());
  CHECK_EQUAL(records, 32 * 1000);
}

static void unfinished_lines_that_die_with_the_program_are_counted() {
  setenv("GPULOG_JOIN", "on", 1);
  const std::string path = rescue_after(GPULOG_ON_FULL_DROP, [] {
    launch_kernel({{1}, {3}}, [] { gpulog_printf("waiting for %d ... ", 7); });
    CHECK_OK(gpulog_poll());
  });
  uint64_t records = 0;
  uint64_t lost = 0;
  const std::string notices = notices_in(path, records, lost);
  CHECK_CONTAINS(notices.c_str(), "lost 3 unfinished gpulog_printf lines");
}

TEST_MAIN(PROCESS_TEST(a_fault_that_fails_every_gpu_is_pinned_on_none),
          PROCESS_TEST(a_busy_gpu_does_not_mean_that_nothing_ran),
          PROCESS_TEST(overwritten_counters_are_reported_and_stop_no_drain),
          PROCESS_TEST(an_error_behind_a_dead_writer_comes_out_with_no_helper),
          PROCESS_TEST(a_drain_counts_skips_though_the_ring_was_quiet),
          PROCESS_TEST(a_kill_during_a_delivery_hides_no_overwritten_record),
          PROCESS_TEST(a_kill_beside_a_stalled_sink_loses_neither_the_spool_nor_the_ring),
          PROCESS_TEST(unfinished_lines_that_die_with_the_program_are_counted))
