// Every instruction that the writer needs from the GPU, wrapped once with its scope. The tests
// replace this file to run the writer on CPU threads.
//
// No asm here clobbers memory: `volatile` keeps them in order among themselves, and the kernel's
// own loads and stores stay free to move across a logging call.
#ifndef GPULOG_DETAIL_HARDWARE_CUH
#define GPULOG_DETAIL_HARDWARE_CUH

#include <gpulog/detail/layout.h>

#define GPULOG_DEVICE __device__ __forceinline__

// Without -rdc a device variable cannot be shared between files, so each file has its own. Code
// that is loaded as a module is searched by name; there the variables must be visible. The binding
// fills one cache line, so a kernel that runs while it is set sees no flags without their pointers.
#if defined(__CUDACC_RTC__) || defined(GPULOG_MODULE)
extern "C" {
__constant__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v1;
__device__ gpulog_detail::gl_missed gpulog_missed_v1;
}
#else
static __constant__ __align__(64) gpulog_detail::gl_binding gpulog_binding_v1;
static __device__ gpulog_detail::gl_missed gpulog_missed_v1;
#endif

#ifdef __CUDA_ARCH__
namespace gpulog_detail::hardware {

GPULOG_DEVICE const gl_binding &binding() {
  return gpulog_binding_v1;
}

// Warps may race here. Any one's site will do, and the GPU stores an aligned word whole.
GPULOG_DEVICE void note_missed(gpulog_level level, const void *description) {
  if (!gpulog_missed_v1.site[level])
    gpulog_missed_v1.site[level] = description;
}

// ---- Where and when ----

#define GPULOG_REGISTER(name, type, constraint, instruction)                                       \
  GPULOG_DEVICE type name() {                                                                      \
    type value;                                                                                    \
    asm volatile(instruction : constraint(value));                                                 \
    return value;                                                                                  \
  }
GPULOG_REGISTER(lanes_below, gl_u32, "=r", "mov.u32 %0, %%lanemask_lt;")
GPULOG_REGISTER(sm, gl_u32, "=r", "mov.u32 %0, %%smid;")
GPULOG_REGISTER(grid_id, gl_u64, "=l", "mov.u64 %0, %%gridid;")
GPULOG_REGISTER(nanoseconds, gl_u64, "=l", "mov.u64 %0, %%globaltimer;")
#undef GPULOG_REGISTER

GPULOG_DEVICE uint3 thread() {
  return threadIdx;
}

GPULOG_DEVICE uint3 block() {
  return blockIdx;
}

GPULOG_DEVICE dim3 block_size() {
  return blockDim;
}

GPULOG_DEVICE dim3 grid_size() {
  return gridDim;
}

// ---- Lanes: every lane named in `lanes` must make the same call. ----

// The lanes that are here now with the same key. A compiler may merge the code of two sites.
GPULOG_DEVICE gl_u32 lanes_with(gl_u64 key) {
  return __match_any_sync(__activemask(), key);
}

GPULOG_DEVICE gl_u32 count(gl_u32 lanes) {
  return __popc(lanes);
}

GPULOG_DEVICE gl_u32 lowest(gl_u32 lanes) {
  return __ffs(lanes) - 1;
}

GPULOG_DEVICE gl_u32 from_lane(gl_u32 lanes, gl_u32 value, gl_u32 lane) {
  return __shfl_sync(lanes, value, lane);
}

constexpr bool sum_is_one_instruction = __CUDA_ARCH__ >= 800;

GPULOG_DEVICE gl_u32 sum(gl_u32 lanes, gl_u32 value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(lanes, value);
#else
  if (lanes == ~0U) {
    for (int distance = 16; distance; distance /= 2)
      value += __shfl_xor_sync(lanes, value, distance);
    return value;
  }
  gl_u32 total = 0;
  GPULOG_LOOP
  for (gl_u32 rest = lanes; rest; rest &= rest - 1)
    total += from_lane(lanes, value, lowest(rest));
  return total;
#endif
}

// ---- Memory ----

// May be stale for as long as the kernel runs.
GPULOG_DEVICE gl_u64 load_cached(const gl_u64 *address) {
  gl_u64 value;
  asm volatile("ld.global.ca.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
}

// Sees what other warps and the host have stored.
GPULOG_DEVICE gl_u64 load(const gl_u64 *address) {
  gl_u64 value;
  asm volatile("ld.relaxed.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
}

GPULOG_DEVICE void store(gl_u64 *address, gl_u64 value) {
  asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(address), "l"(value));
}

GPULOG_DEVICE void fill(gl_u32 *address, gl_u32 word) {
  asm volatile("st.global.u32 [%0], %1;" ::"l"(address), "r"(word));
}

GPULOG_DEVICE void fill(gl_u32 *address, gl_u32 a, gl_u32 b, gl_u32 c, gl_u32 d) {
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(a), "r"(b), "r"(c),
               "r"(d));
}

GPULOG_DEVICE gl_u64 fetch_add(gl_u64 *address, gl_u64 amount) {
  gl_u64 old;
  asm volatile("atom.relaxed.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(address), "l"(amount));
  return old;
}

GPULOG_DEVICE void add(gl_u64 *address, gl_u64 amount) {
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(address), "l"(amount));
}

GPULOG_DEVICE void raise(gl_u64 *address, gl_u64 value) {
  asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(address), "l"(value));
}

// Stores `value` if the word is 0, and returns what it was.
GPULOG_DEVICE gl_u64 claim(gl_u64 *address, gl_u64 value) {
  gl_u64 old;
  asm volatile("atom.relaxed.gpu.global.cas.b64 %0, [%1], 0, %2;"
               : "=l"(old)
               : "l"(address), "l"(value));
  return old;
}

// Earlier stores reach the host before later ones.
GPULOG_DEVICE void fence() {
  asm volatile("fence.acq_rel.sys;");
}

// ---- The rest ----

GPULOG_DEVICE gl_u64 multiply_high(gl_u64 a, gl_u64 b) {
  return __umul64hi(a, b);
}

// About a quarter of a millisecond: thousands of warps may be polling host memory.
GPULOG_DEVICE void nap() {
  asm volatile("nanosleep.u32 250000;");
}

GPULOG_DEVICE void stop_kernel() {
  __trap();
}

} // namespace gpulog_detail::hardware
#endif

#endif
