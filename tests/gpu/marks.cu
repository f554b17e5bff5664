// Marks, kernels' names and launches' numbers. Tests that start with "run" need gpulog-run.
#include "session.cuh"

#include <set>
#include <thread>

__device__ int counted;

static __device__ void helper(int kernel, int step) {
  gpulog("%d %d", kernel, step);
}

template <int Number> __global__ void numbered() {
  helper(Number, counted);
}

static __global__ void advance() {
  counted++;
}

template <class T, int Width> __global__ void attn() {
  gpulog("%d", Width);
}

static __global__ void slow() {
  for (int i = 0; i < 100; i++) {
    helper(-1, i);
    __nanosleep(1000000);
  }
}

static void (*const kernels[])() = {numbered<0>, numbered<1>, numbered<2>, numbered<3>};

static cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// A stream, and a count of steps at 0.
static cudaStream_t start() {
  const int zero = 0;
  CHECK_CUDA(cudaMemcpyToSymbol(counted, &zero, sizeof zero));
  CHECK_CUDA(cudaDeviceSynchronize());
  return new_stream();
}

template <class Work> static cudaGraph_t capture(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t replay = nullptr;
  CHECK_CUDA(cudaGraphInstantiate(&replay, graph));
  return replay;
}

static void launch_step(cudaStream_t stream, int first = 0) {
  kernels[first]<<<2, 32, 0, stream>>>();
  numbered<1><<<2, 32, 0, stream>>>();
  advance<<<1, 1, 0, stream>>>();
}

static size_t launches_in(const session &log) {
  std::set<uint32_t> numbers;
  for (const kept_record &one : log.records)
    numbers.insert(one.launch);
  return numbers.size();
}

static void check_steps(const session &log) {
  CHECK(!log.records.empty());
  for (const kept_record &one : log.records) {
    CHECK_EQUAL(one.mark_count, 1);
    CHECK_TEXT(one.marks[0].name, "step");
    CHECK_EQUAL(one.marks[0].value, one.numbers[1]);
  }
}

// Returns how many records have no name. No other may have a wrong one.
static size_t check_names(const session &log) {
  size_t nameless = 0;
  CHECK(!log.records.empty());
  for (const kept_record &one : log.records) {
    const std::string name = "numbered<" + std::to_string(one.numbers[0]) + ">";
    if (*one.kernel)
      CHECK_TEXT(one.kernel, name.c_str());
    nameless += !*one.kernel;
  }
  return nameless;
}

static void marks_keep_to_the_stream_under_each_policy() {
  for (gpulog_on_full on_full :
       {GPULOG_ON_FULL_DROP, GPULOG_ON_FULL_OVERWRITE, GPULOG_ON_FULL_WAIT}) {
    session log(quiet_options(65536, on_full));
    cudaStream_t stream = start();
    for (int step = 0; step < 1000; step++) {
      CHECK_OK(gpulog_mark(stream, "step", step));
      launch_step(stream);
      if (step == 500)
        CHECK_OK(gpulog_drain());
    }
    CHECK_OK(gpulog_drain());
    // Under gpulog-run the default, which is 0 like `drop`, is to wait.
    if (on_full != GPULOG_ON_FULL_DROP)
      CHECK_EQUAL(log.records.size() == 128000, on_full == GPULOG_ON_FULL_WAIT);
    check_steps(log);
  }
}

static void a_mark_does_not_wait() {
  session log;
  cudaStream_t stream = start();
  CHECK_OK(gpulog_mark(stream, "step", 0));
  slow<<<1, 1, 0, stream>>>();
  CHECK_OK(gpulog_mark(stream, "step", 1));
  CHECK_OK(gpulog_mark(stream, "layer", 1));
  CHECK_EQUAL(cudaStreamQuery(stream), cudaErrorNotReady);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.back().mark_count, 1);
  CHECK_EQUAL(log.records.back().marks[0].value, 0);
}

static void marks_tell_a_graphs_replays_apart() {
  session log;
  cudaStream_t stream = start();
  cudaGraphExec_t replay = instantiate(capture(stream, [&] { launch_step(stream); }));
  for (int step = 0; step < 500; step++) {
    CHECK_OK(gpulog_mark(stream, "step", step));
    CHECK_CUDA(cudaGraphLaunch(replay, stream));
  }
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(launches_in(log), 1000);
  check_steps(log);
}

