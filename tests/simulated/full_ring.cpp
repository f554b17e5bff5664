// The policies that lose records, and the space that is kept for errors and asserts.
#include "simulated/ring.h"

using namespace simulated;

constexpr unsigned threads = 4 * 48;
constexpr unsigned even_line = __LINE__ + 5;
constexpr unsigned odd_line = even_line + 2;

static void log_step(unsigned step) {
  if (step % 2 == 0)
    gpulog(STEP(step));
  else
    gpulog_warn(STEP(step));
}

static kernel steps(unsigned from, unsigned to) {
  return [=] {
    for (unsigned step = from; step < to; step++)
      log_step(step);
  };
}

static launch grid(uint64_t seed = 1) {
  return {{4}, {48}, seed};
}

static void check_accounts(const ring &log, gpulog_stats stats, unsigned step_count) {
  check_steps(log);
  CHECK_EQUAL(stats.delivered, log.records.size());
  CHECK_EQUAL(stats.delivered + stats.lost, threads * step_count);
  for (unsigned line : {even_line, odd_line})
    CHECK_EQUAL(log.delivered(line) + log.counted(GPULOG_KIND_LOSS, line),
                threads * step_count / 2);
}

static void run_many_laps(ring &log, uint64_t seed) {
  log.run_while_reading(grid(seed), [&] {
    for (unsigned step = 0; step < 60; step++) {
      log_step(step);
      if (step % 4 == 3)
        log.await_round();
    }
  });
}

static void drop_counts_every_loss_while_a_reader_runs() {
  for (policy on_full : {drop, drop_in_host_memory}) {
    for (uint64_t capacity : {tiny, tiny_and_odd}) {
      ring log(capacity, on_full);
      run_many_laps(log, capacity + on_full);
      const gpulog_stats stats = log.read();
      check_accounts(log, stats, 60);
      CHECK_EQUAL(stats.unreadable_bytes, 0);
      CHECK(log.laps() >= 5);
    }
  }
}

static void drop_keeps_the_oldest_and_names_a_ring_that_is_enough() {
  launch shape = grid();
  shape.converged = true;
  ring log(tiny, drop);
  log.run_unread({}, [] { gpulog(STEP(0U)); });
  log.run_unread(shape, steps(2, 22));
  const gpulog_stats stats = log.read();
  CHECK_EQUAL(log.records[0].first, 0);
  CHECK_EQUAL(stats.delivered + stats.lost, 1 + threads * 20);
  CHECK_CONTAINS(log.notices.at(0).message.c_str(), "the ring was full");

  ring enough(stats.ring_needed, drop);
  enough.run_unread(shape, steps(2, 22));
  CHECK_EQUAL(enough.read().delivered, threads * 20);

  log.run_unread({}, steps(22, 30));
  CHECK_EQUAL(log.read().delivered, stats.delivered + 8);
  CHECK_EQUAL(log.read().lost, stats.lost);
  check_steps(log);
}

static void overwrite_counts_every_loss_while_a_reader_runs() {
  for (policy on_full : {overwrite, overwrite_in_host_memory}) {
    for (uint64_t capacity : {tiny, tiny_and_odd}) {
      ring log(capacity, on_full);
      run_many_laps(log, capacity + on_full);
      // A packet that a slow writer has spoiled is given up at the second snapshot.
      log.read();
      check_accounts(log, log.read(), 60);
      CHECK(log.laps() >= 30);
    }
  }
}

static void overwrite_keeps_the_newest() {
  for (unsigned count = 1000; count < 1010; count++) {
    ring log(tiny_and_odd, overwrite);
    log.run_unread({{1}, {1}, count, 1}, [=] {
      for (unsigned step = 0; step < count; step++) {
        log_step(step);
        fence();
      }
    });
    const gpulog_stats stats = log.read();
    const std::vector<uint64_t> kept = check_steps(log).at(0);
    CHECK(kept.size() > 40);
    CHECK_EQUAL(kept.back(), count - 1);
    CHECK_EQUAL(kept.front(), count - kept.size());
    CHECK_EQUAL(stats.lost, kept.front());
    CHECK_EQUAL(stats.unreadable_bytes, 0);
  }
}

