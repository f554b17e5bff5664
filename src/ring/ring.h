/* Reads a ring: bytes in, groups out. docs/ring.md has the protocol.
 *
 * A round is a snapshot, then gl_ring_begin, then gl_ring_take until the ring is done, with a
 * refill whenever it is starved. Any thread may take a snapshot; the caller serializes all the
 * rest. */
#ifndef GL_RING_H
#define GL_RING_H

#include "ring/track.h"

/* A ring, and the snapshot of it that a round goes by. */
typedef struct gl_source {
  gl_ring *ring;
  gl_snapshot snapshot;
} gl_source;

/* Takes `descriptor` as gl_memory_open does. Returns 0 or an errno. */
int gl_ring_open(gl_ring *ring, gl_shape shape, int descriptor, gl_site_table *sites);
void gl_ring_close(gl_ring *ring);

/* False, with a blind snapshot, if the control cannot be read. */
bool gl_ring_take_snapshot(const gl_ring *ring, gl_snapshot *snapshot);

/* Says that no writer is alive. */
static inline void gl_snapshot_settle(gl_snapshot *snapshot) {
  memset(snapshot->settled, 0xff, sizeof snapshot->settled);
}

static inline bool gl_snapshot_is_settled(const gl_snapshot *snapshot) {
  return snapshot->settled[GL_MAIN_TRACK] == UINT64_MAX;
}

void gl_ring_begin(gl_ring *ring, const gl_snapshot *snapshot);

/* The next entry. NULL if the ring is done or starved. */
const gl_entry *gl_ring_peek(gl_ring *ring);
/* Takes the entry that the last peek gave. */
void gl_ring_take(gl_ring *ring, const gl_entry *entry);
bool gl_ring_starved(const gl_ring *ring);
/* The words of the entries taken so far last until the refill after this one. */
void gl_ring_refill(gl_ring *ring);

/* Gives the space below `end` back to the writers, once its records are safely out. */
void gl_ring_release(gl_ring *ring, uint32_t track, uint64_t end);
/* The same for everything that has been taken or stepped over. */
void gl_ring_release_taken(gl_ring *ring);

/* Any thread may ask. */
bool gl_ring_is_behind(const gl_ring *ring, const uint64_t heads[GL_TRACKS]);

/* False only if the store is in host memory, and shows that all in it has been delivered, and with
 * `for_drain`, by a drain. Any thread may ask. */
bool gl_ring_may_have_news(const gl_ring *ring, bool for_drain);

/* Says that the device was idle at that time, and that all from before is delivered. */
void gl_ring_mark_drained(gl_ring *ring, int64_t idle_ns);

/* Reads again what was delivered since the last good drain, as far as the ring still holds it. So
 * the report on a hang costs nothing until there is one. False if some of it is gone. A `launch` of
 * 0 is all. */
typedef void gl_recaller(void *context, const gl_group *group);
bool gl_ring_recall(gl_ring *ring, int32_t rank, uint32_t launch, gl_recaller *take, void *context);

#endif
