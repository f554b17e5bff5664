// gpulog_tensor on a GPU. tests/machine/tensors.cpp has what needs none.
#include "support/tensors.h"

#include "gpu/session.cuh"

template <class T> static T *on_gpu(const std::vector<T> &values) {
  T *copy = nullptr;
  CHECK_CUDA(cudaMalloc(&copy, values.size() * sizeof(T)));
  CHECK_CUDA(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  CHECK_CUDA(cudaDeviceSynchronize());
  return copy;
}

static cudaStream_t new_stream() {
  cudaStream_t stream;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

static cudaGraph_t captured(const char *name, const gpulog_view &view) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK_OK(gpulog_tensor(stream, name, &view));
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static cudaGraphExec_t instance_of(cudaGraph_t graph) {
  cudaGraphExec_t instance;
  CHECK_CUDA(cudaGraphInstantiate(&instance, graph));
  return instance;
}

static void generated_arrays_match_the_reference() {
  session running;
  tensor_log log;
  for (uint64_t seed = 0; seed < 600; seed++) {
    const generated_tensor made(seed, seed % 8 ? 100000 : 8000000);
    char *copy = on_gpu(made.bytes);
    const gpulog_view view = made.view(copy);
    CHECK_OK(gpulog_tensor(nullptr, std::to_string(seed).c_str(), &view));
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(log.summaries.size(), seed + 1);
    made.check(log.summaries.back());
    CHECK_CUDA(cudaFree(copy));
  }
}

static void more_elements_than_32_bits_count() {
  session running;
  tensor_log log;
  const int64_t shape[] = {3, 1500000001}, transposed[] = {1, 3};
  const auto count = size_t(shape[0] * shape[1]);
  char *data = nullptr;
  CHECK_CUDA(cudaMalloc(&data, count));
  const int two = 0x40, nan = 0x7f;
  CHECK_CUDA(cudaMemset(data, two, count));
  CHECK_CUDA(cudaMemset(data + count - 2, nan, 2));
  gpulog_view view = {data, GPULOG_FLOAT8_E4M3FN, 2, shape, nullptr, 0};
  CHECK_OK(gpulog_tensor(nullptr, "rows", &view));
  view.strides = transposed;
  CHECK_OK(gpulog_tensor(nullptr, "columns", &view));
  CHECK_CUDA(cudaMemset(data, nan, count));
  CHECK_OK(gpulog_tensor(nullptr, "all", &view));
  CHECK_OK(gpulog_drain());
  CHECK_CONTAINS(log.summaries.at(0).message.c_str(),
                 "min=2 max=2 mean=2 rms=2 nans=2 infs=0 neg_infs=0 first_nan=[2, 1499999999]");
  CHECK_CONTAINS(log.summaries.at(1).message.c_str(), "first_nan=[1, 1500000000]");
  CHECK_EQUAL(log.summaries.at(2).nans, count);
}

// Each graph has two instances, which run beside each other and beside plain calls.
static void streams_and_graphs_run_at_once() {
  session running;
  tensor_log log;
  const int64_t count = 300000;
  constexpr int arrays = 8, rounds = 200;
  gpulog_view views[arrays];
  cudaGraphExec_t instances[arrays][2];
  cudaStream_t streams[arrays][3];
  for (int i = 0; i < arrays; i++) {
    views[i] = {on_gpu(std::vector<float>(count, float(i))), GPULOG_FLOAT32, 1, &count, nullptr, 0};
    cudaGraph_t graph = captured(std::to_string(i).c_str(), views[i]);
    for (cudaGraphExec_t &instance : instances[i])
      instance = instance_of(graph);
    for (cudaStream_t &stream : streams[i])
      stream = new_stream();
  }
  for (int turn = 0; turn < arrays * rounds; turn++) {
    const int i = turn % arrays;
    CHECK_CUDA(cudaGraphLaunch(instances[i][0], streams[i][0]));
    CHECK_CUDA(cudaGraphLaunch(instances[i][1], streams[i][1]));
    CHECK_OK(gpulog_tensor(streams[i][2], std::to_string(i).c_str(), &views[i]));
  }
  CHECK_OK(gpulog_drain());
  CHECK_EQUAL(log.summaries.size(), 3 * arrays * rounds);
  for (const tensor_summary &one : log.summaries)
    CHECK(one.low == std::stoi(one.name) && one.high == one.low && one.rms == one.low);
}

static void the_first_call_may_be_in_a_capture() {
  require_gpu();
  tensor_log log;
  const int64_t count = 2;
  const gpulog_view view = {on_gpu<double>({3, NAN}), GPULOG_FLOAT64, 1, &count, nullptr, 1};
  cudaGraphExec_t instance = instance_of(captured("x", view));
  CHECK_CUDA(cudaGraphLaunch(instance, nullptr));
  session later;
  CHECK_CUDA(cudaGraphLaunch(instance, nullptr));
  CHECK_OK(later.stop());
  CHECK_CUDA(cudaGraphLaunch(instance, nullptr));
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_EQUAL(log.summaries.size(), 2);
  CHECK_EQUAL(log.elements.size(), 4);
  CHECK_TEXT(log.elements[2].c_str(), "pid (0, 0, 0) idx (0) x: 3.000000\n");
}

static void bad_arrays_are_refused() {
  session running;
  float on_host[4] = {}, *pinned = nullptr;
  CHECK_CUDA(cudaMallocHost(&pinned, sizeof on_host));
  const int64_t count = 4, vast = 1LL << 40;
  const gpulog_view bad[] = {{on_host, GPULOG_FLOAT32, 1, &count, nullptr, 0},
                             {pinned, GPULOG_FLOAT32, 1, &count, nullptr, 0},
                             {on_gpu<float>({1}), GPULOG_FLOAT32, 1, &vast, nullptr, 0}};
  for (const gpulog_view &view : bad) {
    CHECK_EQUAL(gpulog_tensor(nullptr, "x", &view), GPULOG_ERROR_USAGE);
    CHECK_CONTAINS(gpulog_last_error(), "GPU's memory");
  }
  CHECK_OK(gpulog_drain());
}

TEST_MAIN(TEST(the_first_call_may_be_in_a_capture), TEST(generated_arrays_match_the_reference),
          TEST(more_elements_than_32_bits_count), TEST(streams_and_graphs_run_at_once),
          TEST(bad_arrays_are_refused))
