// What gpulog says and does on machines that a working GPU cannot imitate.
#include "machine/session.h"

using namespace simulated;

static std::string version_text(int version) {
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

static void an_old_driver_is_named_with_both_versions() {
  machine.driver_version = 11040;
  session log;
  CHECK_EQUAL(log.start(), GPULOG_ERROR_CUDA);
  CHECK_EQUAL(gpulog_last_cuda_error(), cudaErrorInsufficientDriver);
  log.expect_report({"no kernel can run", "the driver supports CUDA 11.4",
                     "built with " + version_text(CUDART_VERSION), "update the driver"});
  CHECK_EQUAL(cudaPeekAtLastError(), cudaSuccess);

  CHECK_EQUAL(GPULOG_CHECK(cudaSetDevice(0)), cudaErrorInsufficientDriver);
  CHECK_CONTAINS(gpulog_last_error(), "the driver supports CUDA 11.4");

  log.options.devices = "none";
  CHECK_OK(log.start());
  gpulog("host records need no driver");
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.at(0).device, GPULOG_HOST);
}

static void a_driver_that_lacks_a_function_counts_as_too_old() {
  machine.missing_function = "cuCtxGetId";
  session log;
  CHECK_EQUAL(log.start(), GPULOG_ERROR_CUDA);
  log.expect_report({"cudaErrorInsufficientDriver", "update the driver"});
}

static void ptx_from_a_newer_toolkit_is_explained() {
  machine.gpus[0].architecture = 120;
  machine.gpus[0].code_error = cudaErrorUnsupportedPtxVersion;
  session log;
  CHECK_OK(log.start());
  log.expect_report({"kernels.cu cannot log on device 0", "cudaErrorUnsupportedPtxVersion"});
  log_device(0);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  log.expect_report({"never ran", "toolkit that is newer than the driver",
                     "the driver supports " + version_text(machine.driver_version),
                     "update the driver", "-gencode arch=compute_120,code=sm_120"});
  CHECK_OK(gpulog_shutdown());
}

// ---- One GPU is older than the program's code ----

static void make_gpu_2_older(cudaError_t error) {
  machine.gpus[2].name = "Elder";
  machine.gpus[2].architecture = 75;
  machine.gpus[2].code_error = error;
}

static void expect_blame_on_gpu_2(session &log) {
  const std::string report = log.expect_report(
      {"never ran", "on: device 2 (Elder, sm_75)\n", "built for: compute_90, in kernels.cu",
       "-gencode arch=compute_75,code=sm_75", "-DCMAKE_CUDA_ARCHITECTURES=75"});
  CHECK_LACKS(report.c_str(), "sm_90");
}

static void a_gpu_without_code_is_named_and_the_others_log() {
  for (cudaError_t error : {cudaErrorInvalidDeviceFunction, cudaErrorNoKernelImageForDevice}) {
    make_gpu_2_older(error);
    session log("all");
    CHECK_OK(log.start());
    log.expect_report({"kernels.cu cannot log on device 2 (Elder, sm_75)"});
    for (int ordinal = 0; ordinal < gpu_count; ordinal++) {
      log_device(ordinal);
      CHECK_EQUAL(gpulog_drain(), ordinal == 2 ? GPULOG_ERROR_CUDA : GPULOG_OK);
      CHECK_EQUAL(log.delivered_from(ordinal), ordinal == 2 ? 0 : records_per_launch);
    }
    expect_blame_on_gpu_2(log);
    CHECK_OK(gpulog_shutdown());
  }
}

static void a_gpu_without_code_is_named_after_the_thread_has_moved_on() {
  make_gpu_2_older(cudaErrorNoKernelImageForDevice);
  for (const char *devices : {"0,3", "0,2,3"}) {
    session log(devices);
    CHECK_OK(log.start());
    log.take_reports();
    log_device(2);
    log_device(3);
    CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
    expect_blame_on_gpu_2(log);
    log_device(2);
    CHECK_EQUAL(GPULOG_CHECK(cudaSetDevice(0)), cudaSuccess);
    expect_blame_on_gpu_2(log);
    log_device(2);
    CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_CUDA);
    expect_blame_on_gpu_2(log);
  }
  CHECK(!machine.gpus[1].ever_had_context);
}

static void a_pending_error_is_put_on_a_gpu_only_as_surely_as_is_known() {
  session log;
  CHECK_OK(log.start());
  cudaSetDevice(gpu_count);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  log.expect_report({"on: device 0 (Stand-in, sm_90)\n"});
  cudaSetDevice(1);
  cudaSetDevice(gpu_count);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  log.expect_report({"on: device 1 (Stand-in, sm_90), or another that this thread has used"});
  CHECK_OK(gpulog_shutdown());
}

