// The GPU's instructions that the writer uses, each wrapped once. docs/ring.md has the rules that
// keep a YIELD out of code that is built from them.
//
// None clobbers memory: `volatile` keeps them in order among themselves, and the kernel's own loads
// and stores stay free to move across a logging call. It also keeps the compiler from computing
// them ahead of a loop, which would hold registers throughout.
#ifndef GPULOG_DETAIL_INSTRUCTIONS_CUH
#define GPULOG_DETAIL_INSTRUCTIONS_CUH

#include <gpulog/detail/layout.h>

#define GPULOG_DEVICE __device__ __forceinline__
#define GPULOG_INLINED __attribute__((always_inline)) // the same for a lambda

// For a function with no strong read. Under -G it is called, since each copy would bring its own
// debugging information.
#ifdef __CUDACC_DEBUG__
#define GPULOG_STEP [[maybe_unused]] static __device__ __attribute__((noinline))
#else
#define GPULOG_STEP GPULOG_DEVICE
#endif

namespace gpulog_detail::hardware {

// Starts each of the writer's rare loops. ptxas takes an inner loop for the hottest code, and to
// free registers for it would have the kernel's own loop compute its values twice.
GPULOG_DEVICE void rarely() {
#if __CUDACC_VER_MAJOR__ >= 13
  asm volatile(".pragma \"frequency 1\";");
#endif
}

// Keeps the compiler from deriving more counters from a loop's own, each in registers.
GPULOG_DEVICE gl_u32 hidden(gl_u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}

// Keeps a variable in the stack, from where each use loads it.
template <class T> GPULOG_DEVICE const T *in_stack(T *variable) {
  gl_u64 address = __cvta_generic_to_local(variable);
  asm volatile("" : "+l"(address));
  return static_cast<const T *>(__cvta_local_to_generic(address));
}

// Declares `name` as the address of so many bytes of local memory. ptxas gives them a place of
// their own, where nvcc 13.0 might give a C++ array that of a live variable. They last only as long
// as the function with the asm, and some flags inline nothing, so this is a macro.
#define GPULOG_LOCAL_MEMORY(name, bytes)                                                           \
  unsigned long long name = 0;                                                                     \
  if constexpr ((bytes) > 0)                                                                       \
  asm volatile("{ .local .align 8 .b8 gpulog_local[%1]; mov.u64 %0, gpulog_local; }"               \
               : "=l"(name)                                                                        \
               : "n"(int(bytes)))

GPULOG_DEVICE void *local_pointer(gl_u64 address) {
  return __cvta_local_to_generic(address);
}

#ifdef GPULOG_CALLS_WRITER
constexpr bool calls_writer = true;

// A number that is kept in the writer's stack, and so out of registers. A volatile one would bring
// a YIELD.
template <class T> class stacked {
public:
  GPULOG_DEVICE stacked() {}
  GPULOG_DEVICE stacked(T value) {
    *this = value;
  }
  stacked(const stacked &) = delete;

  GPULOG_DEVICE void operator=(T value) {
    if constexpr (sizeof(T) == 4)
      asm volatile("st.local.u32 [%0], %1;" ::"l"(__cvta_generic_to_local(&kept)), "r"(value));
    else
      asm volatile("st.local.u64 [%0], %1;" ::"l"(__cvta_generic_to_local(&kept)), "l"(value));
  }

  GPULOG_DEVICE operator T() const {
    T value;
    if constexpr (sizeof(T) == 4)
      asm volatile("ld.local.u32 %0, [%1];" : "=r"(value) : "l"(__cvta_generic_to_local(&kept)));
    else
      asm volatile("ld.local.u64 %0, [%1];" : "=l"(value) : "l"(__cvta_generic_to_local(&kept)));
    return value;
  }

private:
  T kept;
};
#else
constexpr bool calls_writer = false;

// A writer that is inlined has no stack of its own.
template <class T> using stacked = T;
#endif

// ---- Where and when ----

#define GPULOG_REGISTER(function, name)                                                            \
  GPULOG_DEVICE gl_u32 function() {                                                                \
    gl_u32 value;                                                                                  \
    asm volatile("mov.u32 %0, %%" name ";" : "=r"(value));                                         \
    return value;                                                                                  \
  }
#define GPULOG_REGISTERS(function, name)                                                           \
  GPULOG_REGISTER(function##_x, name ".x")                                                         \
  GPULOG_REGISTER(function##_y, name ".y")                                                         \
  GPULOG_REGISTER(function##_z, name ".z")                                                         \
  GPULOG_DEVICE gl_triple function() {                                                             \
    return {function##_x(), function##_y(), function##_z()};                                       \
  }

GPULOG_REGISTERS(thread, "tid")
GPULOG_REGISTERS(block, "ctaid")
GPULOG_REGISTERS(block_size, "ntid")
GPULOG_REGISTERS(grid_size, "nctaid")
GPULOG_REGISTER(lane, "laneid")
GPULOG_REGISTER(lanes_below, "lanemask_lt")
GPULOG_REGISTER(sm, "smid")
GPULOG_REGISTER(grid_id, "gridid")
GPULOG_REGISTER(low_nanoseconds, "globaltimer_lo")
#undef GPULOG_REGISTERS
#undef GPULOG_REGISTER

GPULOG_DEVICE gl_u32 kernel_word() {
  return grid_id() + GL_UNNUMBERED;
}

GPULOG_DEVICE gl_u64 nanoseconds() {
  gl_u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

// A sleep would let the warp's other lanes go on without this one.
GPULOG_DEVICE void pause(gl_u32 nanoseconds) {
  const gl_u32 start = low_nanoseconds();
#pragma unroll 1
  do
    rarely();
  while (low_nanoseconds() - start < nanoseconds);
}

// ---- Lanes: every lane named in `lanes` must make the same call. ----

// The lanes that are here now. Naming the key keeps a compiler from merging the code of two sites.
GPULOG_DEVICE gl_u32 lanes_at(gl_u64 key) {
  gl_u32 lanes;
  asm volatile("activemask.b32 %0; // %1\n" : "=r"(lanes) : "l"(key));
  return lanes;
}

GPULOG_DEVICE gl_u32 count(gl_u32 lanes) {
  return __popc(lanes);
}

GPULOG_DEVICE gl_u32 lowest(gl_u32 lanes) {
  return __clz(__brev(lanes));
}

template <class T> GPULOG_DEVICE T shuffle(gl_u32 lanes, T value, gl_u32 from) {
  return __shfl_sync(lanes, value, from);
}

#if __CUDA_ARCH__ >= 800
constexpr bool can_sum = true;
#else
constexpr bool can_sum = false;
#endif

GPULOG_DEVICE gl_u32 sum(gl_u32 lanes, gl_u32 value) {
  asm volatile("redux.sync.add.u32 %0, %0, %1;" : "+r"(value) : "r"(lanes));
  return value;
}

GPULOG_DEVICE gl_u64 high_product(gl_u64 a, gl_u64 b) {
  return __umul64hi(a, b);
}

// ---- Global memory. A plain load may be as old as the last fence; a plain store may land late.
// ----

GPULOG_DEVICE gl_u32 load(const gl_u32 *address) {
  gl_u32 value;
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(address));
  return value;
}

GPULOG_DEVICE gl_u64 load(const gl_u64 *address) {
  gl_u64 value;
  asm volatile("ld.global.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
}

GPULOG_DEVICE void store(gl_u32 *address, gl_u32 value) {
  asm volatile("st.global.u32 [%0], %1;" ::"l"(address), "r"(value));
}

GPULOG_DEVICE void store(gl_u64 *address, gl_u64 value) {
  asm volatile("st.global.u64 [%0], %1;" ::"l"(address), "l"(value));
}

GPULOG_DEVICE void store(gl_unit *address, gl_unit value) {
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(value.a),
               "r"(value.b), "r"(value.c), "r"(value.d));
}

// For the host too.
GPULOG_DEVICE void fence() {
  asm volatile("fence.acq_rel.sys;");
}

// These three are atomic, and return nothing.
GPULOG_DEVICE void add(gl_u64 *address, gl_u64 amount) {
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(address), "l"(amount));
}

GPULOG_DEVICE void set_bits(gl_u64 *address, gl_u64 bits) {
  asm volatile("red.relaxed.gpu.global.or.b64 [%0], %1;" ::"l"(address), "l"(bits));
}

GPULOG_DEVICE void raise_to(gl_u64 *address, gl_u64 value) {
  asm volatile("red.relaxed.gpu.global.max.u64 [%0], %1;" ::"l"(address), "l"(value));
}

// ---- Strong reads, which see what others have just stored. None may stand in a writer's loop.
// ----

// Always 0, which ptxas cannot see.
GPULOG_DEVICE gl_u32 unseen_zero() {
  return lanes_below() >> 31;
}

GPULOG_DEVICE gl_u64 load_fresh(const gl_u64 *address) {
  gl_u64 value;
  asm volatile("ld.relaxed.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
}

// If ptxas saw that all lanes have the same amount, it would wrap this in code that adds for the
// whole warp.
GPULOG_DEVICE gl_u64 fetch_add(gl_u64 *address, gl_u32 amount) {
  gl_u64 old;
  asm volatile("atom.relaxed.gpu.global.add.u64 %0, [%1], %2;"
               : "=l"(old)
               : "l"(address), "l"(gl_u64(amount + unseen_zero())));
  return old;
}

// A function that has a strong read may be some caller's way to poll, so ptxas starts it with a
// YIELD. It does not if the reads are in one loop that ends whatever they find, and no call
// follows. This is such a loop, and it runs once.
template <class Reads> GPULOG_DEVICE void without_yield(Reads reads) {
#ifdef GPULOG_CALLS_WRITER
  gl_u32 turns = unseen_zero();
#pragma unroll 1
  do
    reads();
  while (turns--);
#else
  reads();
#endif
}

} // namespace gpulog_detail::hardware

#endif
