#include "ring/state.h"

static uint64_t load(const uint64_t *position) {
  return __atomic_load_n(position, __ATOMIC_ACQUIRE);
}

uint64_t gl_ring_delivered(const gl_ring *ring, uint32_t track) {
  return load(&ring->memory.progress->delivered[track]);
}

uint64_t gl_ring_tail(const gl_ring *ring) {
  const gl_spooled *spooled = &ring->memory.progress->spooled;
  const uint64_t delivered = gl_ring_delivered(ring, GL_MAIN_TRACK);
  const uint64_t kept = load(&spooled->to);
  const uint64_t dropped = load(&spooled->dropped_to);
  return GL_MAX(delivered, GL_MAX(kept, dropped));
}

/* Of two threads, the one with the older tail may store last. That is safe, and the keeper repeats
 * this for as long as a writer waits. */
void gl_ring_grant(const gl_ring *ring) {
  __atomic_store_n(&ring->memory.mailbox->grant.tail, gl_ring_tail(ring), __ATOMIC_RELEASE);
}

void gl_ring_copy_from_host(const gl_ring *ring, uint32_t track, uint64_t position, void *out,
                            size_t size) {
  const gl_memory *memory = &ring->memory;
  const char *start = memory->store ? memory->store + gl_track_offset(track) : memory->mirror;
  const uint64_t lap = memory->store ? gl_track_capacity(ring->shape, track) : GL_MIRROR_SIZE;
  for (size_t done = 0, part; done < size; done += part) {
    const uint64_t at = (position + done) % lap;
    part = GL_MIN(size - done, lap - at);
    gl_copy_live((char *)out + done, start + at, part);
  }
}