static void a_record_larger_than_the_ring_is_counted_and_blocks_nothing() {
  const std::string text(GPULOG_MAX_STRING, 'x');
  for (policy on_full : {drop, overwrite}) {
    ring log(tiny, on_full);
    log.run_unread({{1}, {3}}, [&] {
      gpulog("%s", text.c_str());
      log_step(0);
    });
    CHECK_EQUAL(log.read().lost, 3);
    CHECK_EQUAL(check_steps(log).size(), 3);
  }
}

static void errors_among_steps() {
  for (unsigned step = 0; step < 40; step++) {
    if (step % 10 == 4)
      gpulog_error(STEP(step));
    else
      log_step(step);
  }
}

static void check_errors(ring &log) {
  log.read();
  const gpulog_stats stats = log.read();
  CHECK_EQUAL(stats.delivered + stats.lost, threads * 40);
  unsigned errors = 0;
  for (const record &one : log.records)
    errors += one.level == GPULOG_LEVEL_ERROR;
  CHECK_EQUAL(errors, threads * 4);
  check_steps(log);
}

static void errors_outlast_a_full_ring_and_keep_their_place() {
  for (policy on_full : {drop, overwrite}) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
      ring log(4 * tiny, on_full);
      log.run_unread(grid(seed), errors_among_steps);
      check_errors(log);
      CHECK(log.read().lost > 0);
    }
  }
}

static void errors_keep_their_place_while_a_reader_runs() {
  for (policy on_full : {drop, overwrite}) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
      ring log(tiny, on_full);
      log.run_while_reading(grid(seed), errors_among_steps);
      check_errors(log);
    }
  }
}

// The second snapshot may give up on step 0, but must wait at step 2.
static void an_error_does_not_overtake_a_record_that_is_finished_late() {
  ring log(tiny, overwrite);
  log.run_unfinished({}, steps(0, 1));
  log.read();
  log.run_unread({}, [] { gpulog_error(STEP(1U)); });
  log.run_unfinished({}, steps(2, 3));
  log.read();
  log.finish_packets();
  const gpulog_stats stats = log.read();
  CHECK_EQUAL(stats.delivered + stats.lost, 3);
  CHECK_EQUAL(check_steps(log).at(0).back(), 2);
}

static void an_assert_outlasts_a_flood_of_errors() {
  const std::string text(4000, 'x');
  ring log(tiny, drop);
  log.run_unread({{10}, {32}}, [&] { gpulog_error("%s", text.c_str()); });
  CHECK(!log.run_unread(grid(), [] { gpulog_assert(thread_number() != 70, STEP(7U)); }));
  const gpulog_stats stats = log.read(READER_SETTLED);
  CHECK(stats.lost > 0);
  CHECK_EQUAL(stats.delivered + stats.lost, 320 + 1);
  CHECK_EQUAL(log.records.back().thread, 70);
  CHECK_CONTAINS(log.records.back().message.c_str(), "thread_number() != 70");
  CHECK_CONTAINS(log.records.back().message.c_str(), std::to_string(token(70, 7)).c_str());
}

TEST_MAIN(TEST(drop_counts_every_loss_while_a_reader_runs),
          TEST(drop_keeps_the_oldest_and_names_a_ring_that_is_enough),
          TEST(overwrite_counts_every_loss_while_a_reader_runs), TEST(overwrite_keeps_the_newest),
          TEST(a_record_larger_than_the_ring_is_counted_and_blocks_nothing),
          TEST(errors_outlast_a_full_ring_and_keep_their_place),
          TEST(errors_keep_their_place_while_a_reader_runs),
          TEST(an_error_does_not_overtake_a_record_that_is_finished_late),
          TEST(an_assert_outlasts_a_flood_of_errors))
