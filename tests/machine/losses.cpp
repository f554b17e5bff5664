// What a full ring costs, and what is said of it.
#include "machine/session.h"

#include <memory>

using namespace simulated;
using namespace gpulog_detail;

static gl_binding &ring() {
  return machine.gpus[0].file.binding;
}

static gpulog_stats stats_now() {
  gpulog_stats stats = GPULOG_STATS_INIT;
  CHECK_OK(gpulog_get_stats(&stats));
  return stats;
}

static void log_steps(uint64_t first, uint64_t end) {
  launch_kernel({{1}, {32}, 1, 1, true}, [=] {
    for (uint64_t step = first; step < end; step++)
      gpulog("%d %llx", 0, token(thread_number(), step));
  });
}

// A waiter gives up when the limit that it polls has stood still for five seconds.
static void a_sink_that_keeps_moving_keeps_the_limit_moving() {
  static std::vector<gl_u64> limits;
  session log;
  log.options.on_full = GPULOG_ON_FULL_WAIT;
  gpulog_sink *watch = [](const gpulog_record *, void *) {
    limits.push_back(__atomic_load_n(&ring().mailbox->limit[GL_MAIN_TRACK], __ATOMIC_RELAXED));
    if (limits.size() == 1)
      usleep(600000);
  };
  CHECK_OK(gpulog_add_sink(watch, nullptr));
  CHECK_OK(log.start());
  log_steps(0, 20);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(limits.size(), 20 * 32);
  for (size_t i = 1; i < 32; i++)
    CHECK(limits[i] != limits[i - 1]);
  // It gives no room that is not free.
  for (size_t i = 0; i < 32; i++)
    CHECK_EQUAL(limits[i] / GL_UNIT, log.options.ring / GL_UNIT);
}

static void a_quick_delivery_of_other_records_leaves_the_limit_still() {
  session log;
  log.options.on_full = GPULOG_ON_FULL_WAIT;
  CHECK_OK(log.start());
  gpulog_host(GPULOG_LEVEL_INFO, "other");
  CHECK_OK(gpulog_poll());
  CHECK_EQUAL(__atomic_load_n(&ring().mailbox->limit[GL_MAIN_TRACK], __ATOMIC_RELAXED),
              log.options.ring);
  CHECK_OK(gpulog_shutdown());
}

static void launches_after_a_profilers_replay_are_whole() {
  session log;
  log.options.on_full = GPULOG_ON_FULL_WAIT;
  log.options.ring = 16 << 10;
  CHECK_OK(log.start());
  const auto saved = std::make_unique<gl_control>(*ring().control);
  log_steps(0, 100);
  CHECK_OK(gpulog_drain());
  *ring().control = *saved;
  __atomic_store_n(&ring().mailbox->limit[GL_MAIN_TRACK], 16 << 10, __ATOMIC_RELAXED);
  log_steps(0, 70);
  CHECK_OK(gpulog_drain());
  log.expect_report({"has gone back", "profiler"});
  log_steps(100, 200);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 200 * 32);
  CHECK_EQUAL(stats_now().lost, 0);
}

static void a_flood_that_no_ring_can_hold_is_sent_to_wait() {
  session log;
  log.options.ring = 4096;
  CHECK_OK(log.start());
  log_steps(0, 20);
  ring().control->totals.lost_bytes.value += 40ULL << 30;
  CHECK_OK(gpulog_drain());
  const std::string said = log.expect_report({"GPULOG_ON_FULL=wait"}) + log.notices.at(0).message;
  CHECK_CONTAINS(log.notices[0].message.c_str(), "GPULOG_ON_FULL=wait");
  CHECK_LACKS(said.c_str(), "GPULOG_RING");
  CHECK_OK(gpulog_shutdown());
}

static void a_packet_that_overwrite_steps_over_is_counted_exactly() {
  session log;
  log.options.on_full = GPULOG_ON_FULL_OVERWRITE;
  CHECK_OK(log.start());
  launch_kernel({{1}, {1}}, [] { gpulog("%d %llx", 0, token(0, 0)); });
  log_steps(1, 2);
  // As if its writer were slow: the second look gives up on it.
  ring().store[gl_track_offset(GL_MAIN_TRACK)] ^= 1;
  CHECK_OK(gpulog_poll());
  CHECK_OK(gpulog_poll());
  CHECK_LACKS(log.expect_report({"lost 1 record so far"}).c_str(), "or more");
  CHECK_CONTAINS(log.notices.at(0).message.c_str(), "lost 1 record from");
  CHECK_OK(gpulog_shutdown());
  CHECK(stats_now().lost == 1 && stats_now().delivered == 32 && !stats_now().unreadable_bytes);
}

TEST_MAIN(PROCESS_TEST(a_sink_that_keeps_moving_keeps_the_limit_moving),
          PROCESS_TEST(a_quick_delivery_of_other_records_leaves_the_limit_still),
          PROCESS_TEST(launches_after_a_profilers_replay_are_whole),
          PROCESS_TEST(a_flood_that_no_ring_can_hold_is_sent_to_wait),
          PROCESS_TEST(a_packet_that_overwrite_steps_over_is_counted_exactly))
