// Which GPUs a session covers, and what it does and says on each.
#include "machine/session.h"

#include <sys/resource.h>
#include <thread>

using namespace simulated;

static void check_nothing_is_held() {
  for (const gpu &device : machine.gpus) {
    CHECK_EQUAL(device.resources, 0);
    CHECK_EQUAL(device.references, device.held_by_runtime);
  }
}

static void each_gpu_has_a_ring_and_each_record_names_its_gpu() {
  session log("all");
  log.options.ring = 64 << 10;
  log.options.on_full = GPULOG_ON_FULL_DROP;
  CHECK_OK(log.start());
  CHECK_EQUAL(cudaSetDevice(1), cudaSuccess);
  launch_kernel({{40}, {512}, 1, 2, true}, [] { gpulog("flood on %d", 1); });
  for (int ordinal : {0, 2, 3, 2})
    log_device(ordinal);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.delivered_from(0), records_per_launch);
  CHECK_EQUAL(log.delivered_from(2), 2 * records_per_launch);
  CHECK_EQUAL(log.delivered_from(3), records_per_launch);
  const record &loss = log.notices.at(0);
  CHECK_EQUAL(loss.device, 1);
  CHECK_CONTAINS(loss.message.c_str(), "on device 1");
  CHECK_EQUAL(log.delivered_from(1) + loss.first, 40 * 512);
  for (const record &one : log.records)
    CHECK(one.launch == 1 || (one.launch == 2 && one.device == 2));
  check_nothing_is_held();
}

static void a_capture_holds_up_the_drains_of_its_own_gpu_alone() {
  session log("all");
  CHECK_OK(log.start());
  log_device(1);
  cudaStream_t stream = create_stream();
  log_device(0);
  CHECK_EQUAL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_USAGE);
  log.expect_report({"gpulog_shutdown at several_gpus.cpp:", "The capture is untouched"});
  log_device(1);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_USAGE);
  end_capture_and_destroy(stream);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.delivered_from(1), 2 * records_per_launch);
  check_nothing_is_held();
}

static void use_every_call(session &log) {
  const gpu *before = current_gpu();
  auto unchanged = [=](gpulog_status status) { return !status && current_gpu() == before; };
  CHECK(unchanged(log.start()));
  CHECK(unchanged(gpulog_configure("level", "debug")));
  CHECK(unchanged(gpulog_poll()));
  CHECK(unchanged(gpulog_drain()));
  CHECK(unchanged(gpulog_drain_stream(nullptr)));
  CHECK_CONTAINS(gpulog_explain(cudaErrorMemoryAllocation), "memory ran out");
  CHECK(unchanged(gpulog_shutdown()));
  log.expect_silence();
  check_nothing_is_held();
}

static void only_the_current_gpu_gets_a_context_by_default() {
  CHECK_EQUAL(cudaSetDevice(2), cudaSuccess);
  session log;
  use_every_call(log);
  for (int i = 0; i < gpu_count; i++)
    CHECK_EQUAL(machine.gpus[i].ever_had_context, i == 2);
}

static void a_thread_with_no_device_is_left_with_none_and_gpu_0_is_spared() {
  session log("1, 3");
  use_every_call(log);
  for (int i = 0; i < gpu_count; i++)
    CHECK_EQUAL(machine.gpus[i].ever_had_context, i % 2);
}

static void the_callers_device_stays_while_others_are_covered() {
  CHECK_EQUAL(cudaSetDevice(2), cudaSuccess);
  for (const char *devices : {"all", "0,3"}) {
    session log(devices);
    use_every_call(log);
  }
}

static void a_gpu_that_does_not_exist_is_refused() {
  session log("1,4");
  CHECK_EQUAL(log.start(), GPULOG_ERROR_SETTING);
  log.expect_report({"GPULOG_DEVICES=\"1,4\"", "sees 4 GPUs"});
  CHECK(!machine.gpus[1].ever_had_context);
}

static void a_drain_covers_a_gpu_that_has_logged() {
  session log;
  CHECK_OK(log.start());
  log_device(2);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.delivered_from(2), records_per_launch);
  log_device(2);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.delivered_from(2), 2 * records_per_launch);
  log.expect_silence();
  check_nothing_is_held();
}

static void shutdown_covers_a_gpu_that_was_never_drained() {
  session log;
  CHECK_OK(log.start());
  std::thread([] { log_device(3); }).join();
  std::thread([] { cudaSetDevice(1); }).join();
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.delivered_from(3), records_per_launch);
  CHECK(!machine.gpus[2].ever_had_context);
  check_nothing_is_held();
}

static void a_filter_reaches_every_gpu_and_those_attached_later() {
  session log("0,1");
  CHECK_OK(log.start());
  CHECK_OK(gpulog_configure("thread", "3-5"));
  CHECK_EQUAL(cudaSetDevice(2), cudaSuccess);
  CHECK_OK(gpulog_attach());
  for (int ordinal = 0; ordinal < 3; ordinal++)
    log_device(ordinal);
  CHECK_OK(gpulog_shutdown());
  for (int ordinal = 0; ordinal < 3; ordinal++)
    CHECK_EQUAL(log.delivered_from(ordinal), 2 * 3);
}

template <class Work> static void on_a_thread_for_each_gpu(Work work) {
  std::thread threads[gpu_count];
  for (int ordinal = 0; ordinal < gpu_count; ordinal++)
    threads[ordinal] = std::thread(work, ordinal);
  for (std::thread &thread : threads)
    thread.join();
}

