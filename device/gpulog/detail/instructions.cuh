// The writer's small steps, each wrapped once with its scope.
//
// The writer is inlined in each site, and its larger steps are PTX. docs/ring.md says why, and
// gives the rules that keep a YIELD out of it. The first is: no strong read inside a loop.
//
// Every path must set a register before it can be read, even where the value does not matter.
// Otherwise ptxas keeps it for the whole of a loop around the site, and does so for each site.
#ifndef GPULOG_DETAIL_INSTRUCTIONS_CUH
#define GPULOG_DETAIL_INSTRUCTIONS_CUH

#include <gpulog/detail/layout.h>

#ifdef __CUDACC_RTC__
#define GPULOG_OFFSET_OF(type, member) __INTADDR__(&((type *)0)->member)
#else
#define GPULOG_OFFSET_OF(type, member) __builtin_offsetof(type, member)
#endif
#define GPULOG_OFFSET(type, member) GPULOG_CONSTANT(GPULOG_OFFSET_OF(type, member))

// Starts each of the writer's loops. ptxas takes an inner loop for the hottest code, and to free
// registers for it would have the kernel's own loop compute its values twice.
#if __CUDACC_VER_MAJOR__ >= 13
#define GPULOG_COLD " .pragma \"nounroll\"; .pragma \"frequency 1\";"
#else
#define GPULOG_COLD " .pragma \"nounroll\";"
#endif

namespace gpulog_detail::hardware {

GPULOG_DEVICE gl_u64 nanoseconds() {
  gl_u64 time;
  GPULOG_PTX("mov.u64 %0, %%globaltimer;", (GPULOG_OUT64(time)), ());
  return time;
}

// A sleep would let the warp's other lanes go on without this one.
GPULOG_DEVICE void pause(gl_u32 nanoseconds) {
  GPULOG_PTX(R"(
    .reg .b32 start, spent;
    .reg .pred p;
    mov.u32 start, %%globaltimer_lo;
  PAUSE:)" GPULOG_COLD R"(
    mov.u32 spent, %%globaltimer_lo; sub.u32 spent, spent, start;
    setp.lt.u32 p, spent, %0; @p bra PAUSE;)",
             (), (GPULOG_IN32(nanoseconds)));
}

// ---- Lanes: every lane named in `lanes` must make the same call. ----

// The lanes that are here now. Naming the key keeps a compiler from merging the code of two sites.
GPULOG_DEVICE gl_u32 lanes_at(gl_u64 key) {
  gl_u32 lanes;
  GPULOG_PTX("activemask.b32 %0; // %1\n", (GPULOG_OUT32(lanes)), (GPULOG_IN64(key)));
  return lanes;
}

GPULOG_DEVICE gl_u32 lanes_below() {
  gl_u32 lanes;
  GPULOG_PTX("mov.u32 %0, %%lanemask_lt;", (GPULOG_OUT32(lanes)), ());
  return lanes;
}

GPULOG_DEVICE gl_u32 count(gl_u32 lanes) {
  gl_u32 count;
  GPULOG_PTX("popc.b32 %0, %1;", (GPULOG_OUT32(count)), (GPULOG_IN32(lanes)));
  return count;
}

// The value of the lowest lane of `partners`.
GPULOG_DEVICE gl_u32 from_first(gl_u32 lanes, gl_u32 partners, gl_u32 value) {
  gl_u32 theirs;
  GPULOG_PTX(".reg .b32 lane; brev.b32 lane, %2; bfind.shiftamt.u32 lane, lane;"
             "shfl.sync.idx.b32 %0, %3, lane, 31, %1;",
             (GPULOG_OUT32(theirs)),
             (GPULOG_IN32(lanes), GPULOG_IN32(partners), GPULOG_IN32(value)));
  return theirs;
}

struct running_sum {
  gl_u32 before, total;
};

