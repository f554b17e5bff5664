// After a call in divergent code the warp's lanes are together again, whichever path the call took.
#include "gpu/session.cuh"

constexpr int blocks = 8, threads = 64, kinds = 7;

// Each launch logs more than a tiny ring holds. In a loop, ptxas lets lanes part before sm_90.
template <int Kind> static __global__ void diverge(unsigned *apart, const char *text, int turns) {
  const int i = global_thread();
  if (i % 32 < 2) {
#pragma unroll 1
    for (int turn = i % 32; turn < turns; turn++) {
      if constexpr (Kind == 0)
        gpulog("%d %d", i, turn);
      if constexpr (Kind == 1)
        gpulog_error("%d %d", i, turn);
      if constexpr (Kind == 2)
        gpulog_first(20, "%d %d", i, turn);
      if constexpr (Kind == 3)
        gpulog("%s", text + turn);
      if constexpr (Kind == 4)
        gpulog_printf("%d %d\n", i, turn);
      if constexpr (Kind == 5)
        gpulog_assert(turn < 1000 + text[0], "%d", i);
      if constexpr (Kind == 6) {
        gpulog_span("turn");
      }
    }
  }
  atomicOr(apart, ~__activemask());
}

static __device__ const char letters[] = "abcdefghijklmnopqrstuvwxyz";

template <int Kind = 0> static void run_each_kind(unsigned *apart, const char *text, int turns) {
  diverge<Kind><<<blocks, threads>>>(apart, text, turns);
  CHECK_OK(gpulog_drain());
  unsigned lanes = 0;
  CHECK_CUDA(cudaMemcpy(&lanes, apart, sizeof lanes, cudaMemcpyDeviceToHost));
  if (lanes)
    FAIL("after a call of kind %d, lanes %08x were missing", Kind, lanes);
  if constexpr (Kind + 1 < kinds)
    run_each_kind<Kind + 1>(apart, text, turns);
}

static void on_first_use_in_a_full_ring_and_under_filters() {
  require_gpu();
  int major = 0;
  CHECK_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  if (major < 9) {
    fputs("skipped: it needs sm_90 or newer\n", stderr);
    exit(77);
  }
  unsigned *apart = nullptr;
  void *text = nullptr;
  CHECK_CUDA(cudaMalloc(&apart, sizeof *apart));
  CHECK_CUDA(cudaMemset(apart, 0, sizeof *apart));
  CHECK_CUDA(cudaGetSymbolAddress(&text, letters));
  for (auto on_full : {GPULOG_ON_FULL_DROP, GPULOG_ON_FULL_OVERWRITE, GPULOG_ON_FULL_WAIT}) {
    session log(quiet_options(4096, on_full));
    run_each_kind(apart, static_cast<const char *>(text), 20);
    CHECK_OK(gpulog_configure("thread", "0,33"));
    run_each_kind(apart, static_cast<const char *>(text), 20);
    CHECK(!log.records.empty());
    CHECK_EQUAL(session::stats().lost == 0, on_full == GPULOG_ON_FULL_WAIT);
  }
  CHECK_CUDA(cudaFree(apart));
}

static __global__ void log_rows(const double *row) {
  gpulog("%d %g%g", global_thread(), gpulog_array(row, 1024), gpulog_array(row, 100));
}

// A warp's records are larger than the ring, and none can be written before all have room.
static void lanes_with_a_packet_each_wait_together() {
  for (size_t ring : {4096, 4 << 20, 0}) {
    session log(quiet_options(ring, GPULOG_ON_FULL_WAIT));
    double *row = nullptr;
    CHECK_CUDA(cudaMalloc(&row, 1024 * sizeof *row));
    CHECK_CUDA(cudaMemset(row, 0, 1024 * sizeof *row));
    log.take = [](const gpulog_record &record) {
      CHECK_EQUAL(record.arguments[0].value.i, record.block[0] * 64 + record.thread[0]);
    };
    const int blocks = ring ? 40 : 1000;
    log_rows<<<blocks, 64>>>(row);
    CHECK_OK(gpulog_drain());
    CHECK_EQUAL(session::stats().delivered, blocks * 64);
    CHECK_EQUAL(session::stats().lost, 0);
    CHECK_CUDA(cudaFree(row));
  }
}

TEST_MAIN(TEST(on_first_use_in_a_full_ring_and_under_filters),
          TEST(lanes_with_a_packet_each_wait_together))
