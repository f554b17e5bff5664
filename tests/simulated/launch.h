// Runs a kernel on the CPU. Each SM is a thread that runs one warp at a time, and each lane is a
// fiber. What a GPU leaves open, a seed decides: which lanes reach a call together, which one runs
// next, in what order a packet's words reach memory, and how stale a cached load is.
#ifndef TESTS_SIMULATED_LAUNCH_H
#define TESTS_SIMULATED_LAUNCH_H

#include "support/check.h"

#include <gpulog/gpulog.cuh>

#include <functional>

namespace simulated {

struct triple {
  unsigned x = 1, y = 1, z = 1;
};

using kernel = std::function<void()>;

// What a source file has on each device.
struct variables {
  gpulog_detail::gl_binding binding;
  gpulog_detail::gl_early early;
};

struct launch {
  triple grid, block;
  uint64_t seed = 1;
  unsigned sms = 4;
  bool converged = false;                         // lanes that can reach a call together do
  uint64_t grid_id = 0;                           // of a graph's node, which keeps it
  uint32_t kernel = gpulog_detail::GL_UNNUMBERED; // the constant in its code
};

// Returns when the kernel has ended: false if it was stopped by a trap.
bool run(variables &file, const launch &shape, const kernel &body);

// Each launch takes one.
uint64_t next_grid_id();

using gpulog_detail::hardware::fence;
using gpulog_detail::hardware::nanoseconds;

// ---- For kernels. A lane may end at any moment, so it must own no heap memory. ----

// Counts through the grid, block by block.
unsigned thread_number();

// A value that no other record has. Where a ring wraps under a reader, records end with one: a lane
// that only repeats the last lap's words is not waited for, and a thread can lag by a whole lap.
inline uint64_t token(unsigned thread, uint64_t step) {
  uint64_t state = step << 32 | thread;
  return next_random(&state);
}

// As in a wait for the host.
inline void nap() {
  gpulog_detail::hardware::pause(250000);
  fence();
}

// This lane's warp ends once it has stored that many more words of packets or descriptions.
void die_after(unsigned words);

} // namespace simulated

#endif