// ---- Faults ----

constexpr unsigned stuck_line = __LINE__ + 6;

static void run_until_the_watchdog_ends_it() {
  launch_kernel({{3}, {64}, 1, 2, true}, [] {
    gpulog("starting on %d", 1);
    if (thread_number() / 32 == 3)
      gpulog("waiting on %d", 1);
  });
  machine.fault = cudaErrorLaunchTimeout;
}

static void a_watchdog_timeout_says_where_the_warps_were() {
  session log("0,1");
  CHECK_OK(log.start());
  log_device(0);
  CHECK_EQUAL(cudaSetDevice(1), cudaSuccess);
  run_until_the_watchdog_ends_it();
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  log.expect_report({"cudaErrorLaunchTimeout", "work on device 1", "watchdog",
                     "GPU with no display", "every finished one has been delivered",
                     "1 warp (block 1, warp 1) at platforms.cpp:" + std::to_string(stuck_line),
                     "5 warps"});
  CHECK_EQUAL(log.delivered_from(0), records_per_launch);
  CHECK_EQUAL(log.delivered_from(1), 3 * 64 + 32);
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_CUDA);
  log.expect_silence();
}

// ---- Memory that gpulog-rescue cannot be given ----

static void check_rings_in_host_memory() {
  session log("all");
  CHECK_OK(log.start());
  log.expect_report({"gpulog-rescue cannot read the memory of device 1", "in host memory"});
  for (int ordinal = 0; ordinal < gpu_count; ordinal++) {
    const bool in_host_memory = !owner_of(machine.gpus[ordinal].file.binding.store);
    CHECK_EQUAL(in_host_memory, ordinal % 2);
    log_device(ordinal);
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(log.delivered_from(ordinal), records_per_launch);
  }
  log.expect_silence();

  log_device(3);
  machine.fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  log.expect_report({"work on device 3", "every finished one has been delivered"});
  CHECK_EQUAL(log.delivered_from(3), 2 * records_per_launch);
  CHECK_EQUAL(gpulog_shutdown(), GPULOG_ERROR_CUDA);
}

static void a_refused_export_moves_the_ring_to_host_memory_and_is_said_once() {
  machine.gpus[1].exports_memory = machine.gpus[3].exports_memory = false;
  check_rings_in_host_memory();
}

static void so_does_a_gpu_without_virtual_memory_management() {
  machine.gpus[1].manages_virtual_memory = machine.gpus[3].manages_virtual_memory = false;
  check_rings_in_host_memory();
}

static void so_does_a_gpu_in_exclusive_mode() {
  machine.gpus[1].exclusive = machine.gpus[3].exclusive = true;
  check_rings_in_host_memory();
}

static void with_rescue_off_the_ring_stays_on_such_a_gpu() {
  machine.gpus[0].manages_virtual_memory = false;
  session log;
  log.options.rescue = "off";
  CHECK_OK(log.start());
  CHECK(owner_of(machine.gpus[0].file.binding.store));
  log_device(0);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.delivered_from(0), records_per_launch);
  CHECK_EQUAL(machine.gpus[0].resources, 0);
  log.expect_silence();
}

static void a_file_built_with_older_headers_is_named_and_left_alone() {
  static const gpulog_private_module old = {
      1, "src/old.cu", "900", [](void **, void **) -> int { FAIL("it was bound"); }, GPULOG_RUNTIME,
      {}};
  gpulog_private_add_module(&old);
  session log;
  CHECK_OK(log.start());
  log.expect_report({"src/old.cu", "another release's gpulog.cuh", "rebuilt"});
}

TEST_MAIN(PROCESS_TEST(a_file_built_with_older_headers_is_named_and_left_alone),
          PROCESS_TEST(an_old_driver_is_named_with_both_versions),
          PROCESS_TEST(a_driver_that_lacks_a_function_counts_as_too_old),
          PROCESS_TEST(ptx_from_a_newer_toolkit_is_explained),
          PROCESS_TEST(a_gpu_without_code_is_named_and_the_others_log),
          PROCESS_TEST(a_gpu_without_code_is_named_after_the_thread_has_moved_on),
          PROCESS_TEST(a_pending_error_is_put_on_a_gpu_only_as_surely_as_is_known),
          PROCESS_TEST(a_watchdog_timeout_says_where_the_warps_were),
          PROCESS_TEST(a_refused_export_moves_the_ring_to_host_memory_and_is_said_once),
          PROCESS_TEST(so_does_a_gpu_without_virtual_memory_management),
          PROCESS_TEST(so_does_a_gpu_in_exclusive_mode),
          PROCESS_TEST(with_rescue_off_the_ring_stays_on_such_a_gpu))
