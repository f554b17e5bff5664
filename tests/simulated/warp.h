// The state of a running warp, for launch.cpp, which schedules its lanes, and hardware.cpp, which
// gives them their instructions.
#ifndef TESTS_SIMULATED_WARP_H
#define TESTS_SIMULATED_WARP_H

#include "simulated/fiber.h"
#include "simulated/launch.h"
#include "support/check.h"

#include <atomic>
#include <map>
#include <vector>

namespace simulated {

using gpulog_detail::gl_u32;
using gpulog_detail::gl_u64;
using gpulog_detail::hardware::count;
using gpulog_detail::hardware::lowest;

struct running_grid {
  variables &file;
  const launch &shape;
  const kernel &body;
  gl_u64 id;
  std::atomic<unsigned> next_warp{0};
  std::atomic<bool> trapped{false};
};

struct lane_state {
  fiber stack;
  // What it has handed to the instruction at which it waits, and what it gets back.
  gl_u64 value;
  gl_u32 partners, source;
  gl_u64 result;
};

struct late_store {
  gl_u32 *address;
  gl_u32 word;
};

struct warp {
  running_grid *grid;
  unsigned sm, block, first_thread;
  uint64_t random;
  lane_state lanes[32];
  unsigned current;
  // Each live lane is in one of these.
  gl_u32 ready, matching, exchanging, pausing;
  bool dead;
  gl_u64 words_to_live;
  std::vector<late_store> late_stores;
  std::map<const gl_u64 *, gl_u64> cache;

  bool one_in(unsigned chances) {
    return next_random(&random) % chances == 0;
  }

  // Lets the scheduler choose the next lane.
  void suspend() {
    lanes[current].stack.suspend();
  }

  // Lets late stores reach memory, in any order, until only `kept` are left.
  void land_stores(size_t kept = 0);
};

// Null outside a kernel.
extern thread_local warp *this_warp;

inline unsigned volume(triple size) {
  return size.x * size.y * size.z;
}

} // namespace simulated

#endif
