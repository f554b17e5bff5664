// Takes the place of gpulog/detail/hardware.cuh and instructions.cuh, so that kernels are plain C++
// and run on CPU threads. launch.h says how it behaves.
#ifndef TESTS_SIMULATED_HARDWARE_CUH
#define TESTS_SIMULATED_HARDWARE_CUH

#include <gpulog/detail/layout.h>

#define GPULOG_DEVICE inline
#define GPULOG_INLINED
#define GPULOG_STEP inline
#define GPULOG_STOPPING inline

namespace gpulog_detail::hardware {

// Whether the caller is a kernel.
bool present();

const gl_binding &binding();
gl_early *early();
void stop_kernel();

// ---- What only a compiler for the GPU needs ----

inline void assert_as_built_in(const char *, const char *, gl_u32, const char *) {}
inline void rarely() {}

template <class T> const T *in_stack(T *variable) {
  return variable;
}

inline gl_u32 hidden(gl_u32 value) {
  return value;
}

inline gl_u32 unseen_zero() {
  return 0;
}

template <class T> using stacked = T;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name.
#define GPULOG_LOCAL_MEMORY(name, bytes)                                                           \
  unsigned long long name##_words[(bytes) / 8 + 1];                                                \
  const auto name = reinterpret_cast<unsigned long long>(name##_words)
// NOLINTEND(bugprone-macro-parentheses)

inline void *local_pointer(gl_u64 address) {
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

template <auto Function, class... Arguments> bool call(Arguments... arguments) {
  return Function(arguments...);
}

template <class Reads> void without_yield(Reads reads) {
  reads();
}

// ---- Where and when ----

gl_triple thread();
gl_triple block();
gl_triple block_size();
gl_triple grid_size();
gl_u32 lane();
gl_u32 lanes_below();
gl_u32 sm();
gl_u32 grid_id();
gl_u32 kernel_word();
gl_u64 nanoseconds();
void pause(gl_u32 nanoseconds);

// ---- Lanes ----

#ifdef SIMULATE_SM_75
constexpr bool can_sum = false, calls_writer = false;
#else
constexpr bool can_sum = true, calls_writer = true;
#endif

// Some of the lanes that are at any site, and of those the ones with this key.
gl_u32 lanes_at(gl_u64 key);
gl_u32 shuffle(gl_u32 lanes, gl_u32 value, gl_u32 from);
gl_u64 shuffle(gl_u32 lanes, gl_u64 value, gl_u32 from);
gl_u32 sum(gl_u32 lanes, gl_u32 value);

inline gl_u32 count(gl_u32 lanes) {
  return gl_u32(__builtin_popcount(lanes));
}

inline gl_u32 lowest(gl_u32 lanes) {
  return gl_u32(__builtin_ctz(lanes));
}

inline gl_u64 high_product(gl_u64 a, gl_u64 b) {
  return gl_u64(__uint128_t(a) * b >> 64);
}

// ---- Memory ----

gl_u32 load(const gl_u32 *address);
gl_u64 load(const gl_u64 *address);
gl_u64 load_fresh(const gl_u64 *address);
void store(gl_u32 *address, gl_u32 value);
void store(gl_u64 *address, gl_u64 value);
void store(gl_unit *address, gl_unit value);
void fence();
gl_u64 fetch_add(gl_u64 *address, gl_u32 amount);
void add(gl_u64 *address, gl_u64 amount);
void set_bits(gl_u64 *address, gl_u64 bits);
void raise_to(gl_u64 *address, gl_u64 value);

} // namespace gpulog_detail::hardware

#endif