static void a_captured_mark_is_replayed_and_outlives_its_session() {
  cudaStream_t stream = nullptr;
  cudaGraphExec_t replay = nullptr;
  {
    session log;
    stream = start();
    replay = instantiate(capture(stream, [&] {
      for (int layer = 0; layer < 4; layer++) {
        CHECK_OK(gpulog_mark(stream, "layer", layer));
        kernels[layer]<<<1, 1, 0, stream>>>();
      }
    }));
    for (int i = 0; i < 3; i++)
      CHECK_CUDA(cudaGraphLaunch(replay, stream));
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(launches_in(log), 12);
    for (const kept_record &one : log.records)
      CHECK(one.mark_count == 1 && one.marks[0].value == one.numbers[0]);
  }
  CHECK_CUDA(cudaGraphLaunch(replay, stream));
  CHECK_CUDA(cudaStreamSynchronize(stream));
}

static void captured_marks_last_through_many_replays() {
  session log;
  cudaStream_t stream = start();
  cudaGraphExec_t replay = instantiate(capture(stream, [&] {
    for (int layer = 0; layer < 2; layer++) {
      CHECK_OK(gpulog_mark(stream, "layer", layer));
      kernels[layer]<<<1, 1, 0, stream>>>();
    }
  }));
  for (int i = 0; i < 50000; i++)
    CHECK_CUDA(cudaGraphLaunch(replay, stream));
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(launches_in(log), 100000);
  for (const kept_record &one : log.records)
    CHECK(one.mark_count == 1 && one.marks[0].value == one.numbers[0]);
}

static void a_long_kernel_keeps_one_number_beside_many_short_ones() {
  session log;
  cudaStream_t stream = start();
  launch_step(stream);
  slow<<<1, 1, 0, new_stream()>>>();
  for (int step = 1; step < 10000; step++)
    launch_step(stream);
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(launches_in(log), 20001);
}

static void instantiations_are_told_apart() {
  session log;
  CHECK_CUDA(gpulog_launch((attn<float, 64>), 1, 1, 0, nullptr));
  CHECK_CUDA(gpulog_launch((attn<short, 128>), 1, 1, 0, nullptr));
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.records.size(), 2);
  CHECK_TEXT(log.records[0].function, "attn");
  CHECK_TEXT(log.records[0].template_arguments, "float, 64");
  CHECK_TEXT(log.records[0].kernel, "attn<float, 64>");
  CHECK_TEXT(log.records[1].kernel, "attn<short, 128>");
}

static void a_flood_that_is_delivered_as_it_runs_has_its_name() {
  session log(quiet_options(1 << 20, GPULOG_ON_FULL_WAIT));
  size_t named = 0;
  log.take = [&](const gpulog_record &record) { named += strcmp(record.kernel, "log_steps") == 0; };
  CHECK_CUDA(gpulog_launch(log_steps, 8192, 256, 0, nullptr, 0, 1));
  CHECK_OK(gpulog_drain());
  printf("%zu of %d records have the name\n", named, 8192 * 256);
  CHECK(named > 8192 * 256 / 2);
}

// Four threads launch at random on streams of their own. Returns how many records have no name.
static size_t launch_from_threads(unsigned checked_in_4) {
  session log;
  std::thread threads[4];
  for (uint64_t i = 0; i < 4; i++)
    threads[i] = std::thread([=, random = i + 1]() mutable {
      cudaStream_t stream = new_stream();
      for (int launch = 0; launch < 1000; launch++) {
        void (*kernel)() = kernels[next_random(&random) % 4];
        if (next_random(&random) % 4 < checked_in_4)
          CHECK_CUDA(gpulog_launch(kernel, 1, 1, 0, stream));
        else
          kernel<<<1, 1, 0, stream>>>();
        advance<<<1, 1, 0, stream>>>();
      }
    });
  for (std::thread &thread : threads)
    thread.join();
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(launches_in(log), 4000);
  printf("%zu of 4000 launches have no name\n", check_names(log));
  return check_names(log);
}

static void a_name_is_right_or_empty_among_threads() {
  CHECK(launch_from_threads(2) < 4000);
}

static void run_names_each_launch_among_threads() {
  CHECK_EQUAL(launch_from_threads(0), 0);
}

static void run_names_and_numbers_each_replay() {
  session log;
  cudaStream_t stream = start();
  cudaGraph_t graph = capture(stream, [&] { launch_step(stream); });
  cudaGraphExec_t replay = instantiate(graph);
  size_t nodes = 0;
  CHECK_CUDA(cudaGraphGetNodes(graph, nullptr, &nodes));
  CHECK_EQUAL(nodes, 3);
  for (int step = 0; step < 500; step++)
    CHECK_CUDA(cudaGraphLaunch(replay, stream));
  cudaGraphExecUpdateResultInfo result;
  for (int first : {0, 2}) {
    cudaGraph_t newer = capture(stream, [&] { launch_step(stream, first); });
    CHECK_CUDA(cudaGraphExecUpdate(replay, newer, &result));
    for (int i = 0; i < 3; i++)
      CHECK_CUDA(cudaGraphLaunch(replay, stream));
  }
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(launches_in(log), 1012);
  CHECK_EQUAL(check_names(log), 0);
}

