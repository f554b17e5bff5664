#include "simulated/warp.h"

#include <algorithm>
#include <unistd.h>

using namespace simulated;

namespace gpulog_detail::hardware {

bool present() {
  return this_warp;
}

const gl_binding &binding() {
  return this_warp->grid->file.binding;
}

gl_early *early() {
  return &this_warp->grid->file.early;
}

void stop_kernel() {
  this_warp->grid->trapped = true;
  this_warp->suspend();
}

// ---- Where and when ----

static gl_triple coordinates(unsigned linear, gl_triple size) {
  return {linear % size.x, linear / size.x % size.y, linear / size.x / size.y};
}

gl_triple block_size() {
  const triple size = this_warp->grid->shape.block;
  return {size.x, size.y, size.z};
}

gl_triple grid_size() {
  const triple size = this_warp->grid->shape.grid;
  return {size.x, size.y, size.z};
}

gl_triple thread() {
  return coordinates(this_warp->first_thread + lane(), block_size());
}

gl_triple block() {
  return coordinates(this_warp->block, grid_size());
}

gl_u32 lane() {
  return this_warp->current;
}

gl_u32 lanes_below() {
  return (1U << lane()) - 1;
}

gl_u32 sm() {
  return this_warp->sm;
}

gl_u32 grid_id() {
  return gl_u32(this_warp->grid->id);
}

gl_u32 kernel_word() {
  return grid_id() + this_warp->grid->shape.kernel;
}

gl_u64 nanoseconds() {
  static std::atomic<gl_u64> clock{1};
  return clock.fetch_add(32, std::memory_order_relaxed);
}

// Stores land meanwhile, but loads get no fresher.
void pause(gl_u32 nanoseconds) {
  warp &self = *this_warp;
  for (gl_u32 slept = 0; slept < nanoseconds; slept += 250000) {
    self.land_stores();
    self.ready &= ~(1U << self.current);
    self.pausing |= 1U << self.current;
    self.suspend();
  }
}

// ---- Lanes ----

gl_u32 lanes_at(gl_u64 key) {
  warp &self = *this_warp;
  lane_state &mine = self.lanes[self.current];
  mine.value = key;
  self.ready &= ~(1U << self.current);
  self.matching |= 1U << self.current;
  self.suspend();
  return gl_u32(mine.result);
}

constexpr gl_u32 all_lanes = 32;

// Once all of one group have come. Other groups may be at the same instruction.
static void complete_exchange(warp &self, gl_u32 lanes) {
  gl_u32 total = 0;
  for (gl_u32 rest = lanes; rest; rest &= rest - 1)
    total += gl_u32(self.lanes[lowest(rest)].value);
  for (gl_u32 rest = lanes; rest; rest &= rest - 1) {
    lane_state &lane = self.lanes[lowest(rest)];
    CHECK_EQUAL(lane.partners, lanes);
    lane.result = lane.source == all_lanes ? total : self.lanes[lane.source].value;
  }
  self.exchanging &= ~lanes;
  self.ready |= lanes;
}

gl_u64 shuffle(gl_u32 lanes, gl_u64 value, gl_u32 from) {
  warp &self = *this_warp;
  lane_state &mine = self.lanes[self.current];
  CHECK(lanes >> self.current & 1);
  CHECK(from == all_lanes || lanes >> from & 1);
  mine.value = value;
  mine.partners = lanes;
  mine.source = from;
  self.ready &= ~(1U << self.current);
  self.exchanging |= 1U << self.current;
  if ((self.exchanging & lanes) == lanes)
    complete_exchange(self, lanes);
  self.suspend();
  return mine.result;
}

gl_u32 shuffle(gl_u32 lanes, gl_u32 value, gl_u32 from) {
  return gl_u32(shuffle(lanes, gl_u64(value), from));
}

gl_u32 sum(gl_u32 lanes, gl_u32 value) {
  return shuffle(lanes, value, all_lanes);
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

gl_u32 load(const gl_u32 *address) {
  return __atomic_load_n(address, __ATOMIC_RELAXED);
}

gl_u64 load_fresh(const gl_u64 *address) {
  return __atomic_load_n(after_a_while(address), __ATOMIC_ACQUIRE);
}

// It may be as old as the last fence.
gl_u64 load(const gl_u64 *address) {
  if (this_warp->cache.count(address) && !this_warp->one_in(8))
    return this_warp->cache[address];
  const gl_u64 fresh = load_fresh(address);
  return this_warp->cache[address] = fresh;
}

// A word of a packet or a description lands late. Only those to one address keep their order.
void store(gl_u32 *address, gl_u32 value) {
  warp &self = *this_warp;
  if (!self.words_to_live--) {
    self.dead = true;
    self.suspend();
  }
  std::vector<late_store> &late = self.late_stores;
  // Each store searches them all.
  if (late.size() > 128)
    self.land_stores(64);
  late.erase(std::remove_if(late.begin(), late.end(),
                            [&](late_store earlier) { return earlier.address == address; }),
             late.end());
  // A packet does not wait for a store that changes nothing. If that were held back, it could land
  // on the next lap: a thread can be held up for that long, but a GPU's store cannot.
  if (__atomic_load_n(address, __ATOMIC_RELAXED) != value)
    late.push_back({address, value});
}

void store(gl_unit *address, gl_unit value) {
  store(&address->a, value.a);
  store(&address->b, value.b);
  store(&address->c, value.c);
  store(&address->d, value.d);
}

void store(gl_u64 *address, gl_u64 value) {
  __atomic_store_n(after_a_while(address), value, __ATOMIC_RELEASE);
}

void fence() {
  this_warp->land_stores();
  this_warp->cache.clear();
}

gl_u64 fetch_add(gl_u64 *address, gl_u32 amount) {
  return __atomic_fetch_add(after_a_while(address), amount, __ATOMIC_ACQ_REL);
}

void add(gl_u64 *address, gl_u64 amount) {
  __atomic_fetch_add(after_a_while(address), amount, __ATOMIC_ACQ_REL);
}

void set_bits(gl_u64 *address, gl_u64 bits) {
  __atomic_fetch_or(after_a_while(address), bits, __ATOMIC_ACQ_REL);
}

void raise_to(gl_u64 *address, gl_u64 value) {
  gl_u64 old = load_fresh(address);
  while (old < value && !__atomic_compare_exchange_n(address, &old, value, false, __ATOMIC_ACQ_REL,
                                                     __ATOMIC_RELAXED))
    continue;
}

} // namespace gpulog_detail::hardware
