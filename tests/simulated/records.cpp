// What kernels log is what the reader delivers, however their lanes are grouped.
#include "simulated/ring.h"

#include <algorithm>
#include <set>

using namespace simulated;

static void each_thread_keeps_its_order_in_any_grouping() {
  for (uint64_t seed = 1; seed <= 3; seed++) {
    ring log(roomy);
    log.run_while_reading({{3}, {75}, seed}, [] {
      for (unsigned step = 0; step < 20; step++)
        gpulog(STEP(step));
    });
    CHECK_EQUAL(log.read().delivered, 3 * 75 * 20);
    CHECK_EQUAL(check_steps(log).size(), 3 * 75);
    CHECK(log.notices.empty());
  }
}

static void a_record_names_its_place_in_three_dimensions() {
  ring log(roomy);
  const triple blocks[] = {{5, 3, 3}, {1024}, {1, 1024}, {1, 1, 64}, {1}};
  for (triple block : blocks) {
    const triple grid = block.x * block.y == 1024 ? triple{1} : triple{2, 3, 2};
    log.run_unread({grid, block}, [] { gpulog("%u", thread_number()); });
  }
  CHECK_EQUAL(log.read().delivered, 12 * (45 + 64 + 1) + 2 * 1024);
  std::set<std::pair<unsigned, unsigned>> places;
  for (const record &one : log.records) {
    CHECK_EQUAL(one.thread, one.first);
    CHECK(places.insert({one.launch, one.thread}).second);
  }
}

static void launches_keep_their_order_and_are_numbered() {
  ring log(roomy);
  for (unsigned step = 0; step < 5; step++)
    log.run_unread({{2}, {40}, step}, [=] { gpulog(STEP(step)); });
  CHECK_EQUAL(log.read().delivered, 5 * 80);
  for (size_t i = 0; i < log.records.size(); i++) {
    CHECK_EQUAL(log.records[i].first, i / 80);
    CHECK_EQUAL(log.records[i].launch, i / 80 + 1);
  }
}

static void sites_that_share_their_code_keep_their_own_records() {
  for (bool converged : {true, false}) {
    ring log(roomy);
    log.run_unread({{2}, {64}, 1, 4, converged}, [] {
      for (unsigned step = 0; step < 10; step++) {
        uint64_t choice = token(thread_number(), step) % 3;
        if (choice == 0)
          gpulog("%u is first", step);
        else if (choice == 1)
          gpulog("%u is second", step);
        else
          gpulog_error("%u is %s %.1f", step, "third", 0.5);
      }
    });
    CHECK_EQUAL(log.read().delivered, 128 * 10);
    const char *const endings[] = {" is first", " is second", " is third 0.5"};
    std::map<unsigned, unsigned> next;
    for (const record &one : log.records) {
      unsigned step = next[one.thread]++;
      std::string expected = std::to_string(step) + endings[token(one.thread, step) % 3];
      CHECK_TEXT(one.message.c_str(), expected.c_str());
    }
  }
}

static std::string letters(size_t count) {
  std::string text;
  for (uint64_t state = 1; text.size() < count;)
    text += char('a' + next_random(&state) % 26);
  return text;
}

struct pair_of_floats {
  float x, y;
};

static void strings_and_arrays_differ_in_length_from_lane_to_lane() {
  const std::string text = letters(70);
  const int numbers[] = {3, -1, 4, -1, 5, -9};
  const char *const lists[] = {
      "[]", "[3]", "[3, -1]", "[3, -1, 4]", "[3, -1, 4, -1]", "[3, -1, 4, -1, 5]"};
  for (uint64_t capacity : {roomy, tiny_and_odd}) {
    ring log(capacity, wait_for_room, 2 * tiny);
    log.run_while_reading({{2}, {50}}, [&] {
      for (unsigned step = 0; step < 6; step++) {
        uint64_t choice = token(thread_number(), step);
        gpulog("%u <%s> %d <%.*s> %g", step, &text[choice % 71], gpulog_array(numbers, choice % 6),
               int(choice % 9), text.c_str(), pair_of_floats{0.5F, float(thread_number())});
      }
    });
    CHECK_EQUAL(log.read().delivered, 100 * 6);
    for (const record &one : log.records) {
      uint64_t choice = token(one.thread, one.first);
      std::string expected = std::to_string(one.first) + " <" + text.substr(choice % 71) + "> " +
                             lists[choice % 6] + " <" + text.substr(0, choice % 9) + "> (0.5, " +
                             std::to_string(one.thread) + ")";
      CHECK_TEXT(one.message.c_str(), expected.c_str());
    }
  }
}

