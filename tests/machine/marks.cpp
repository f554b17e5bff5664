// Marks, launches' numbers and suspects, on the stand-in machine.
#include "machine/aftermath.h"

#include <set>

using namespace simulated;

static void log_step(int64_t step, unsigned threads = 1) {
  launch_kernel({{1}, {threads}, 1, 1}, [=] { gpulog("%lld", (long long)step); });
}

static void check_steps(const session &log) {
  CHECK(!log.records.empty());
  for (const record &one : log.records) {
    const std::string expected = "step=" + std::to_string(int64_t(one.first)) + " ";
    CHECK_TEXT(one.marks.c_str(), expected.c_str());
  }
}

static void each_record_has_the_marks_that_came_before_it() {
  session log;
  CHECK_OK(log.start());
  uint64_t random = 1;
  std::vector<std::string> expected[2];
  std::string marks[2];
  for (int i = 0; i < 600; i++) {
    const auto value = int64_t(next_random(&random));
    const uint64_t choice = next_random(&random) % 16;
    if (choice < 6) {
      const char *name = choice % 2 || marks[0].empty() ? "step" : "layer";
      CHECK_OK(gpulog_mark(nullptr, name, value));
      marks[*name == 'l'] = name + ("=" + std::to_string(value)) + " ";
    } else if (choice < 15) {
      choice < 12 ? log_step(i) : void(gpulog_host(GPULOG_LEVEL_INFO, "%d", i));
      expected[choice < 12].push_back(marks[0] + marks[1]);
    } else {
      CHECK_OK(gpulog_drain());
    }
  }
  CHECK_OK(gpulog_shutdown());
  std::vector<std::string> found[2];
  for (const record &one : log.records)
    found[one.device != GPULOG_HOST].push_back(one.marks);
  CHECK(found[0] == expected[0]);
  CHECK(found[1] == expected[1]);
}

template <gpulog_on_full OnFull> static void a_full_ring_loses_no_mark() {
  session log;
  log.options.ring = 4096;
  log.options.on_full = OnFull;
  CHECK_OK(log.start());
  for (int step = 0; step < 300; step++) {
    CHECK_OK(gpulog_mark(nullptr, "step", step));
    log_step(step, 32);
    if (step % 100 == 90)
      CHECK_OK(gpulog_drain());
  }
  CHECK_OK(gpulog_shutdown());
  CHECK(!log.notices.empty());
  check_steps(log);
}

static void marks_survive_a_fault() {
  session log;
  CHECK_OK(log.start());
  for (int step = 0; step < 5; step++) {
    CHECK_OK(gpulog_mark(nullptr, "step", step));
    log_step(step);
  }
  machine.fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  CHECK_EQUAL(log.records.size(), 5);
  check_steps(log);
}

static void marks_that_no_record_follows_push_out_none() {
  session log;
  CHECK_OK(log.start());
  for (int step = 0; step < 100000; step++) {
    CHECK_OK(gpulog_mark(nullptr, "step", step));
    if (step % 40000 == 7)
      log_step(step);
  }
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 3);
  check_steps(log);
}

template <bool OnHost> static void no_record_loses_its_mark_for_want_of_a_drain() {
  session log(OnHost ? "none" : nullptr);
  log.options.ring = 16 << 20;
  CHECK_OK(log.start());
  for (int step = 0; step < 34000; step++) {
    CHECK_OK(gpulog_mark(nullptr, "step", step));
    OnHost ? void(gpulog_host(GPULOG_LEVEL_INFO, "%d", step)) : log_step(step);
  }
  CHECK_OK(gpulog_shutdown());
  log.expect_silence();
  CHECK_EQUAL(log.records.size(), 34000);
  check_steps(log);
}

static void a_mark_that_was_pushed_out_is_missing_and_never_wrong() {
  session log("none");
  log.options.on_full = GPULOG_ON_FULL_OVERWRITE;
  CHECK_OK(log.start());
  for (int step = 0; step < 34000; step++) {
    CHECK_OK(gpulog_mark(nullptr, "step", step));
    gpulog_host(GPULOG_LEVEL_INFO, "%d", step);
  }
  CHECK_OK(gpulog_shutdown());
  log.expect_report({"some records lack their marks", "GPULOG_FLUSH"});
  CHECK_EQUAL(log.records.size(), 34000);
  std::vector<record> &all = log.records;
  all.erase(std::remove_if(all.begin(), all.end(), [](record &one) { return one.marks.empty(); }),
            all.end());
  CHECK(all.size() >= 32000);
  check_steps(log);
  CHECK(!machine.gpus[0].ever_had_context);
}

