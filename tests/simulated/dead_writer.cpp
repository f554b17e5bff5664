// A warp that dies inside a call costs that call's records, and nothing else.
#include "simulated/ring.h"

using namespace simulated;

static void log_step(unsigned step) {
  gpulog(STEP(step));
}

static launch one_warp(uint64_t seed) {
  return {{1}, {3}, seed, 1, true};
}

// Returns whether the call that was to die came out whole.
static bool die_between_two_launches(ring &log, unsigned step, unsigned words) {
  const gpulog_stats before = log.read();
  log.run_unread(one_warp(step), [=] { log_step(step); });
  log.run_unread(one_warp(step), [=] {
    die_after(words);
    log_step(step + 1);
  });
  log.run_unread(one_warp(step), [=] { log_step(step + 2); });
  // While its writer may be alive, nothing overtakes it.
  const bool whole = log.read().delivered != before.delivered + 3;
  const gpulog_stats after = log.read(READER_SETTLED);
  CHECK_EQUAL(after.delivered - before.delivered, whole ? 9 : 6);
  CHECK_EQUAL(log.records.back().first, step + 2);
  CHECK_EQUAL(after.unreadable_bytes > before.unreadable_bytes, !whole);
  return whole;
}

// The ring wraps, so that sound packets of earlier laps lie under the holes.
static void a_death_at_any_word_hides_nothing_after_it() {
  ring log(tiny_and_odd);
  unsigned holes = 0;
  for (unsigned trial = 0; trial < 50; trial++)
    holes += !die_between_two_launches(log, trial * 3, trial % 25);
  CHECK(holes >= 30 && holes < 50);
  CHECK(log.laps() >= 3);
  CHECK_EQUAL(log.notices.size(), holes);
  CHECK_CONTAINS(log.notices[0].message.c_str(), "lower bound");
  check_steps(log);
}

static void a_half_copied_description_is_finished_by_the_next_writer() {
  for (unsigned words = 0; words < 16; words += 3) {
    ring log(tiny);
    log.run_unread(one_warp(words), [=] {
      die_after(words);
      log_step(0);
    });
    log.run_unread(one_warp(words), [] { log_step(1); });
    CHECK_EQUAL(log.read(READER_SETTLED).delivered, 3);
    CHECK_EQUAL(check_steps(log).at(2).at(0), 1);
  }
}

static void other_warps_lose_nothing_when_many_die_at_random() {
  constexpr unsigned steps = 12;
  for (policy on_full : {drop, overwrite, wait_for_room}) {
    ring log(roomy, on_full);
    std::vector<unsigned> finished(12 * 32);
    log.run_unread({{12}, {32}, on_full, 4, true}, [&] {
      const unsigned warp = thread_number() / 32;
      if (thread_number() % 64 == 0)
        die_after(unsigned(token(warp, on_full) % 1000));
      for (unsigned step = 0; step < steps; step++) {
        log_step(step);
        // The leader has stored the header by the time that it arrives here.
        gpulog_detail::hardware::sum(~0U, 0);
        finished[thread_number()] = step + 1;
      }
    });
    CHECK(log.read(READER_SETTLED).unreadable_bytes > 0);
    auto found = check_steps(log);
    for (unsigned thread = 0; thread < finished.size(); thread++) {
      const std::vector<uint64_t> &own = found[thread];
      CHECK_EQUAL(finished[thread] == steps, thread / 32 % 2);
      CHECK_EQUAL(own.size(), finished[thread]);
      CHECK(own.empty() || own.back() == own.size() - 1);
    }
  }
}

static void a_dead_error_hides_no_later_error() {
  ring log(tiny, overwrite);
  for (unsigned step = 0; step < 3; step++)
    log.run_unread(one_warp(step), [=] {
      if (step == 1)
        die_after(10);
      gpulog_error(STEP(step));
    });
  const gpulog_stats stats = log.read(READER_SETTLED);
  CHECK(check_steps(log).at(0) == (std::vector<uint64_t>{0, 2}));
  CHECK(stats.unreadable_bytes > 0 && stats.lost <= 3);
}

TEST_MAIN(TEST(a_death_at_any_word_hides_nothing_after_it),
          TEST(a_half_copied_description_is_finished_by_the_next_writer),
          TEST(other_warps_lose_nothing_when_many_die_at_random),
          TEST(a_dead_error_hides_no_later_error))
