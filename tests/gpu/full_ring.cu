// A ring that wraps or fills: every record is delivered once, or counted.
#include "gpu/session.cuh"

#include <atomic>
#include <thread>

static void a_small_ring_wraps_many_times() {
  for (const char *rescue : {"on", "/nowhere/gpulog-rescue"}) {
    gpulog_options options = quiet_options(5000, GPULOG_ON_FULL_DROP);
    options.rescue = rescue;
    session log(options);
    CHECK_EQUAL(log.reports().find("host memory") != std::string::npos, rescue[0] == '/');
    step_checker checker;
    log.take = std::ref(checker);
    for (int launch = 0; launch < 300; launch++) {
      log_steps<<<2, 50>>>(2 * launch, 2);
      // Some drains find nothing, after which the bell alone tells of the next records.
      for (int i = 0; i <= launch % 3; i++)
        CHECK_OK(gpulog_drain());
      CHECK_EQUAL(checker.count, 200 * (launch + 1));
    }
    CHECK_EQUAL(log.stats().lost, 0);
  }
}

static void losses_are_exact_and_the_advice_is_enough() {
  size_t ring = 100000;
  for (bool enough : {false, true}) {
    session log(quiet_options(ring, GPULOG_ON_FULL_DROP));
    step_checker checker;
    log.take = std::ref(checker);
    log_steps<<<200, 250>>>(0, 10);
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(log.stats().delivered, checker.count);
    CHECK_EQUAL(checker.count + log.stats().lost, 500000);
    CHECK_EQUAL(log.notices.size(), !enough);
    if (enough)
      break;
    CHECK_EQUAL(log.notices[0].numbers[0], log.stats().lost);
    CHECK_CONTAINS(log.notices[0].text.c_str(), "session.cuh:");
    ring = log.stats().ring_needed;
  }
}

static void overwriting_keeps_the_newest() {
  session log(quiet_options(1 << 20, GPULOG_ON_FULL_OVERWRITE));
  step_checker checker;
  log.take = std::ref(checker);
  for (int round = 1; round <= 3; round++) {
    for (int launch = 0; launch < 20; launch++)
      log_steps<<<100, 256>>>(round * 20 + launch, 1);
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(checker.count + log.stats().lost, round * 20 * 25600);
    CHECK(log.stats().lost > 0);
    for (int next : checker.next)
      CHECK_EQUAL(next, round * 20 + 20);
  }
}

static __global__ void flood_then_fail() {
  for (int i = 0; i < 1000; i++) {
    gpulog("noise %d", i);
    if (i == 500 && threadIdx.x == 0)
      gpulog_error("the error");
    gpulog_first(5, "limited %d", i);
  }
}

static void errors_outlast_a_flood() {
  for (gpulog_on_full on_full : {GPULOG_ON_FULL_DROP, GPULOG_ON_FULL_OVERWRITE}) {
    session log(quiet_options(8192, on_full));
    flood_then_fail<<<4, 64>>>();
    CHECK_OK(gpulog_drain());
    int errors = 0;
    for (const kept_record &record : log.records)
      errors += record.text == "the error";
    CHECK_EQUAL(errors, 4);
    CHECK_EQUAL(log.stats().skipped, 256000 - 5);
    CHECK_EQUAL(log.stats().delivered + log.stats().lost, 256000 + 4 + 5);
  }
}

static __global__ void log_for_host_thread(int owner, int launch) {
  gpulog("%d %d %d", owner, launch, global_thread());
}

static void launch_and_drain_on_eight_threads(size_t ring, gpulog_on_full on_full, bool lossless) {
  enum { owners = 8, launches = 100, threads = 12500 };
  session log(quiet_options(ring, on_full));
  std::vector<bool> seen(owners * launches * threads);
  std::atomic<int> arrived[owners] = {};
  log.take = [&](const gpulog_record &record) {
    const gpulog_argument *values = record.arguments;
    auto mark =
        seen.at((values[0].value.i * launches + values[1].value.i) * threads + values[2].value.i);
    CHECK(!mark);
    mark = true;
    arrived[values[0].value.i]++;
  };
  std::vector<std::thread> workers;
  for (int owner = 0; owner < owners; owner++)
    workers.emplace_back([&, owner] {
      cudaStream_t stream;
      CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      for (int launch = 0; launch < launches; launch++) {
        log_for_host_thread<<<threads / 250, 250, 0, stream>>>(owner, launch);
        CHECK_OK(owner % 2 ? gpulog_drain() : gpulog_drain_stream(stream));
        CHECK(!lossless || arrived[owner] == (launch + 1) * threads);
      }
      CHECK_CUDA(cudaStreamDestroy(stream));
    });
  for (std::thread &worker : workers)
    worker.join();
  CHECK_OK(log.stop());
  int total = 0;
  for (const auto &count : arrived)
    total += count;
  CHECK_EQUAL(log.stats().delivered, total);
  CHECK_EQUAL(total + log.stats().lost, 10000000);
  CHECK_EQUAL(log.stats().lost == 0, lossless);
}

static void eight_threads_launch_and_drain() {
  launch_and_drain_on_eight_threads(0, GPULOG_ON_FULL_DROP, true);
  launch_and_drain_on_eight_threads(100000, GPULOG_ON_FULL_DROP, false);
  launch_and_drain_on_eight_threads(100000, GPULOG_ON_FULL_OVERWRITE, false);
  launch_and_drain_on_eight_threads(1000000, GPULOG_ON_FULL_WAIT, true);
}

TEST_MAIN(TEST(a_small_ring_wraps_many_times), TEST(losses_are_exact_and_the_advice_is_enough),
          TEST(overwriting_keeps_the_newest), TEST(errors_outlast_a_flood),
          TEST(eight_threads_launch_and_drain))
