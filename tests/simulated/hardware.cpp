#include "simulated/warp.h"

#include <unistd.h>

namespace gpulog_detail::hardware {

using simulated::lane_state;
using simulated::this_warp;
using simulated::warp;

bool present() {
  return this_warp;
}

const gl_binding &binding() {
  return this_warp->grid->file.binding;
}

void note_missed(gpulog_level level, const void *description) {
  const void **site = &this_warp->grid->file.missed.site[level];
  if (!__atomic_load_n(site, __ATOMIC_RELAXED))
    __atomic_store_n(site, description, __ATOMIC_RELAXED);
}

// ---- Where and when ----

static std::atomic<gl_u64> clock_ns{1};

static triple coordinates(unsigned linear, triple size) {
  return {linear % size.x, linear / size.x % size.y, linear / size.x / size.y};
}

gl_u32 lanes_below() {
  return (1U << this_warp->current) - 1;
}

gl_u32 sm() {
  return this_warp->sm;
}

gl_u64 grid_id() {
  return this_warp->grid->id;
}

gl_u64 nanoseconds() {
  return clock_ns.fetch_add(32, std::memory_order_relaxed);
}

triple thread() {
  return coordinates(this_warp->first_thread + this_warp->current, block_size());
}

triple block() {
  return coordinates(this_warp->block, grid_size());
}

triple block_size() {
  return this_warp->grid->shape.block;
}

triple grid_size() {
  return this_warp->grid->shape.grid;
}

// ---- Lanes ----

gl_u32 lanes_with(gl_u64 key, int line) {
  warp &self = *this_warp;
  lane_state &mine = self.lanes[self.current];
  mine.value = key;
  mine.line = line;
  self.ready &= ~(1U << self.current);
  self.matching |= 1U << self.current;
  self.suspend();
  return mine.result;
}

constexpr gl_u32 all_lanes = 32;

static void complete_exchange(warp &self, gl_u32 lanes) {
  gl_u32 total = 0;
  for (gl_u32 rest = lanes; rest; rest &= rest - 1)
    total += gl_u32(self.lanes[lowest(rest)].value);
  for (gl_u32 rest = lanes; rest; rest &= rest - 1) {
    lane_state &lane = self.lanes[lowest(rest)];
    CHECK_EQUAL(lane.partners, lanes);
    lane.result = lane.source == all_lanes ? total : gl_u32(self.lanes[lane.source].value);
  }
  self.exchanging &= ~lanes;
  self.ready |= lanes;
}

static gl_u32 exchange(gl_u32 lanes, gl_u32 value, gl_u32 source) {
  warp &self = *this_warp;
  lane_state &mine = self.lanes[self.current];
  CHECK(lanes >> self.current & 1);
  mine.value = value;
  mine.partners = lanes;
  mine.source = source;
  self.ready &= ~(1U << self.current);
  self.exchanging |= 1U << self.current;
  if ((self.exchanging & lanes) == lanes)
    complete_exchange(self, lanes);
  self.suspend();
  return mine.result;
}

gl_u32 from_lane(gl_u32 lanes, gl_u32 value, gl_u32 lane) {
  CHECK(lane < 32 && lanes >> lane & 1);
  return exchange(lanes, value, lane);
}

gl_u32 sum(gl_u32 lanes, gl_u32 value) {
  return exchange(lanes, value, all_lanes);
}

// ---- Memory ----

// Opens the gap before an access to other lanes, and now and then to other threads.
template <class Word> static Word *after_a_while(Word *address) {
  if (this_warp->one_in(2))
    this_warp->suspend();
  if (this_warp->one_in(256))
    usleep(1);
  return address;
}

gl_u64 load_cached(const gl_u64 *address) {
  if (!this_warp->cache.count(address) || this_warp->one_in(8)) {
    gl_u64 fresh = load(address);
    this_warp->cache[address] = fresh;
  }
  return this_warp->cache[address];
}

gl_u64 load(const gl_u64 *address) {
  return __atomic_load_n(after_a_while(address), __ATOMIC_ACQUIRE);
}

void store(gl_u64 *address, gl_u64 value) {
  __atomic_store_n(after_a_while(address), value, __ATOMIC_RELEASE);
}

void fill(gl_u32 *address, gl_u32 word) {
  warp &self = *this_warp;
  if (!self.words_to_live--) {
    self.dead = true;
    self.suspend();
  }
  // A packet does not wait for a store that changes nothing. If that were held back, it could land
  // on the next lap: a thread can be held up for that long, but a GPU's store cannot.
  if (__atomic_load_n(address, __ATOMIC_RELAXED) != word)
    self.late_stores.push_back({address, word});
}

void fill(gl_u32 *address, gl_u32 a, gl_u32 b, gl_u32 c, gl_u32 d) {
  CHECK_EQUAL(reinterpret_cast<uintptr_t>(address) % 16, 0);
  for (gl_u32 word : {a, b, c, d})
    fill(address++, word);
}

gl_u64 fetch_add(gl_u64 *address, gl_u64 amount) {
  return __atomic_fetch_add(after_a_while(address), amount, __ATOMIC_ACQ_REL);
}

void add(gl_u64 *address, gl_u64 amount) {
  fetch_add(address, amount);
}

static bool replace(gl_u64 *address, gl_u64 &old, gl_u64 value) {
  return __atomic_compare_exchange_n(address, &old, value, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
}

void raise(gl_u64 *address, gl_u64 value) {
  for (gl_u64 old = load(address); old < value && !replace(address, old, value);)
    continue;
}

gl_u64 claim(gl_u64 *address, gl_u64 value) {
  gl_u64 old = 0;
  replace(after_a_while(address), old, value);
  return old;
}

void fence() {
  this_warp->land_stores();
}

// ---- The rest ----

void nap() {
  warp &self = *this_warp;
  self.land_stores();
  clock_ns.fetch_add(self.grid->shape.nap_ns, std::memory_order_relaxed);
  if (self.one_in(count(self.ready)))
    usleep(50);
  self.suspend();
}

void stop_kernel() {
  this_warp->grid->trapped = true;
  this_warp->suspend();
}

} // namespace gpulog_detail::hardware
