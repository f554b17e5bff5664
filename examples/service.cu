// A service that leaves gpulog on and never drains. It answers requests until SIGTERM or Ctrl-C.
//
//   GPULOG_FILE=service.gpulog GPULOG_FILE_LIMIT=100M GPULOG_CONTROL=service.conf ./service &
//   echo level=debug >service.conf
//   gpulog-dump --follow service.gpulog
#include <gpulog/gpulog.cuh>

#include <csignal>
#include <unistd.h>

constexpr int items = 128;

__global__ void score(long long request, float *scores) {
  const int item = threadIdx.x;
  scores[item] = sinf(float(request % 100000) + 0.37f * float(item));
  gpulog_debug("request %lld: item %d scores %g", request, item, scores[item]);
  if (item == 0)
    gpulog("request %lld is answered", request);
}

static volatile std::sig_atomic_t stopping;

static void stop(int) {
  stopping = 1;
}

int main() {
  std::signal(SIGTERM, stop);
  std::signal(SIGINT, stop);
  if (gpulog_init(NULL) != GPULOG_OK)
    return 1;
  cudaStream_t stream = nullptr;
  float *scores = nullptr;
  bool failed = GPULOG_CHECK(cudaStreamCreate(&stream)) ||
                GPULOG_CHECK(cudaMalloc(&scores, items * sizeof(float)));
  for (long long request = 0; !stopping && !failed; request++) {
    gpulog_mark(stream, "request", request);
    failed = gpulog_launch(score, 1, items, 0, stream, request, scores) ||
             GPULOG_CHECK(cudaStreamSynchronize(stream));
    usleep(1000); // until the next request comes
  }
  return gpulog_shutdown() != GPULOG_OK || failed;
}
