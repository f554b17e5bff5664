// An embedding lookup dies of an illegal address. Its last records survive, and show the index.
#include <gpulog/gpulog.cuh>

constexpr unsigned vocabulary = 1000;
constexpr size_t width = 64;
constexpr int length = 4;

__device__ const int sentences[2][length] = {{17, 803, 5, 262}, {940, 31, -1, -1}};

// The bug: -1 pads a short sentence, and is no row of the table.
__global__ void embed(const float *table, float *sums) {
  for (int position = 0; position < length; position++) {
    unsigned token = sentences[threadIdx.x][position];
    gpulog("position %d reads row %u of %u", position, token, vocabulary);
    sums[threadIdx.x] += table[token * width];
  }
}

int main() {
  if (gpulog_init(NULL) != GPULOG_OK)
    return 1;
  float *table = nullptr, *sums = nullptr;
  GPULOG_CHECK(cudaMalloc(&table, vocabulary * width * sizeof(float)));
  GPULOG_CHECK(cudaMalloc(&sums, 2 * sizeof(float)));
  gpulog_launch(embed, 1, 2, 0, 0, table, sums);
  gpulog_status status = gpulog_drain();
  gpulog_shutdown();
  return status != GPULOG_OK;
}
