// What the lanes of one call work out together. Every lane in `lanes` must take part.
#ifndef GPULOG_DETAIL_LANES_CUH
#define GPULOG_DETAIL_LANES_CUH

#include <gpulog/detail/layout.h>

namespace gpulog_detail {

// How many of them are below this lane. The one with none leads: it does what only one must.
GPULOG_STEP gl_u32 rank_among(gl_u32 lanes) {
  return hardware::count(lanes & hardware::lanes_below());
}

struct running_sum {
  gl_u32 below, total;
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
  for (gl_u32 width = 1; width < 32; width *= 2) {
    const gl_u32 lane = hardware::lane();
    const gl_u32 other_block = lanes & ((1U << width) - 1) << ((lane ^ width) & ~(width - 1));
    const gl_u32 theirs =
        hardware::shuffle(lanes, sum.total, other_block ? hardware::lowest(other_block) : lane);
    sum.total += other_block ? theirs : 0;
    sum.below += other_block && lane & width ? theirs : 0;
  }
  return sum;
}

GPULOG_STEP gl_u32 sum_over(gl_u32 lanes, gl_u32 value) {
  if constexpr (hardware::can_sum)
    return hardware::sum(lanes, value);
  else
    return add_up(lanes, value).total;
}

} // namespace gpulog_detail

#endif
