// What other modules' machine code calls in place of __assertfail.
//
// Only the driver's own function can give the program its usual error, but that prints a line for
// each thread and stops the GPU at once. So the threads that fail first tell the host who they are,
// and wait for others to do so. Then one thread for each assert calls the driver's function.
#ifndef GL_RUN_ASSERT_CUH
#define GL_RUN_ASSERT_CUH

#include "hardware.cuh"

#include <gpulog/detail/cells.cuh>

extern "C" __device__ void __assertfail(const void *, const void *, unsigned, const void *, size_t);

namespace gpulog_detail {

// A context fails only once, so these are never reset.
__device__ gl_u32 assert_keys[GL_FAILED_ASSERTS], failed_warps;

GPULOG_DEVICE void copy_text(char *to, const char *from) {
  GPULOG_LOOP
  for (int i = 0; from && i < GL_ASSERT_TEXT - 1 && from[i]; i++)
    to[i] = from[i];
}

// Returns whether this is the assert's first warp.
GPULOG_DEVICE bool add_failed_warp(gl_u32 key, gl_u32 lanes, gl_u32 &index) {
  gl_u32 before = 1;
  GPULOG_LOOP
  for (index = 0; index < GL_FAILED_ASSERTS; index++)
    if (before = atomicCAS(&assert_keys[index], 0, key); !before || before == key)
      break;
  const gl_triple block = hardware::block();
  const gl_u32 place = atomicAdd(&failed_warps, 1);
  if (place < GL_FAILED_WARPS)
    hardware::store(reinterpret_cast<gl_unit *>(&mailbox()->failed_warps[place]),
                    {block.x, block.y | block.z << 16, warp_in_block() | index << 5, lanes});
  return !before;
}

// Until no warp has failed for half a millisecond, or for 20 at most.
GPULOG_DEVICE void wait_for_other_failures() {
  gl_u32 seen = 0;
  GPULOG_LOOP
  for (int turn = 0; turn < 40 && seen != hardware::load(&failed_warps); turn++) {
    seen = hardware::load(&failed_warps);
    hardware::pause(500000);
  }
}

} // namespace gpulog_detail

// `kernel` takes a register that __assertfail's arguments leave free: see image/numbering.h.
extern "C" __device__ __noinline__ void gpulog_assertfail(const char *condition, const char *file,
                                                          unsigned line, unsigned kernel,
                                                          const char *function, size_t char_size) {
  using namespace gpulog_detail;
  if (hardware::binding().flags & GL_BOUND) {
    const gl_u32 place =
        (gl_u32(gl_u64(condition)) * GL_MIX + gl_u32(gl_u64(file))) * GL_MIX + line;
    const gl_u32 key = (place * GL_MIX + hardware::grid_id()) * 2 + 1;
    const gl_u32 lanes = __match_any_sync(__activemask(), key);
    gl_u32 index = 0;
    const bool is_first =
        hardware::lane() == hardware::lowest(lanes) && add_failed_warp(key, lanes, index);
    if (is_first) {
      gl_failed_assert &told = mailbox()->failed_asserts[index];
      copy_text(told.condition, condition);
      copy_text(told.file, file);
      told.grid = hardware::grid_size();
      told.block = hardware::block_size();
      told.line = line;
      told.grid_id = hardware::grid_id();
      told.kernel = kernel;
      __threadfence_system();
      told.is_whole = 1;
    }
    __syncwarp(lanes);
    wait_for_other_failures();
    // A sleep lets the first thread go on. The others get further only if it does not.
    GPULOG_LOOP
    for (int turn = 0; !is_first && turn < 4000; turn++)
      __nanosleep(500000);
  }
  __assertfail(condition, file, line, function, char_size);
}

#endif
