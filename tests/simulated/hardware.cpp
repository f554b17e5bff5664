#include "simulated/warp.h"

#include <algorithm>
#include <unistd.h>

namespace gpulog_detail::hardware {

bool present() {
  return simulated::this_warp;
}

const gl_binding &binding() {
  return simulated::this_warp->grid->file.binding;
}

gl_missed &missed() {
  return simulated::this_warp->grid->file.missed;
}

void stop_kernel() {
  simulated::this_warp->grid->trapped = true;
  simulated::this_warp->suspend();
}

} // namespace gpulog_detail::hardware

namespace simulated {

// ---- Where and when ----

static std::atomic<gl_u64> clock_ns{1};

uint64_t nanoseconds() {
  return clock_ns.fetch_add(32, std::memory_order_relaxed);
}

static triple coordinates(unsigned linear, triple size) {
  return {linear % size.x, linear / size.x % size.y, linear / size.x / size.y};
}

uint64_t special_register(std::string_view name) {
  const warp &self = *this_warp;
  const launch &shape = self.grid->shape;
  if (name[name.size() - 2] == '.') {
    const bool is_size = name[0] == 'n';
    const triple all = name[is_size] == 't' ? shape.block : shape.grid;
    const unsigned linear = name[0] == 't' ? self.first_thread + self.current : self.block;
    const triple found = is_size ? all : coordinates(linear, all);
    return name.back() == 'x' ? found.x : name.back() == 'y' ? found.y : found.z;
  }
  // clang-format off
  return name == "laneid" ? self.current
       : name == "lanemask_lt" ? (1U << self.current) - 1
       : name == "smid" ? self.sm
       : name == "gridid" ? self.grid->id
       : name == "globaltimer" ? nanoseconds()
       : name == "globaltimer_lo" ? gl_u32((nap(), napped_ns())) // only a pause reads it
       : (FAIL("there is no %%%s", name.data()), 0);
  // clang-format on
}

// ---- Lanes ----

gl_u32 lanes_with(gl_u64 key) {
  warp &self = *this_warp;
  lane_state &mine = self.lanes[self.current];
  mine.value = key;
  self.ready &= ~(1U << self.current);
  self.matching |= 1U << self.current;
  self.suspend();
  return mine.result;
}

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

gl_u32 exchange(gl_u32 lanes, gl_u32 value, gl_u32 source) {
  warp &self = *this_warp;
  lane_state &mine = self.lanes[self.current];
  CHECK(lanes >> self.current & 1);
  CHECK(source == all_lanes || lanes >> source & 1);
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

// ---- Memory ----

// Opens the gap before an access to other lanes, and now and then to other threads.
template <class Word> static Word *after_a_while(Word *address) {
  if (this_warp->one_in(2))
    this_warp->suspend();
  if (this_warp->one_in(256))
    usleep(1);
  return address;
}

uint64_t load(const void *address, unsigned size, bool strong) {
  if (size == 4)
    return __atomic_load_n(static_cast<const gl_u32 *>(address), __ATOMIC_RELAXED);
  const auto *word = static_cast<const gl_u64 *>(address);
  if (!strong && this_warp->cache.count(word) && !this_warp->one_in(8))
    return this_warp->cache[word];
  const gl_u64 fresh = __atomic_load_n(after_a_while(word), __ATOMIC_ACQUIRE);
  if (!strong)
    this_warp->cache[word] = fresh;
  return fresh;
}

// A word of a packet or a description. Only those to one address keep their order.
static void store_late(gl_u32 *address, gl_u32 word) {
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
  if (__atomic_load_n(address, __ATOMIC_RELAXED) != word)
    late.push_back({address, word});
}

void store(void *address, unsigned size, bool strong, uint64_t value) {
  if (size == 8)
    __atomic_store_n(after_a_while(static_cast<gl_u64 *>(address)), value, __ATOMIC_RELEASE);
  else if (strong)
    __atomic_store_n(after_a_while(static_cast<gl_u32 *>(address)), gl_u32(value),
                     __ATOMIC_RELEASE);
  else
    store_late(static_cast<gl_u32 *>(address), gl_u32(value));
}

uint64_t update(void *address, char operation, uint64_t value) {
  auto *word = after_a_while(static_cast<uint64_t *>(address));
  uint64_t old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &old,
                                      operation == 'a'   ? old + value
                                      : operation == 'o' ? old | value
                                                         : std::max(old, value),
                                      false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
    continue;
  return old;
}

void fence() {
  this_warp->land_stores();
  this_warp->cache.clear();
}

void nap() {
  warp &self = *this_warp;
  const uint64_t length = std::max<uint64_t>(self.grid->shape.nap_ns, 250000);
  self.land_stores();
  self.lanes[self.current].napped_ns += length;
  clock_ns.fetch_add(self.grid->shape.nap_ns, std::memory_order_relaxed);
  if (self.one_in(count(self.ready)))
    usleep(250);
  self.suspend();
  fence();
}

uint64_t napped_ns() {
  return this_warp->lanes[this_warp->current].napped_ns;
}

} // namespace simulated