static void run_lets_a_graph_change_its_kernels() {
  session log;
  cudaStream_t stream = start();
  const auto pair = [&](void (*first)(), void (*second)()) {
    return capture(stream, [&] {
      first<<<1, 1, 0, stream>>>();
      second<<<1, 1, 0, stream>>>();
    });
  };
  cudaGraph_t graph = pair(kernels[0], advance);
  cudaGraphExec_t replay = instantiate(graph);
  cudaGraphExecUpdateResultInfo result;
  for (cudaGraph_t other : {pair(advance, kernels[1]), pair(kernels[2], kernels[3]), graph}) {
    CHECK_CUDA(cudaGraphExecUpdate(replay, other, &result));
    CHECK_CUDA(cudaGraphLaunch(replay, stream));
    CHECK_OK(gpulog_drain());
  }
  CHECK_EQUAL(check_names(log), 0);

  cudaGraphNode_t node = nullptr;
  size_t one = 1;
  const cudaKernelNodeParams other = {reinterpret_cast<void *>(kernels[1]), 1, 1, 0, {}, {}};
  CHECK_CUDA(cudaGraphGetRootNodes(graph, &node, &one));
  CHECK_CUDA(cudaGraphKernelNodeSetParams(node, &other));
  CHECK_CUDA(cudaGraphExecKernelNodeSetParams(replay, node, &other));
  CHECK_CUDA(cudaGraphLaunch(replay, stream));
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(check_names(log), 0);
}

static void run_splits_no_launch_beside_replays() {
  session log;
  cudaStream_t stream = start();
  cudaStream_t other = new_stream();
  cudaGraphExec_t once = instantiate(capture(other, [&] { slow<<<1, 1, 0, other>>>(); }));
  cudaGraphExec_t often = instantiate(capture(stream, [&] { launch_step(stream); }));
  CHECK_CUDA(cudaGraphLaunch(once, other));
  slow<<<1, 1, 0, new_stream()>>>();
  for (int step = 0; step < 5000; step++)
    CHECK_CUDA(cudaGraphLaunch(often, stream));
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(launches_in(log), 10002);
}

static void run_names_each_kernel_in_random_graphs() {
  session log;
  cudaStream_t stream = start();
  uint64_t random = 1;
  for (int round = 0; round < 40; round++) {
    cudaGraph_t graph = nullptr;
    CHECK_CUDA(cudaGraphCreate(&graph, 0));
    std::vector<cudaGraphNode_t> nodes(8);
    for (size_t i = 0; i < nodes.size(); i++) {
      std::vector<cudaGraphNode_t> after;
      for (size_t earlier = 0; earlier < i; earlier++)
        if (next_random(&random) % 3 == 0)
          after.push_back(nodes[earlier]);
      void (*kernel)() = kernels[next_random(&random) % 4];
      const cudaKernelNodeParams node = {reinterpret_cast<void *>(kernel), 1, 1, 0, {}, {}};
      if (round >= 20 && i == 3)
        CHECK_CUDA(
            cudaGraphAddChildGraphNode(&nodes[i], graph, after.data(), after.size(),
                                       capture(stream, [&] { kernel<<<1, 1, 0, stream>>>(); })));
      else
        CHECK_CUDA(cudaGraphAddKernelNode(&nodes[i], graph, after.data(), after.size(), &node));
    }
    cudaGraphExec_t replay = instantiate(graph);
    cudaGraphExecUpdateResultInfo result;
    if (round % 2)
      CHECK_CUDA(cudaGraphExecUpdate(replay, graph, &result));
    for (int i = 0; i < 3; i++)
      CHECK_CUDA(cudaGraphLaunch(replay, stream));
  }
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(check_names(log), 0);
  CHECK_EQUAL(launches_in(log), 960);
}

TEST_MAIN(TEST(marks_keep_to_the_stream_under_each_policy), TEST(a_mark_does_not_wait),
          TEST(marks_tell_a_graphs_replays_apart),
          TEST(a_captured_mark_is_replayed_and_outlives_its_session),
          TEST(captured_marks_last_through_many_replays),
          TEST(a_long_kernel_keeps_one_number_beside_many_short_ones),
          TEST(instantiations_are_told_apart),
          TEST(a_flood_that_is_delivered_as_it_runs_has_its_name),
          TEST(a_name_is_right_or_empty_among_threads), TEST(run_names_each_launch_among_threads),
          TEST(run_names_and_numbers_each_replay), TEST(run_lets_a_graph_change_its_kernels),
          TEST(run_splits_no_launch_beside_replays), TEST(run_names_each_kernel_in_random_graphs))
