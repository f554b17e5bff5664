// The old cuPrintf interface, on top of gpulog. Programs reach it as "cuPrintf.cuh" or
// "cuPrintf.cu", from any number of files.
#ifndef GPULOG_CUPRINTF_CUH
#define GPULOG_CUPRINTF_CUH

#include <gpulog/gpulog.cuh>

#include <gpulog/detail/private.h>

#include <cuda_runtime_api.h>

#define CUPRINTF_UNRESTRICTED (-1)

namespace gpulog_detail::cuprintf {

// cuPrintf is a function, so all calls with the same argument types share this site.
struct site {
  static GPULOG_SHARED constexpr site_source get() {
    return {GL_STYLE_CUPRINTF, GPULOG_LEVEL_INFO, 0, "cuPrintf", "cuPrintf", "", "", ""};
  }
};

#if defined(__CUDA_ARCH__) && !defined(GPULOG_INERT)

// Linear ids, and how many there are.
struct whereabouts {
  gl_u64 thread, threads, block, blocks;
};

GPULOG_DEVICE whereabouts here() {
  const dim3 threads = blockDim;
  const dim3 blocks = gridDim;
  return {(threadIdx.z * threads.y + threadIdx.y) * threads.x + threadIdx.x,
          threads.x * threads.y * threads.z,
          gl_u64(blockIdx.z * blocks.y + blockIdx.y) * blocks.x + blockIdx.x,
          gl_u64(blocks.x) * blocks.y * blocks.z};
}

// Code that is not bound has no control block. Its calls go on, into the early buffer.
GPULOG_DEVICE bool allowed() {
  const gl_binding &ring = hardware::binding();
  if (!(ring.flags & GL_BOUND))
    return true;
  const gl_u64 thread = hardware::load(&ring.control->only_thread);
  const gl_u64 block = hardware::load(&ring.control->only_block);
  return (!thread || thread - 1 == here().thread) && (!block || block - 1 == here().block);
}

GPULOG_DEVICE void restrict_half(gl_u64 *only, int id, gl_u64 count) {
  if (id == CUPRINTF_UNRESTRICTED)
    hardware::store(only, 0);
  else if (id >= 0 && gl_u64(id) < count)
    hardware::store(only, gl_u64(id) + 1);
}

GPULOG_DEVICE void restrict_to(int thread, int block) {
  const gl_binding &ring = hardware::binding();
  if (!(ring.flags & GL_BOUND))
    return;
  restrict_half(&ring.control->only_thread, thread, here().threads);
  restrict_half(&ring.control->only_block, block, here().blocks);
}

#else

GPULOG_SHARED bool allowed() {
  return true;
}

GPULOG_SHARED void restrict_to(int, int) {}

#endif

} // namespace gpulog_detail::cuprintf

// Returns 0 if nothing was recorded.
template <class... Arguments>
GPULOG_SHARED int cuPrintf(const char *format, Arguments... arguments) {
  using gpulog_detail::cuprintf::site;
  constexpr bool kept = GPULOG_KEPT(GPULOG_LEVEL_INFO);
  return gpulog_detail::wanted<site, kept>() && gpulog_detail::cuprintf::allowed() &&
         gpulog_detail::print<site, kept>(format, arguments...) >= 0;
}

// Holds for all threads and later launches. An id out of range leaves its half as it was.
GPULOG_SHARED void cuPrintfRestrict(int threadid, int blockid) {
  gpulog_detail::cuprintf::restrict_to(threadid, blockid);
}

// These are static so that they pass this file's copy of cudart. The default arguments are
// evaluated at the call, which lets a diagnosis name the program's line.
#ifdef GPULOG_INERT

static inline cudaError_t cudaPrintfInit(size_t = 0) {
  return cudaSuccess;
}

static inline cudaError_t cudaPrintfDisplay(void * = NULL, bool = false, const char * = NULL,
                                            int = 0) {
  return gpulog_drain() == GPULOG_OK ? cudaSuccess : cudaGetLastError();
}

static inline void cudaPrintfEnd(const char * = NULL, int = 0) {
  (void)gpulog_shutdown();
}

#else

static inline cudaError_t cudaPrintfInit(size_t bufferLen = 1048576) {
  return static_cast<cudaError_t>(gpulog_private_cuprintf_init(bufferLen));
}

static inline cudaError_t cudaPrintfDisplay(void *outputFP = NULL, bool showThreadID = false,
                                            const char *file = __builtin_FILE(),
                                            int line = __builtin_LINE()) {
  return static_cast<cudaError_t>(gpulog_private_cuprintf_display(
      static_cast<FILE *>(outputFP), showThreadID, file, line, GPULOG_RUNTIME));
}

static inline void cudaPrintfEnd(const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  gpulog_private_cuprintf_end(file, line, GPULOG_RUNTIME);
}

#endif

// For a file that declares those three itself, as the original header did. Each file that includes
// this one defines them, and the linker keeps one of each.
#define GPULOG_DEFINE_AS(name, result, function, parameters)                                       \
  extern "C" __attribute__((weak)) result function parameters __asm__(#name);                      \
  extern "C" result function parameters

GPULOG_DEFINE_AS(cudaPrintfInit, cudaError_t, gpulog_cuprintf_init, (size_t length)) {
  return cudaPrintfInit(length);
}

GPULOG_DEFINE_AS(cudaPrintfDisplay, cudaError_t, gpulog_cuprintf_display,
                 (void *stream, bool ids)) {
  return cudaPrintfDisplay(stream, ids, NULL, 0);
}

GPULOG_DEFINE_AS(cudaPrintfEnd, void, gpulog_cuprintf_end, ()) {
  cudaPrintfEnd(NULL, 0);
}

#if CUDART_VERSION >= 13000
static inline cudaError_t cudaThreadSynchronize() {
  return cudaDeviceSynchronize();
}
#endif

#endif
