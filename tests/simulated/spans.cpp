// Spans that are collected read as those that are written at once.
#include "simulated/ring.h"

using namespace simulated;
namespace device = gpulog_detail::device;

constexpr unsigned threads = 2 * 75;

// Some lanes are twins, as if they had run together, and the others differ in one length or in
// their count. The lengths need both words.
static unsigned count_of(unsigned thread, unsigned seed) {
  return seed % 3 == 2 && thread % 5 == 3 ? thread % 70 : 70;
}

static uint64_t length_of(unsigned thread, unsigned step, unsigned seed) {
  return token(seed % 3 && step == 9 && thread % 4 == 1 ? thread : 0, step) >> 20;
}

constexpr unsigned even_line = __LINE__ + 2;
static void write_made_up_spans(unsigned seed) {
  GPULOG_SITE(even, GL_STYLE_SPAN, GPULOG_LEVEL_INFO, "even", "\"\", nanoseconds", "");
  GPULOG_SITE(odd, GL_STYLE_SPAN, GPULOG_LEVEL_INFO, "odd", "\"\", nanoseconds", "");
  device::kept_span kept[70];
  for (unsigned step = 0; step < 70; step++)
    kept[step] = {step, step + length_of(thread_number(), step, seed),
                  step % 2 ? device::description_with_file_hash<odd>()
                           : device::description_with_file_hash<even>()};
  gpulog_detail::write_spans(kept, count_of(thread_number(), seed));
}

static void each_thread_gets_its_own_spans_in_order_or_a_count() {
  unsigned seed = 0;
  for (policy on_full : {wait_for_room, wait_in_host_memory, drop, overwrite})
    for (uint64_t room : {tiny, tiny_and_odd, roomy})
      for (bool converged : {true, false}) {
        ring log(room, on_full, room);
        const launch shape{{2}, {75}, ++seed, 4, converged};
        if (on_full == overwrite)
          log.run_unread(shape, [=] { write_made_up_spans(seed); });
        else
          log.run_while_reading(shape, [=] { write_made_up_spans(seed); });
        const gpulog_stats stats = log.read(READER_SETTLED);
        std::map<bool, uint64_t> missing; // of the odd and the even site
        for (unsigned thread = 0; thread < threads; thread++)
          for (unsigned step = 0; step < count_of(thread, seed); step++)
            missing[step % 2]++;
        std::vector<unsigned> next(threads);
        for (const record &one : log.records) {
          unsigned &step = next[one.thread];
          while (step < 70 && length_of(one.thread, step, seed) != one.first)
            step++;
          CHECK(step < count_of(one.thread, seed) && one.kind == GPULOG_KIND_SPAN);
          CHECK_TEXT(one.message.c_str(), step % 2 ? "odd" : "even");
          missing[step++ % 2]--;
        }
        CHECK_EQUAL(log.counted(GPULOG_KIND_LOSS, even_line), missing[false]);
        CHECK_EQUAL(log.counted(GPULOG_KIND_LOSS, even_line + 1), missing[true]);
        CHECK(!stats.lost || (room != roomy && (on_full == drop || on_full == overwrite)));
      }
}

static void a_function_is_outside_its_callers_scope() {
  gpulog_span("called");
}

static void spans_are_written_when_there_are_enough_and_at_the_end() {
  ring log(roomy);
  log.run_unread({}, [] {
    gpulog_span("before");
    {
      gpulog_collect_spans(2);
      gpulog_span("outer");
      for (int i = 0; i < 4; i++) {
        gpulog("%d", i);
        gpulog_span("inner");
      }
      a_function_is_outside_its_callers_scope();
      gpulog("last");
    }
    gpulog("after");
  });
  log.read();
  std::string order;
  for (const record &one : log.records)
    order += one.message + " ";
  CHECK_TEXT(order.c_str(), "0 1 inner inner 2 3 inner inner called last outer after before ");
  CHECK(log.records[2].first + log.records[7].first <= log.records[10].first);
  CHECK(log.records[10].first > 0 && log.records[10].first <= log.records[12].first);
}

TEST_MAIN(TEST(each_thread_gets_its_own_spans_in_order_or_a_count),
          TEST(spans_are_written_when_there_are_enough_and_at_the_end))
