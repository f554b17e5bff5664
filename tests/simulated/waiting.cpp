// Writers that wait lose nothing, whatever the sinks do.
#include "simulated/ring.h"

using namespace simulated;

constexpr unsigned threads = 4 * 48;
constexpr unsigned step_line = __LINE__ + 5;

static kernel steps(unsigned from, unsigned to) {
  return [=] {
    for (unsigned step = from; step < to; step++)
      gpulog(STEP(step));
  };
}

static launch grid(uint64_t seed = 1) {
  return {{4}, {48}, seed};
}

static void check_whole(ring &log, unsigned step_count) {
  const gpulog_stats stats = log.read();
  if (!log.notices.empty())
    FAIL("%s", log.notices[0].message.c_str());
  CHECK_EQUAL(stats.delivered, threads * step_count);
  CHECK_EQUAL(log.records.size(), threads * step_count);
  check_steps(log);
}

static void the_keeper_makes_room_alone_or_beside_polls() {
  for (policy where : {wait_for_room, wait_in_host_memory}) {
    for (uint64_t room : {tiny, tiny_and_odd}) {
      ring log(room, where);
      log.run_unread(grid(room), steps(0, 30));
      log.run_while_reading(grid(room), steps(30, 60));
      log.read();
      log.run_unread(grid(room), steps(60, 70));
      check_whole(log, 70);
      CHECK(log.laps() >= 40);
    }
  }
}

static void a_burst_that_fits_waits_for_the_drain() {
  launch shape = grid();
  shape.converged = true;
  ring log(64 << 10);
  // With a header for each warp, and 12 bytes a record, this fills nine tenths.
  log.run_unread(shape, steps(0, 22));
  usleep(20000);
  CHECK(log.records.empty());
  check_whole(log, 22);
}

static void a_sink_that_stands_still_holds_no_kernel_up() {
  for (policy where : {wait_for_room, wait_in_host_memory}) {
    ring log(tiny_and_odd, where);
    for (unsigned step = 0; step < 60; step += 30) {
      log.stands_still = true;
      log.run_unread(grid(step), steps(step, step + 20));
      log.stands_still = false;
      log.run_unread(grid(step), steps(step + 20, step + 30));
    }
    check_whole(log, 60);
    CHECK_EQUAL(log.spools(), 1);
  }
}

static void what_cannot_be_spooled_is_counted() {
  setenv("TMPDIR", "/no/such/folder", 1);
  ring log(tiny);
  log.stands_still = true;
  log.run_unread(grid(), steps(0, 20));
  log.stands_still = false;
  const gpulog_stats stalled = log.read();
  unsetenv("TMPDIR");
  CHECK(stalled.lost > 0);
  CHECK_EQUAL(stalled.delivered + stalled.lost, threads * 20);
  CHECK_EQUAL(log.counted(GPULOG_KIND_LOSS, step_line), stalled.lost);
  CHECK_CONTAINS(log.notices.at(0).message.c_str(), "/no/such/folder (TMPDIR): No such file");

  log.run_unread(grid(), steps(20, 40));
  CHECK_EQUAL(log.read().delivered, stalled.delivered + threads * 20);
  CHECK_EQUAL(log.read().unreadable_bytes, 0);
  check_steps(log);
}

static void a_packet_larger_than_the_room_gets_the_overdraft() {
  const std::string text(GPULOG_MAX_STRING, 'x');
  ring log(tiny, wait_for_room, 4 * tiny);
  log.run_unread({{3}, {2}}, [&] {
    for (int i = 0; i < 3; i++)
      gpulog("%s", text.c_str());
  });
  CHECK_EQUAL(log.read().delivered, 18);
  for (const record &one : log.records)
    CHECK(one.message == text);
}

struct four_doubles {
  double x, y, z, w;
};

#define EIGHT(what) what, what, what, what, what, what, what, what
#define EIGHT_FORMATS "%g%g%g%g%g%g%g%g"

static void a_call_with_a_record_over_the_limit_is_counted() {
  const std::vector<four_doubles> row(GPULOG_MAX_ELEMENTS);
  const four_doubles *start = row.data();
  ring log(roomy);
  log.run_unread({{1}, {2}, 1, 1, true}, [&] {
    const auto part = gpulog_array(start, thread_number() ? row.size() : 1);
    gpulog(EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS, EIGHT(part), EIGHT(part),
           EIGHT(part), EIGHT(part));
  });
  const gpulog_stats stats = log.read();
  CHECK(stats.delivered == 0 && stats.lost == 2);
  CHECK_CONTAINS(log.notices.at(0).message.c_str(), "under 1 MiB");
}

static void a_dead_writer_holds_up_the_others_only_for_a_while() {
  ring log(tiny);
  log.run_unread({{1}, {3}, 1, 1, true}, [] {
    steps(0, 1)();
    die_after(10);
    steps(1, 2)();
  });
  log.stands_still = true;
  log.run_unread(grid(), steps(2, 12));
  log.stands_still = false;
  const gpulog_stats stats = log.read();
  CHECK_EQUAL(stats.delivered, 3 + threads * 10);
  CHECK_EQUAL(stats.unreadable_bytes, 96);
  check_steps(log);
}

TEST_MAIN(TEST(the_keeper_makes_room_alone_or_beside_polls),
          TEST(a_burst_that_fits_waits_for_the_drain),
          TEST(a_sink_that_stands_still_holds_no_kernel_up),
          TEST(what_cannot_be_spooled_is_counted),
          TEST(a_packet_larger_than_the_room_gets_the_overdraft),
          TEST(a_call_with_a_record_over_the_limit_is_counted),
          TEST(a_dead_writer_holds_up_the_others_only_for_a_while))
