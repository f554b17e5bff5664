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

static void launches_after_a_profilers_replay_are_whole() {
  session log;
  log.options.ring = 16 << 10;
  CHECK_OK(log.start());
  const auto saved = std::make_unique<gl_control>(*ring().control);
  log_warp_steps(0, 100);
  CHECK_OK(gpulog_drain());
  *ring().control = *saved;
  __atomic_store_n(&ring().mailbox->grant.tail, 0, __ATOMIC_RELAXED);
  log_warp_steps(0, 70);
  CHECK_OK(gpulog_drain());
  log.expect_report({"has gone back", "profiler"});
  log_warp_steps(100, 200);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 200 * 32);
  CHECK_EQUAL(stats_now().lost, 0);
}

static void a_flood_that_no_ring_can_hold_is_sent_to_wait() {
  session log;
  log.options.ring = 4096;
  log.options.on_full = GPULOG_ON_FULL_DROP;
  CHECK_OK(log.start());
  log_warp_steps(0, 20);
  ring().control->totals.head[GL_REFUSED].value += 40ULL << 30;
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
  log_warp_steps(1, 2);
  // As if its writer were slow: the second look gives up on it.
  ring().store[gl_track_offset(GL_MAIN_TRACK)] ^= 1;
  CHECK_OK(gpulog_poll());
  CHECK_OK(gpulog_poll());
  CHECK_LACKS(log.expect_report({"lost 1 record so far"}).c_str(), "or more");
  CHECK_CONTAINS(log.notices.at(0).message.c_str(), "lost 1 record from");
  CHECK_OK(gpulog_shutdown());
  CHECK(stats_now().lost == 1 && stats_now().delivered == 32 && !stats_now().unreadable_bytes);
}

TEST_MAIN(PROCESS_TEST(launches_after_a_profilers_replay_are_whole),
          PROCESS_TEST(a_flood_that_no_ring_can_hold_is_sent_to_wait),
          PROCESS_TEST(a_packet_that_overwrite_steps_over_is_counted_exactly))
