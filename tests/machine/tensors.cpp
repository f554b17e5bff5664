// gpulog_tensor, with its kernels on CPU threads.
#include "support/tensors.h"

#include "machine/driver.h"
#include "machine/session.h"

#include <thread>

using namespace simulated;

template <class T> static T *on_gpu(const std::vector<T> &values, int ordinal = 0) {
  CHECK_EQUAL(cudaSetDevice(ordinal), cudaSuccess);
  auto *copy = static_cast<T *>(allocate(values.size() * sizeof(T)));
  return static_cast<T *>(memcpy(copy, values.data(), values.size() * sizeof(T)));
}

static const int64_t two_by_three[] = {2, 3};

static gpulog_view small_matrix(int ordinal = 0) {
  return {on_gpu<float>({1, -3, INFINITY, 2, NAN, -INFINITY}, ordinal),
          GPULOG_FLOAT32,
          2,
          two_by_three,
          nullptr,
          0};
}

static void generated_arrays_match_the_reference() {
  session running;
  CHECK_OK(running.start());
  tensor_log log;
  for (uint64_t seed = 0; seed < 450; seed++) {
    const generated_tensor made(seed, seed % 4 ? 3000 : 150000);
    const gpulog_view view = made.view(on_gpu(made.bytes));
    CHECK_OK(gpulog_tensor(nullptr, std::to_string(seed).c_str(), &view));
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(log.summaries.size(), seed + 1);
    made.check(log.summaries.back());
  }
  CHECK_OK(gpulog_shutdown());
  running.expect_silence();
}

static void a_summary_has_its_name_its_line_and_its_figures() {
  session log;
  CHECK_OK(log.start());
  const gpulog_view matrix = small_matrix();
  const gpulog_view ids = {on_gpu<int32_t>({12345678}), GPULOG_INT32, 0, nullptr, nullptr, 0};
  const gpulog_view huge = {
      on_gpu<double>({1e308, 1e308}), GPULOG_FLOAT64, 1, two_by_three, nullptr, 0};
  const gpulog_view full = {on_gpu<double>({HUGE_VAL}), GPULOG_FLOAT64, 0, nullptr, nullptr, 0};
  CHECK_OK(gpulog_mark(nullptr, "step", 7));
  CHECK_OK(gpulog_tensor(nullptr, "100% x", &matrix));
  CHECK_OK(gpulog_tensor(nullptr, "id", &ids));
  CHECK_OK(gpulog_tensor(nullptr, "huge", &huge));
  CHECK_OK(gpulog_tensor(nullptr, "full", &full));
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.at(0).line, __LINE__ - 5);
  CHECK_TEXT(log.records.at(0).marks.c_str(), "step=7 ");
  CHECK_TEXT(log.records.at(0).message.c_str(),
             "100% x: float32[2, 3] min=-3 max=2 mean=0 rms=2.16025 nans=1 infs=1 neg_infs=1 "
             "first_nan=[1, 1]");
  CHECK_CONTAINS(log.records.at(1).message.c_str(), "id: int32[] min=12345678 max=12345678 ");
  CHECK_CONTAINS(log.records.at(2).message.c_str(), " mean=1e+308 rms=1e+308 nans=0 infs=0");
  CHECK_CONTAINS(log.records.at(3).message.c_str(),
                 "min=nan max=nan mean=nan rms=nan nans=0 infs=1");
}

static void elements_come_as_tritons_do() {
  session running;
  CHECK_OK(running.start());
  tensor_log log;
  const int64_t transposed[] = {1, 2};
  gpulog_view matrix = small_matrix();
  matrix.strides = transposed;
  matrix.values = 1;
  const int64_t many = 70;
  const gpulog_view counts = {
      on_gpu(std::vector<int8_t>(many, -5)), GPULOG_INT8, 1, &many, nullptr, 1};
  const std::string longest(255, '%');
  CHECK_OK(gpulog_tensor(nullptr, "a%d", &matrix));
  CHECK_OK(gpulog_tensor_at(std::string(5000, 'f').c_str(), 1, nullptr, longest.c_str(), &counts));
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.summaries.size(), 2);
  CHECK_EQUAL(log.elements.size(), 6 + many);
  CHECK_TEXT(log.elements[1].c_str(), "pid (0, 0, 0) idx (1, 0) a%d: -3.000000\n");
  CHECK(log.elements.back() == "pid (0, 0, 0) idx (69) " + longest + ": -5\n");
}

static void a_call_that_is_switched_off_launches_nothing() {
  session log("0");
  log.options.level = GPULOG_LEVEL_WARN;
  CHECK_OK(log.start());
  const gpulog_view uncovered = small_matrix(1);
  const gpulog_view matrix = small_matrix();
  CHECK_OK(gpulog_tensor(nullptr, "level", &matrix));
  CHECK_OK(gpulog_configure("level", "info"));
  CHECK_OK(gpulog_tensor(nullptr, "device", &uncovered));
  CHECK_OK(gpulog_configure("site", "model.py:7"));
  CHECK_OK(gpulog_tensor_at("model.py", 8, nullptr, "site", &matrix));
  CHECK_EQUAL(tensor_launches.size(), 0);
  CHECK_OK(gpulog_tensor_at("lib/model.py", 7, nullptr, "on", &matrix));
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 1);
}