static void a_gpu_that_is_covered_later_starts_from_the_marks_so_far() {
  session log;
  CHECK_OK(log.start());
  CHECK_OK(gpulog_mark(nullptr, "step", 7));
  CHECK_EQUAL(cudaSetDevice(2), cudaSuccess);
  CHECK_OK(gpulog_attach());
  log_step(7);
  CHECK_OK(gpulog_shutdown());
  check_steps(log);
}

static void a_bad_name_and_a_ninth_are_refused() {
  session log;
  CHECK_OK(log.start());
  const std::string too_long(GPULOG_MAX_MARK_NAME + 1, 'x');
  for (const char *name : {"", "2nd", "a b", "x=1", "\x1b[m", too_long.c_str(), (const char *)0}) {
    CHECK_EQUAL(gpulog_mark(nullptr, name, 1), GPULOG_ERROR_USAGE);
    log.expect_report({"is no name"});
  }
  for (const char *name : {"a", "b", "c", "d", "e", "f", "g", "h", " a "})
    CHECK_OK(gpulog_mark(nullptr, name, *name == ' '));
  CHECK_EQUAL(gpulog_mark(nullptr, "i", 1), GPULOG_ERROR_USAGE);
  log.expect_report({"\"i\" would be a ninth name, beside a, b, c, d, e, f, g, h"});
  log_step(0);
  CHECK_OK(gpulog_shutdown());
  CHECK_TEXT(log.records.at(0).marks.c_str(), "a=1 b=0 c=0 d=0 e=0 f=0 g=0 h=0 ");
}

static void a_new_session_starts_with_no_marks() {
  session log;
  for (int step = 0; step < 2; step++) {
    CHECK_OK(log.start());
    log_step(step);
    CHECK_OK(gpulog_mark(nullptr, "step", step));
    CHECK_OK(gpulog_shutdown());
    CHECK_TEXT(log.records.at(size_t(step)).marks.c_str(), "");
  }
  CHECK_EQUAL(machine.gpus[0].resources, 0);
}

static void the_culprit_is_a_suspect_however_many_launches_follow() {
  session log;
  CHECK_OK(log.start());
  log_step(0);
  for (int i = 1; i <= 300; i++) {
    const gpulog_private_launch launch = {"train.cu",
                                          i == 113 ? 20 : 10,
                                          i == 113 ? "culprit" : "usual",
                                          {1, 1, 1},
                                          {1, 1, 1},
                                          0,
                                          0,
                                          0,
                                          0,
                                          0};
    gpulog_private_after_launch(&launch, 0);
  }
  machine.fault = cudaErrorIllegalAddress;
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  log.expect_report({"train.cu:10, 112 times\n    culprit", "train.cu:20\n    usual", "187 times"});
}

TEST_MAIN(PROCESS_TEST(each_record_has_the_marks_that_came_before_it),
          PROCESS_TEST(a_full_ring_loses_no_mark<GPULOG_ON_FULL_DROP>),
          PROCESS_TEST(a_full_ring_loses_no_mark<GPULOG_ON_FULL_OVERWRITE>),
          PROCESS_TEST(marks_survive_a_fault),
          PROCESS_TEST(marks_that_no_record_follows_push_out_none),
          PROCESS_TEST(no_record_loses_its_mark_for_want_of_a_drain<false>),
          PROCESS_TEST(no_record_loses_its_mark_for_want_of_a_drain<true>),
          PROCESS_TEST(a_mark_that_was_pushed_out_is_missing_and_never_wrong),
          PROCESS_TEST(a_gpu_that_is_covered_later_starts_from_the_marks_so_far),
          PROCESS_TEST(a_bad_name_and_a_ninth_are_refused),
          PROCESS_TEST(a_new_session_starts_with_no_marks),
          PROCESS_TEST(the_culprit_is_a_suspect_however_many_launches_follow))