static void threads_attach_launch_and_drain_at_once() {
  constexpr unsigned launches = 6;
  for (gpulog_on_full on_full :
       {GPULOG_ON_FULL_DROP, GPULOG_ON_FULL_OVERWRITE, GPULOG_ON_FULL_WAIT}) {
    session log;
    log.options.on_full = on_full;
    log.options.ring = on_full == GPULOG_ON_FULL_WAIT ? 4096 : 1 << 20;
    CHECK_OK(log.start());
    on_a_thread_for_each_gpu([](int ordinal) {
      CHECK_EQUAL(cudaSetDevice(ordinal), cudaSuccess);
      CHECK_OK(gpulog_attach());
      for (unsigned i = 0; i < launches; i++) {
        log_device(ordinal);
        CHECK_OK(gpulog_drain());
        CHECK(current_gpu() == &machine.gpus[ordinal]);
      }
    });
    CHECK_OK(gpulog_shutdown());
    // An overwriting ring gives up on a packet that is unfinished at two looks.
    const bool may_lose = on_full == GPULOG_ON_FULL_OVERWRITE;
    CHECK_EQUAL(log.records.size() + log.counted(GPULOG_KIND_LOSS, logging_line),
                gpu_count * launches * records_per_launch);
    for (int ordinal = 0; ordinal < gpu_count; ordinal++)
      CHECK(log.delivered_from(ordinal) == launches * records_per_launch || may_lose);
    check_nothing_is_held();
  }
}

static void a_stale_error_on_one_thread_is_not_blamed_on_its_launch() {
  session log("all");
  CHECK_OK(log.start());
  constexpr int checked_line = __LINE__ + 2;
  on_a_thread_for_each_gpu([](int ordinal) {
    CHECK_EQUAL(GPULOG_CHECK(cudaSetDevice(ordinal)), cudaSuccess);
    if (ordinal == 3)
      cudaSetDevice(ordinal + 1);
    log_device(ordinal);
    CHECK_EQUAL(gpulog_drain(), ordinal == 3 ? GPULOG_ERROR_CUDA : GPULOG_OK);
    CHECK_EQUAL(gpulog_last_cuda_error(), ordinal == 3 ? cudaErrorInvalidDevice : cudaSuccess);
  });
  log.expect_report({"an earlier unchecked call on this thread", "a launch cannot cause this error",
                     "cudaErrorInvalidDevice", "sees 4 GPUs",
                     "last check, at several_gpus.cpp:" + std::to_string(checked_line)});
  for (int ordinal = 0; ordinal < gpu_count; ordinal++)
    CHECK_EQUAL(log.delivered_from(ordinal), records_per_launch);
  CHECK_OK(gpulog_shutdown());
}

static void a_drain_with_no_init_attaches_the_current_gpu() {
  session log;
  setenv("GPULOG_TEXT", "off", 1);
  setenv("GPULOG_RESCUE", RESCUE_PROGRAM, 1);
  CHECK_EQUAL(cudaSetDevice(1), cudaSuccess);
  CHECK_OK(gpulog_drain());
  log_device(1);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.delivered_from(1), records_per_launch);
  log_device(1);
  CHECK_OK(log.start());
  log_device(1);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.delivered_from(1), 3 * records_per_launch);
  log.expect_silence();
  CHECK(!machine.gpus[0].ever_had_context);
  check_nothing_is_held();
}

static void a_gpu_with_no_memory_fails_init_and_frees_the_others() {
  machine.gpus[2].out_of_memory = true;
  CHECK_EQUAL(cudaSetDevice(2), cudaSuccess);
  session log("all");
  CHECK_EQUAL(log.start(), GPULOG_ERROR_CUDA);
  log.expect_report({"ring of 1024 KiB (GPULOG_RING)", "on: device 2", "1 MiB of the device's"});
  check_nothing_is_held();
  log_device(0);
  log.options.devices = "0";
  CHECK_OK(log.start());
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.delivered_from(0), records_per_launch);
}

static void a_limit_of_the_host_is_not_blamed_on_the_gpu() {
  const rlimit limit = {43 << 20, 43 << 20};
  CHECK_EQUAL(setrlimit(RLIMIT_FSIZE, &limit), 0);
  session log;
  CHECK_EQUAL(log.start(), GPULOG_ERROR_MEMORY);
  log.expect_report({"ring of 1024 KiB (GPULOG_RING)", "host's memory", "raise ulimit -f"});
  check_nothing_is_held();
}

TEST_MAIN(PROCESS_TEST(each_gpu_has_a_ring_and_each_record_names_its_gpu),
          PROCESS_TEST(a_capture_holds_up_the_drains_of_its_own_gpu_alone),
          PROCESS_TEST(only_the_current_gpu_gets_a_context_by_default),
          PROCESS_TEST(a_thread_with_no_device_is_left_with_none_and_gpu_0_is_spared),
          PROCESS_TEST(the_callers_device_stays_while_others_are_covered),
          PROCESS_TEST(a_gpu_that_does_not_exist_is_refused),
          PROCESS_TEST(a_drain_covers_a_gpu_that_has_logged),
          PROCESS_TEST(shutdown_covers_a_gpu_that_was_never_drained),
          PROCESS_TEST(a_filter_reaches_every_gpu_and_those_attached_later),
          PROCESS_TEST(threads_attach_launch_and_drain_at_once),
          PROCESS_TEST(a_stale_error_on_one_thread_is_not_blamed_on_its_launch),
          PROCESS_TEST(a_drain_with_no_init_attaches_the_current_gpu),
          PROCESS_TEST(a_gpu_with_no_memory_fails_init_and_frees_the_others),
          PROCESS_TEST(a_limit_of_the_host_is_not_blamed_on_the_gpu))