static void a_graph_logs_at_each_replay_and_in_later_sessions() {
  session log;
  CHECK_OK(log.start());
  const gpulog_view matrix = small_matrix();
  cudaStream_t stream = create_stream();
  begin_capture(stream);
  CHECK_OK(gpulog_tensor(stream, "x", &matrix));
  end_capture_and_destroy(stream);
  const auto replay = tensor_launches.at(0);
  replay();
  replay();
  CHECK_OK(gpulog_configure("level", "warn"));
  replay();
  CHECK_OK(gpulog_shutdown());
  replay();
  CHECK_EQUAL(log.records.size(), 2);
  CHECK_OK(log.start());
  replay();
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.records.size(), 3);
  log.expect_silence();
}

static void a_large_array_takes_more_blocks_than_run_at_once() {
  session log;
  CHECK_OK(log.start());
  const int64_t count = 600001;
  std::vector<float> values(count, 2);
  values[count / 2] = values.back() = NAN;
  const gpulog_view large = {on_gpu(values), GPULOG_FLOAT32, 1, &count, nullptr, 0};
  CHECK_OK(gpulog_tensor(nullptr, "large", &large));
  CHECK_OK(gpulog_shutdown());
  CHECK_CONTAINS(log.records.at(0).message.c_str(),
                 "min=2 max=2 mean=2 rms=2 nans=2 infs=0 neg_infs=0 first_nan=[300000]");
}

// Copies of one launch have the same serial, and so start their search at the same place.
static void launches_that_run_at_once_keep_apart() {
  session running;
  CHECK_OK(running.start());
  tensor_log log;
  const int64_t count = 100000;
  const gpulog_view ones = {
      on_gpu(std::vector<float>(count, 1)), GPULOG_FLOAT32, 1, &count, nullptr, 0};
  CHECK_OK(gpulog_tensor(nullptr, "ones", &ones));
  std::vector<std::thread> threads(4);
  for (std::thread &thread : threads)
    thread = std::thread([] {
      for (int i = 0; i < 5; i++)
        tensor_launches[0]();
    });
  for (std::thread &thread : threads)
    thread.join();
  CHECK_OK(gpulog_shutdown());
  CHECK_EQUAL(log.summaries.size(), 21);
  for (const tensor_summary &one : log.summaries)
    CHECK_CONTAINS(one.message.c_str(), "min=1 max=1 mean=1 rms=1 nans=0");
}

static void with_no_init_it_starts_and_covers_only_the_tensors_gpu() {
  setenv("GPULOG_RESCUE", RESCUE_PROGRAM, 1);
  const gpulog_view matrix = small_matrix(2);
  CHECK(freopen("/dev/null", "w", stdout));
  for (int round = 0; round < 2; round++) {
    // As one of autograd's, this thread has no context.
    std::thread([&] { CHECK_OK(gpulog_tensor(nullptr, "x", &matrix)); }).join();
    for (gpulog_stats stats = GPULOG_STATS_INIT; !stats.delivered; usleep(1000))
      CHECK_OK(gpulog_get_stats(&stats));
    CHECK_OK(gpulog_shutdown());
  }
  CHECK(!machine.gpus[0].ever_had_context);
}

static void bad_arrays_are_refused() {
  session log;
  CHECK_OK(log.start());
  const gpulog_view elsewhere = small_matrix(1);
  const gpulog_view good = small_matrix();
  const auto refused = [&](const char *words, auto spoil) {
    gpulog_view bad = good;
    spoil(bad);
    CHECK_EQUAL(gpulog_tensor(create_stream(), "x", &bad), GPULOG_ERROR_USAGE);
    log.expect_report({"cannot log the tensor \"x\" at tensors.cpp:", words});
  };
  static const float on_host[6] = {};
  static const int64_t negative[] = {2, -3}, vast[] = {1LL << 40, 1LL << 40}, far[] = {1 << 20, 1};
  refused("not in a GPU's memory", [](gpulog_view &bad) { bad.data = on_host; });
  refused("not in a GPU's memory", [](gpulog_view &bad) { bad.data = nullptr; });
  refused("not a multiple",
          [](gpulog_view &bad) { bad.data = static_cast<const char *>(bad.data) + 1; });
  refused("type is unknown", [](gpulog_view &bad) { bad.type = gpulog_dtype(0); });
  refused("0 to 8 axes", [](gpulog_view &bad) { bad.axes = 9; });
  refused("is NULL", [](gpulog_view &bad) { bad.shape = nullptr; });
  refused("negative size", [](gpulog_view &bad) { bad.shape = negative; });
  refused("larger than any memory", [](gpulog_view &bad) { bad.shape = vast; });
  refused("reach beyond", [](gpulog_view &bad) { bad.strides = far; });
  refused("not one of its GPU's", [&](gpulog_view &bad) { bad = elsewhere; });
  CHECK_EQUAL(gpulog_tensor(nullptr, std::string(256, 'x').c_str(), &good), GPULOG_ERROR_USAGE);
  log.expect_report({"longer than 255 bytes"});
  CHECK_EQUAL(tensor_launches.size(), 0);
  CHECK_OK(gpulog_shutdown());
}

TEST_MAIN(PROCESS_TEST(a_summary_has_its_name_its_line_and_its_figures),
          PROCESS_TEST(elements_come_as_tritons_do),
          PROCESS_TEST(a_call_that_is_switched_off_launches_nothing),
          PROCESS_TEST(a_graph_logs_at_each_replay_and_in_later_sessions),
          PROCESS_TEST(a_large_array_takes_more_blocks_than_run_at_once),
          PROCESS_TEST(launches_that_run_at_once_keep_apart),
          PROCESS_TEST(with_no_init_it_starts_and_covers_only_the_tensors_gpu),
          PROCESS_TEST(bad_arrays_are_refused), PROCESS_TEST(generated_arrays_match_the_reference))
