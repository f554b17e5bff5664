// Captured kernels log on each replay, and a drain leaves a capture intact.
#include "gpu/session.cuh"

#include <thread>
#include <unistd.h>

static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

// As a library does that knows nothing of gpulog: the pointer leads to CUDA's own function.
static void begin_capture_elsewhere(cudaStream_t stream) {
  auto *volatile begin = cudaStreamBeginCapture;
  CHECK_CUDA(begin(stream, cudaStreamCaptureModeGlobal));
}

static void check_refused(gpulog_status status) {
  CHECK_EQUAL(status, GPULOG_ERROR_USAGE);
  CHECK_CONTAINS(gpulog_last_error(), "a graph capture is under way");
}

// Ends the capture and the stream. The graph must hold the kernels, a warp each, and nothing else.
static void check_replays(session &log, cudaStream_t stream, size_t kernels) {
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  size_t nodes = 0;
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  CHECK_CUDA(cudaStreamDestroy(stream));
  CHECK_CUDA(cudaGraphGetNodes(graph, nullptr, &nodes));
  CHECK_EQUAL(nodes, kernels);
  CHECK_CUDA(cudaGraphInstantiate(&runnable, graph, 0));
  CHECK_OK(gpulog_drain());
  for (int replay = 0; replay < 3; replay++) {
    log.records.clear();
    CHECK_CUDA(cudaGraphLaunch(runnable, nullptr));
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(log.records.size(), kernels * 32);
  }
  CHECK_CUDA(cudaGraphExecDestroy(runnable));
  CHECK_CUDA(cudaGraphDestroy(graph));
}

// It runs first, so that gpulog's first CUDA calls fall within the capture.
static void a_capture_may_begin_before_init() {
  require_gpu();
  cudaStream_t stream = new_stream();
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  session log;
  log_steps<<<1, 32, 0, stream>>>(0, 1);
  check_refused(gpulog_drain());
  check_replays(log, stream, 1);
}

static void no_call_breaks_a_capture() {
  for (unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking})
    for (auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                      cudaStreamCaptureModeRelaxed}) {
      gpulog_options options = quiet_options();
      options.flush = 0.001;
      options.timeout = mode == cudaStreamCaptureModeRelaxed ? 60 : 0;
      session log(options);
      cudaStream_t stream = new_stream(flags);
      log_steps<<<1, 32, 0, stream>>>(0, 1);
      CHECK_CUDA(cudaStreamBeginCapture(stream, mode));
      check_refused(gpulog_drain());
      CHECK_CUDA(gpulog_launch(log_steps, 1, 32, 0, stream, 1, 1));
      gpulog("from the host");
      usleep(20000);
      CHECK_OK(gpulog_poll());
      check_refused(gpulog_drain_stream(stream));
      check_refused(gpulog_drain());
      check_refused(gpulog_shutdown());
      std::thread([] { check_refused(gpulog_drain()); }).join();
      check_replays(log, stream, 1);
      CHECK_EQUAL(session::stats().delivered, 4 * 32 + 1);
      CHECK_OK(log.stop());
    }
}

static void a_capture_may_fork_and_join() {
  session log;
  cudaStream_t stream = new_stream();
  cudaStream_t side = new_stream();
  cudaEvent_t event;
  CHECK_CUDA(cudaEventCreate(&event));
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK_CUDA(cudaEventRecord(event, stream));
  CHECK_CUDA(cudaStreamWaitEvent(side, event));
  for (cudaStream_t branch : {stream, side, side})
    CHECK_CUDA(gpulog_launch(log_steps, 1, 32, 0, branch, 0, 1));
  check_refused(gpulog_drain());
  CHECK_CUDA(cudaEventRecord(event, side));
  CHECK_CUDA(cudaStreamWaitEvent(stream, event));
  check_replays(log, stream, 3);
}

static void a_drain_waits_for_the_last_of_two_captures() {
  session log;
  cudaStream_t streams[] = {new_stream(), new_stream()};
  cudaGraph_t graph;
  CHECK_CUDA(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeRelaxed));
  CHECK_CUDA(cudaStreamBeginCapture(streams[1], cudaStreamCaptureModeRelaxed));
  log_steps<<<1, 32, 0, streams[1]>>>(0, 1);
  CHECK_CUDA(cudaStreamEndCapture(streams[0], &graph));
  check_refused(gpulog_drain());
  check_replays(log, streams[1], 1);
}

#if CUDART_VERSION >= 12030
static void a_capture_may_continue_a_graph() {
  session log;
  cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  cudaGraphNode_t first;
  size_t count = 1;
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  log_steps<<<1, 32, 0, stream>>>(0, 1);
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  CHECK_CUDA(cudaGraphGetNodes(graph, &first, &count));
  CHECK_CUDA(cudaStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1,
                                           cudaStreamCaptureModeGlobal));
  log_steps<<<1, 32, 0, stream>>>(1, 1);
  check_refused(gpulog_drain());
  check_replays(log, stream, 2);
}
#define SINCE_CUDA_12_3 TEST(a_capture_may_continue_a_graph),
#else
#define SINCE_CUDA_12_3
#endif

static void gpulog_launch_finds_a_capture_that_began_elsewhere() {
  session log;
  cudaStream_t stream = new_stream();
  begin_capture_elsewhere(stream);
  for (int i = 0; i < 2; i++) {
    CHECK_CUDA(gpulog_launch(log_steps, 1, 32, 0, stream, i, 1));
    check_refused(gpulog_drain());
  }
  check_replays(log, stream, 2);
}

static void a_capture_that_is_never_shown_is_reported_as_broken() {
  session log;
  cudaStream_t stream = new_stream();
  cudaGraph_t graph;
  begin_capture_elsewhere(stream);
  log_steps<<<1, 32, 0, stream>>>(0, 1);
  CHECK_EQUAL(gpulog_drain(), GPULOG_ERROR_CUDA);
  CHECK_CONTAINS(gpulog_last_error(), "gpulog_drain at graphs.cu:");
  CHECK_CONTAINS(gpulog_last_error(), "the capture is now invalid");
  CHECK_EQUAL(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
}

static void drains_go_on_however_a_capture_ends() {
  enum ending { invalidated, stream_destroyed, device_reset };
  for (ending how : {invalidated, stream_destroyed, device_reset}) {
    session log;
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    log_steps<<<1, 32, 0, stream>>>(0, 1);
    if (how == invalidated) {
      CHECK_EQUAL(cudaDeviceSynchronize(), cudaErrorStreamCaptureUnsupported);
      check_refused(gpulog_drain());
      CHECK_EQUAL(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    } else {
      CHECK_CUDA(how == stream_destroyed ? cudaStreamDestroy(stream) : cudaDeviceReset());
    }
    cudaGetLastError();
    CHECK_CUDA(cudaFree(nullptr));
    CHECK_OK(gpulog_drain());
    log_steps<<<1, 32>>>(0, 1);
    CHECK_OK(log.stop());
    CHECK_EQUAL(log.records.size(), 32);
  }
}

TEST_MAIN(TEST(a_capture_may_begin_before_init), TEST(no_call_breaks_a_capture),
          TEST(a_capture_may_fork_and_join), TEST(a_drain_waits_for_the_last_of_two_captures),
          SINCE_CUDA_12_3 TEST(gpulog_launch_finds_a_capture_that_began_elsewhere),
          TEST(a_capture_that_is_never_shown_is_reported_as_broken),
          TEST(drains_go_on_however_a_capture_ends))
