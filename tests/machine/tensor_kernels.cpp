// Runs the kernels of gpulog_tensor on CPU threads, in place of src/tensor/kernels.cu. Blocks have
// two warps, so that few threads will do.
#include "machine/driver.h"

#include <mutex>

#define GPULOG_UNROLLED

namespace gpulog_detail::hardware {

static thread_local std::atomic<unsigned> *arrivals; // at the barriers of this warp's block

static void wait_for_block() {
  const unsigned threads = block_size().x;
  for (const unsigned all = ((*arrivals)++ / threads + 1) * threads; *arrivals < all;)
    pause(1);
}

static gl_unit load_vector(const void *address) {
  CHECK(uintptr_t(address) % sizeof(gl_unit) == 0);
  gl_unit words;
  memcpy(&words, address, sizeof words);
  return words;
}

static bool replace_zero(gl_u64 *address, gl_u64 value) {
  return __sync_bool_compare_and_swap(address, 0, value);
}

static void fence_on_gpu() {
  fence();
}

} // namespace gpulog_detail::hardware

#include "tensor/summary.cuh"

namespace simulated {

using namespace gpulog_detail;

std::vector<std::function<void()>> tensor_launches;
static std::atomic<CUlibrary> tensor_library;
static char summarize, log_elements; // their addresses are the kernels

CUkernel tensor_kernel_called(CUlibrary library, const char *name) {
  char *found = strcmp(name, "gpulog_summarize") == 0      ? &summarize
                : strcmp(name, "gpulog_log_elements") == 0 ? &log_elements
                                                           : nullptr;
  if (found)
    tensor_library = library;
  return reinterpret_cast<CUkernel>(found);
}

bool is_tensor_library(CUlibrary library) {
  return library == tensor_library;
}

static void run_job(variables &file, const gl_tensor_job &job, unsigned blocks, bool summarizes) {
  static tensor::scratch places;
  std::vector<tensor::block_memory> shared(blocks);
  std::vector<std::atomic<unsigned>> arrivals(blocks);
  CHECK(run(file, {{blocks}, {summarizes ? 64U : 32U}, job.serial, 4, true}, [&] {
    hardware::arrivals = &arrivals[hardware::block().x];
    if (summarizes)
      tensor::summarize(job, places, shared[hardware::block().x]);
    else
      tensor::log_elements(job);
  }));
}

bool run_if_tensor(CUfunction function, unsigned blocks, CUstream stream, void **arguments) {
  const bool summarizes = function == reinterpret_cast<CUfunction>(&summarize);
  if (!summarizes && function != reinterpret_cast<CUfunction>(&log_elements))
    return false;
  const auto job = *static_cast<gl_tensor_job *>(arguments[0]);
  CHECK(!job.count || owner_of(job.data) == &current());
  CUdeviceptr file = 0;
  LibraryGetGlobal(&file, nullptr, tensor_library, "gpulog_binding_v4");
  const auto launch = [=] {
    run_job(*static_cast<variables *>(pointer(file)), job, blocks, summarizes);
  };
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  StreamIsCapturing(stream, &status);
  if (status == CU_STREAM_CAPTURE_STATUS_NONE)
    launch();
  static std::mutex lock;
  const std::lock_guard<std::mutex> guard(lock);
  tensor_launches.emplace_back(launch);
  return true;
}

} // namespace simulated
