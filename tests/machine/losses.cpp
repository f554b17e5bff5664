// What a full ring costs, and what is said of it.
#include "machine/session.h"

#include <memory>
#include <set>
#include <thread>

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

// Each call takes less than the keeper's patience, and a batch far more.
static void a_slow_sink_slows_the_kernel_and_needs_no_spool() {
  setenv("TMPDIR", "/no/such/folder", 1);
  session log;
  log.options.ring = 4096;
  gpulog_sink *dawdle = [](const gpulog_record *, void *) { usleep(2000); };
  CHECK_OK(gpulog_add_sink(dawdle, nullptr));
  CHECK_OK(log.start());
  log_steps(0, 20);
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 20 * 32);
}

static void a_burst_that_fits_comes_at_the_drain_on_its_thread() {
  static std::set<std::thread::id> threads;
  session log;
  log.options.ring = 16 << 10;
  gpulog_sink *note = [](const gpulog_record *, void *) {
    threads.insert(std::this_thread::get_id());
  };
  CHECK_OK(gpulog_add_sink(note, nullptr));
  CHECK_OK(log.start());
  for (uint64_t step = 0; step < 140; step += 35) {
    log_steps(step, step + 35);
    usleep(20000);
    CHECK_EQUAL(log.records.size(), step * 32);
    CHECK_OK(gpulog_drain());
  }
  CHECK_OK(gpulog_shutdown());
  CHECK(threads == std::set{std::this_thread::get_id()});
}

static void cudaPrintfDisplay_gets_what_overflowed_its_buffer() {
  setenv("GPULOG_RESCUE", "off", 1);
  CHECK_EQUAL(gpulog_private_cuprintf_init(4096), 0);
  log_steps(0, 40);
  FILE *shown = tmpfile();
  CHECK_EQUAL(gpulog_private_cuprintf_display(shown, false, nullptr, 0, nullptr), 0);
  rewind(shown);
  int lines = 0;
  for (int byte; (byte = fgetc(shown)) != EOF;)
    lines += byte == '\n';
  CHECK_EQUAL(lines, 40 * 32);
}

static void launches_after_a_profilers_replay_are_whole() {
  session log;
  log.options.ring = 16 << 10;
  CHECK_OK(log.start());
  const auto saved = std::make_unique<gl_control>(*ring().control);
  log_steps(0, 100);
  CHECK_OK(gpulog_drain());
  *ring().control = *saved;
  __atomic_store_n(&ring().mailbox->grant.tail, 0, __ATOMIC_RELAXED);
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
  log.options.on_full = GPULOG_ON_FULL_DROP;
  CHECK_OK(log.start());
  log_steps(0, 20);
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

TEST_MAIN(PROCESS_TEST(a_slow_sink_slows_the_kernel_and_needs_no_spool),
          PROCESS_TEST(a_burst_that_fits_comes_at_the_drain_on_its_thread),
          PROCESS_TEST(cudaPrintfDisplay_gets_what_overflowed_its_buffer),
          PROCESS_TEST(launches_after_a_profilers_replay_are_whole),
          PROCESS_TEST(a_flood_that_no_ring_can_hold_is_sent_to_wait),
          PROCESS_TEST(a_packet_that_overwrite_steps_over_is_counted_exactly))
