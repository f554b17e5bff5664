#include "simulated/warp.h"

#include <memory>
#include <thread>
#include <unistd.h>
#include <utility>

namespace simulated {

thread_local warp *this_warp;

void warp::land_stores(size_t kept) {
  while (late_stores.size() > kept) {
    late_store &chosen = late_stores[next_random(&random) % late_stores.size()];
    __atomic_store_n(chosen.address, chosen.word, __ATOMIC_RELAXED);
    chosen = late_stores.back();
    late_stores.pop_back();
  }
}

static void run_lane() {
  warp &self = *this_warp;
  self.grid->body();
  self.ready &= ~(1U << self.current);
  self.suspend();
}

static unsigned any_of(warp &self, gl_u32 lanes) {
  for (uint64_t skip = next_random(&self.random) % count(lanes); skip; skip--)
    lanes &= lanes - 1;
  return lowest(lanes);
}

// Lets some of the lanes that wait at lanes_at go on, as the ones that were active together.
static void match(warp &self) {
  const unsigned chosen = any_of(self, self.matching);
  gl_u32 allowed = ~0U;
  while (!self.grid->shape.converged && self.one_in(2))
    allowed &= gl_u32(next_random(&self.random));
  gl_u32 active = self.matching & (allowed | 1U << chosen);
  self.matching &= ~active;
  self.ready |= active;
  while (active) {
    gl_u32 alike = 0;
    for (gl_u32 rest = active; rest; rest &= rest - 1)
      alike |= gl_u32(self.lanes[lowest(rest)].value == self.lanes[lowest(active)].value)
               << lowest(rest);
    for (gl_u32 rest = alike; rest; rest &= rest - 1)
      self.lanes[lowest(rest)].result = alike;
    active &= ~alike;
  }
}

static void run_warp(warp &self, unsigned lanes) {
  self.ready = ~0U >> (32 - lanes);
  self.matching = self.exchanging = self.pausing = 0;
  self.dead = false;
  self.words_to_live = ~0ULL;
  self.cache.clear();
  for (unsigned i = 0; i < lanes; i++)
    self.lanes[i].stack.restart(run_lane);
  while ((self.ready | self.matching | self.pausing) && !self.dead && !self.grid->trapped) {
    // The thread sleeps only when no lane has work, or a busy machine would make a writer seem
    // dead.
    const bool is_idle = !(self.ready | self.matching);
    if (is_idle)
      usleep(100);
    if (is_idle || (self.pausing && self.one_in(256)))
      self.ready |= std::exchange(self.pausing, 0);
    if (self.matching && (!self.ready || (!self.grid->shape.converged && self.one_in(64))))
      match(self);
    if (self.one_in(16))
      self.land_stores(self.late_stores.size() / 2);
    self.current = any_of(self, self.ready);
    self.lanes[self.current].stack.resume();
  }
  if (self.exchanging && !self.dead && !self.grid->trapped)
    FAIL("lanes %08x wait at a shuffle for lanes that never make it", self.exchanging);
  self.land_stores();
}

static void run_sm(running_grid *grid, unsigned sm) {
  const unsigned threads = volume(grid->shape.block);
  const unsigned warps = (threads + 31) / 32;
  auto self = std::make_unique<warp>();
  this_warp = self.get();
  self->grid = grid;
  self->sm = sm;
  for (unsigned next; (next = grid->next_warp++) < warps * volume(grid->shape.grid);) {
    self->block = next / warps;
    self->first_thread = next % warps * 32;
    self->random = grid->shape.seed << 32 | next;
    run_warp(*self, std::min(32U, threads - self->first_thread));
  }
  this_warp = nullptr;
}

uint64_t next_grid_id() {
  static std::atomic<uint64_t> launches;
  return ++launches;
}

bool run(variables &file, const launch &shape, const kernel &body) {
  running_grid grid{file, shape, body, shape.grid_id ? shape.grid_id : next_grid_id()};
  std::vector<std::thread> sms;
  for (unsigned sm = 0; sm < shape.sms; sm++)
    sms.emplace_back(run_sm, &grid, sm);
  for (std::thread &sm : sms)
    sm.join();
  return !grid.trapped;
}

unsigned thread_number() {
  const warp &self = *this_warp;
  return self.block * volume(self.grid->shape.block) + self.first_thread + self.current;
}

void die_after(unsigned words) {
  this_warp->words_to_live = words;
}

} // namespace simulated
