// Takes the place of gpulog/detail/hardware.cuh, so that kernels are plain C++ and run on CPU
// threads. launch.h says how it behaves.
#ifndef TESTS_SIMULATED_HARDWARE_CUH
#define TESTS_SIMULATED_HARDWARE_CUH

#include <gpulog/detail/layout.h>

#define GPULOG_DEVICE inline

namespace gpulog_detail::hardware {

struct triple {
  gl_u32 x = 1, y = 1, z = 1;
};

// Whether the caller is a kernel.
bool present();

const gl_binding &binding();
void note_missed(gpulog_level level, const void *description);

gl_u32 lanes_below();
gl_u32 sm();
gl_u64 grid_id();
gl_u64 nanoseconds();
triple thread();
triple block();
triple block_size();
triple grid_size();

// The line stands for the instruction. All sites share it, as if a compiler had merged their code.
gl_u32 lanes_with(gl_u64 key, int line = __builtin_LINE());
gl_u32 from_lane(gl_u32 lanes, gl_u32 value, gl_u32 lane);
constexpr bool sum_is_one_instruction = true;
gl_u32 sum(gl_u32 lanes, gl_u32 value);

inline gl_u32 count(gl_u32 lanes) {
  return gl_u32(__builtin_popcount(lanes));
}

inline gl_u32 lowest(gl_u32 lanes) {
  return gl_u32(__builtin_ctz(lanes));
}

gl_u64 load_cached(const gl_u64 *address);
gl_u64 load(const gl_u64 *address);
void store(gl_u64 *address, gl_u64 value);
void fill(gl_u32 *address, gl_u32 word);
void fill(gl_u32 *address, gl_u32 a, gl_u32 b, gl_u32 c, gl_u32 d);
gl_u64 fetch_add(gl_u64 *address, gl_u64 amount);
void add(gl_u64 *address, gl_u64 amount);
void raise(gl_u64 *address, gl_u64 value);
gl_u64 claim(gl_u64 *address, gl_u64 value);
void fence();

inline gl_u64 multiply_high(gl_u64 a, gl_u64 b) {
  return gl_u64(static_cast<unsigned __int128>(a) * b >> 64);
}

void nap();
void stop_kernel();

} // namespace gpulog_detail::hardware

#endif