static void a_warp_with_more_than_one_packet_can_hold_loses_nothing() {
  const std::string text = letters(GPULOG_MAX_STRING);
  const char *s = text.c_str();
  ring log(roomy);
  log.run_unread({{1}, {32}, 1, 1, true}, [=] {
    gpulog("%s%s%s%s%s%s%s%s%s", s, s, s, s, s, s, s, s, s + thread_number());
  });
  CHECK_EQUAL(log.read().delivered, 32);
  std::string eight;
  for (int i = 0; i < 8; i++)
    eight += text;
  for (const record &one : log.records)
    CHECK(one.message == eight + text.substr(one.thread));
}

static void printf_keeps_the_pieces_of_each_thread_across_wraps() {
  ring log(tiny);
  log.run_while_reading({{2}, {40}}, [] {
    CHECK_EQUAL(gpulog_printf("%u:", thread_number()), 1);
    for (int piece = 0; piece < 3; piece++)
      gpulog_printf(" %s%d", "p", piece);
    gpulog_printf("\n");
  });
  log.read();
  std::string printed[80];
  for (const record &one : log.records)
    printed[one.thread] += one.message;
  for (int thread = 0; thread < 80; thread++)
    CHECK(printed[thread] == std::to_string(thread) + ": p0 p1 p2\n");
}

#define UNIT "ms"

// `literal` is whether the format is read at compile time, where no macro in it has been expanded.
#define BOTH_WAYS(literal, format, ...)                                                            \
  log.run_unread({}, [] {                                                                          \
    const char *copied = format;                                                                   \
    gpulog_printf(format, __VA_ARGS__);                                                            \
    gpulog_printf(copied, __VA_ARGS__);                                                            \
  });                                                                                              \
  static_assert(gpulog_detail::read_literal<99>(#format ", 1").found == (literal))

static void printf_gives_the_same_text_whether_its_format_is_copied_or_not() {
  ring log(roomy);
  BOTH_WAYS(true, "%d\t\"%s\" \\n\'\n", 1, "a");
  BOTH_WAYS(true,
            "%.*s"
            "|%.1s,\n",
            2, "abc", "def");
  BOTH_WAYS(true, "%d %d and a mistake\n", static_cast<const char *>(nullptr));
  BOTH_WAYS(true, "two\nlines %c\n", 'x');
  BOTH_WAYS(false,
            "\x25"
            "d \033[m\n",
            7);
  BOTH_WAYS(false, &"skipped %d\n"[8], 7);
  BOTH_WAYS(false, "%d " UNIT "\n", 7);
  log.read();
  CHECK_EQUAL(log.records.size(), 14);
  for (size_t i = 0; i < log.records.size(); i += 2)
    CHECK_TEXT(log.records[i].message.c_str(), log.records[i + 1].message.c_str());
  CHECK_TEXT(log.records[0].message.c_str(), "1\t\"a\" \\n\'\n");
}

static void spans_and_vars_come_through() {
  ring log(roomy);
  log.run_unread({}, [] {
    gpulog_span("outer");
    const int width = 3;
    gpulog_vars(width, width * 0.5);
  });
  CHECK_EQUAL(log.read().delivered, 2);
  CHECK_TEXT(log.records[0].message.c_str(), "width=3 width * 0.5=1.5");
  CHECK_EQUAL(log.records[1].kind, GPULOG_KIND_SPAN);
  CHECK(log.records[1].first > 0);
}

static void first_keeps_that_many_and_counts_the_rest() {
  for (unsigned wanted : {0U, 1U, 45U, 2000U}) {
    ring log(roomy);
    constexpr unsigned line = __LINE__ + 4;
    for (unsigned half = 0; half < 2; half++)
      log.run_while_reading({{3}, {50}, wanted + half}, [=] {
        for (unsigned step = half * 4; step < half * 4 + 4; step++)
          gpulog_first(wanted, STEP(step));
      });
    const gpulog_stats stats = log.read(READER_SETTLED);
    const unsigned kept = std::min(wanted, 150U * 8);
    CHECK_EQUAL(stats.delivered, kept);
    CHECK_EQUAL(stats.skipped, 150 * 8 - kept);
    CHECK_EQUAL(log.counted(GPULOG_KIND_SKIPPED, line), stats.skipped);
    CHECK_EQUAL(stats.lost, 0);
    check_steps(log);
  }
}

TEST_MAIN(TEST(each_thread_keeps_its_order_in_any_grouping),
          TEST(a_record_names_its_place_in_three_dimensions),
          TEST(launches_keep_their_order_and_are_numbered),
          TEST(sites_that_share_their_code_keep_their_own_records),
          TEST(strings_and_arrays_differ_in_length_from_lane_to_lane),
          TEST(a_warp_with_more_than_one_packet_can_hold_loses_nothing),
          TEST(printf_keeps_the_pieces_of_each_thread_across_wraps),
          TEST(printf_gives_the_same_text_whether_its_format_is_copied_or_not),
          TEST(spans_and_vars_come_through), TEST(first_keeps_that_many_and_counts_the_rest))
