// One warp loads the next tile while another works on the last. To see that in Perfetto:
//
//   GPULOG_FILE=overlap.gpulog ./overlap && gpulog-dump --format trace overlap.gpulog > trace.json
#include <gpulog/gpulog.cuh>

#include <vector>

constexpr int blocks = 4, tiles = 8, tile_size = 4096, warp_size = 32;

__global__ void count_bits(const unsigned *words, unsigned *total) {
  __shared__ unsigned stage[2][tile_size];
  const bool producer = threadIdx.x < warp_size;
  const int lane = threadIdx.x % warp_size;
  words += blockIdx.x * tiles * tile_size;
  gpulog_collect_spans(16);
  for (int step = 0; step <= tiles; step++) {
    if (producer && step < tiles) {
      gpulog_span("load");
      for (int i = lane; i < tile_size; i += warp_size)
        stage[step % 2][i] = words[step * tile_size + i];
    } else if (!producer && step > 0) {
      gpulog_span("count");
      unsigned bits = 0;
      for (int i = lane; i < tile_size; i += warp_size)
        for (unsigned word = stage[(step - 1) % 2][i]; word; word &= word - 1)
          bits++;
      atomicAdd(total, bits);
    }
    __syncthreads();
  }
}

int main() {
  const std::vector<unsigned> words(blocks * tiles * tile_size, 0x01010101);
  const size_t bytes = words.size() * sizeof(unsigned);
  unsigned *on_device = nullptr;
  unsigned *total = nullptr;
  unsigned bits = 0;
  bool failed = gpulog_init(nullptr) || GPULOG_CHECK(cudaMalloc(&on_device, bytes)) ||
                GPULOG_CHECK(cudaMalloc(&total, sizeof bits)) ||
                GPULOG_CHECK(cudaMemset(total, 0, sizeof bits)) ||
                GPULOG_CHECK(cudaMemcpy(on_device, words.data(), bytes, cudaMemcpyHostToDevice)) ||
                gpulog_launch(count_bits, blocks, 2 * warp_size, 0, nullptr, on_device, total) ||
                GPULOG_CHECK(cudaMemcpy(&bits, total, sizeof bits, cudaMemcpyDeviceToHost)) ||
                gpulog_shutdown();
  return !failed && bits == 4 * words.size() ? 0 : 1;
}