// Blocks of lanes double in five steps. Each lane holds its block's total, so any that is present
// can speak for the block. Before sm_80, a loop with a shuffle would get a YIELD.
GPULOG_DEVICE running_sum add_up(gl_u32 lanes, gl_u32 value) {
  running_sum sum{0, value};
#if __CUDA_ARCH__ >= 800
#pragma unroll 1
#elif defined(__CUDA_ARCH__)
#pragma unroll
#endif
  for (gl_u32 width = 1; width < 32; width *= 2)
    GPULOG_PTX(
        R"(
      .reg .b32 lanes, width, lane, from, present, theirs;
      .reg .pred p;
      mov.b32 lanes, %4; mov.b32 width, %5; mov.u32 lane, %%laneid;
      neg.s32 theirs, width; xor.b32 from, lane, width; and.b32 from, from, theirs;
      bfe.u32 present, lanes, from, width; setp.ne.u32 p, present, 0;
      bfind.u32 present, present; add.u32 from, from, present; selp.u32 from, from, lane, p;
      shfl.sync.idx.b32 theirs, %3, from, 31, lanes; selp.u32 theirs, theirs, 0, p;
      setp.lt.u32 p, from, lane; selp.u32 present, theirs, 0, p;
      add.u32 present, present, %2; add.u32 %1, %3, theirs; mov.b32 %0, present;)",
        (GPULOG_OUT32(sum.before), GPULOG_OUT32(sum.total)),
        (GPULOG_IN32(sum.before), GPULOG_IN32(sum.total), GPULOG_IN32(lanes), GPULOG_IN32(width)));
  return sum;
}

GPULOG_DEVICE gl_u32 sum(gl_u32 lanes, gl_u32 value) {
  if constexpr (!has_redux)
    return add_up(lanes, value).total;
  gl_u32 total;
  GPULOG_PTX("redux.sync.add.u32 %0, %2, %1;", (GPULOG_OUT32(total)),
             (GPULOG_IN32(lanes), GPULOG_IN32(value)));
  return total;
}

// ---- Memory ----

// Returns `value`, in a way that ptxas cannot see through. If it saw that all lanes have the same
// amount to add, it would wrap the atomic in code that adds for the whole warp, and that waits for
// the result at once.
GPULOG_DEVICE gl_u32 as_own(gl_u32 value) {
  return value + (lanes_below() >> 31);
}

// A strong read: it sees what other warps and the host have stored.
GPULOG_DEVICE gl_u64 load(const gl_u64 *address) {
  gl_u64 value;
  GPULOG_PTX("ld.relaxed.sys.global.u64 %0, [%1];", (GPULOG_OUT64(value)), (GPULOG_IN64(address)));
  return value;
}

GPULOG_DEVICE void store(gl_u64 *address, gl_u64 value) {
  GPULOG_PTX("st.global.u64 [%0], %1;", (), (GPULOG_IN64(address), GPULOG_IN64(value)));
}

// A strong read too.
GPULOG_DEVICE gl_u64 fetch_add(gl_u64 *address, gl_u64 amount) {
  gl_u64 old;
  GPULOG_PTX("atom.relaxed.gpu.global.add.u64 %0, [%1], %2;", (GPULOG_OUT64(old)),
             (GPULOG_IN64(address), GPULOG_IN64(amount)));
  return old;
}

// The result is 0 unless this lane is `adding`.
GPULOG_DEVICE gl_u64 fetch_add_if(bool adding, gl_u64 *address, gl_u32 amount) {
  gl_u64 old;
  GPULOG_PTX(".reg .pred p; setp.ne.u32 p, %1, 0; mov.b64 %0, 0;"
             "@p atom.relaxed.gpu.global.add.u64 %0, [%2], %3;",
             (GPULOG_OUT64(old)), (GPULOG_IN32(adding), GPULOG_IN64(address), GPULOG_IN64(amount)));
  return old;
}

GPULOG_DEVICE void add(gl_u64 *address, gl_u64 amount) {
  GPULOG_PTX("red.relaxed.gpu.global.add.u64 [%0], %1;", (),
             (GPULOG_IN64(address), GPULOG_IN64(amount)));
}

} // namespace gpulog_detail::hardware

#endif
