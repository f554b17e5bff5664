#include "ring/keeper.h"

#include "base/thread.h"
#include "ring/packet.h"
#include "ring/spool.h"
#include "ring/track.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

#define SHORTEST_PAUSE_NS (GL_MILLISECOND / 10)
#define LONGEST_PAUSE_NS (4 * GL_MILLISECOND)

/* For how long writers must have waited before a sink counts as standing still; before a packet
 * that is not there gets the overdraft; and before it is given up. */
#define SINK_PATIENCE_NS (100 * GL_MILLISECOND)
#define OVERDRAFT_PATIENCE_NS GL_MILLISECOND
#define HOLE_PATIENCE_NS (5 * GL_SECOND)

enum { LEAST_RESENT = 16 << 10, COPY_SIZE = 2 * GL_MAX_PACKET };

struct gl_keeper {
  gl_ring *ring;
  gl_keeper_hooks hooks;
  gl_event stop;
  pthread_t watcher, deliverer;
  bool has_deliverer;
  sem_t work;

  /* The rest is the watcher's. */
  uint64_t tail, sink_state;
  int64_t stuck_ns, sink_still_ns; /* for how long each of those has stayed, while writers waited */
  int64_t held_ns;                 /* for how long they have waited with no real break */
  uint32_t copy[COPY_SIZE / 4];
};

static void *deliver(void *argument) {
  gl_keeper *self = argument;
  for (uint64_t before = 0, after = 0;; before = after) {
    if (after == before)
      sem_wait(&self->work);
    if (gl_event_wait(&self->stop, 0))
      return NULL;
    gl_lock(&self->ring->lock);
    const bool is_full = gl_spool_size(self->ring) >= GL_SPOOL_LIMIT ||
                         self->ring->memory.progress->spooled.has_news;
    gl_unlock(&self->ring->lock);
    self->hooks.deliver(self->hooks.context, is_full);
    after = gl_ring_delivered(self->ring, GL_MAIN_TRACK);
  }
}

static void wake_deliverer(gl_keeper *self) {
  int pending = 0;
  if (!self->hooks.deliver)
    return;
  self->has_deliverer = self->has_deliverer || !gl_start_thread(&self->deliverer, deliver, self);
  if (!sem_getvalue(&self->work, &pending) && !pending)
    sem_post(&self->work);
}

static size_t find_in_copy(gl_keeper *self, uint64_t position, size_t size) {
  gl_ring_copy_from_host(self->ring, GL_MAIN_TRACK, position, self->copy, size);
  return gl_packet_find(self->copy, size, position);
}

/* 0 if the packet at that position is committed. Otherwise, how many bytes it may lack. */
static uint32_t lacking_at(gl_keeper *self, uint64_t position) {
  const size_t size = find_in_copy(self, position, GL_HEADER_WORDS * sizeof(uint32_t));
  if (size && find_in_copy(self, position, size) == size)
    return 0;
  /* A header that is half there may claim any size, and a writer wraps round the ring only once. */
  const gl_shape shape = self->ring->shape;
  return (uint32_t)GL_MAX(GL_MIN(size, shape.capacity),
                          GL_MIN(LEAST_RESENT, shape.room / 4 / GL_UNIT * GL_UNIT));
}

/* Copies from the tail on, and returns how many bytes of that are committed packets in a row. */
static size_t copy_packets(gl_keeper *self) {
  const size_t copied = GL_MIN(COPY_SIZE, self->ring->shape.capacity);
  size_t at = 0;
  for (size_t size = find_in_copy(self, self->tail, copied); size && size <= copied - at;) {
    at += size;
    size = gl_packet_find(self->copy + at / 4, copied - at, self->tail + at);
  }
  return at;
}

/* Its writer has died, or a stray store has spoilt it. This goes on to the next good packet, or if
 * there is none, to the writer that waits. */
static void give_up_hole(gl_keeper *self, uint64_t waiter) {
  gl_ring *ring = self->ring;
  const uint64_t seen = self->tail + (ring->memory.store ? ring->shape.capacity : GL_MIRROR_SIZE);
  uint64_t next = self->tail + GL_UNIT;
  while (next < GL_MIN(seen, waiter) && lacking_at(self, next))
    next += GL_UNIT;
  gl_lock(&ring->lock);
  gl_spool_give_up(ring, self->tail, next < seen ? next : waiter / GL_UNIT * GL_UNIT);
  gl_unlock(&ring->lock);
}

/* Returns whether it has freed any space. A reader that CUDA holds up may be waiting for the very
 * kernel that waits here, and a late keeper has none. Then the spool has no limit. */
static bool spool(gl_keeper *self, bool may_drop) {
  gl_ring *ring = self->ring;
  const char *packets = (const char *)self->copy;
  const size_t size = copy_packets(self);
  gl_lock(&ring->lock);
  const bool had_file = ring->spool.number >= 0;
  const bool takes =
      size && gl_ring_tail(ring) == self->tail &&
      (gl_spool_size(ring) < GL_SPOOL_LIMIT || ring->is_fetching || !self->hooks.deliver);
  const int error = takes ? gl_spool_append(ring, self->tail, packets, size) : 0;
  if (error && may_drop)
    gl_spool_drop(ring, self->tail, packets, size, error);
  gl_unlock(&ring->lock);
  if (!had_file && ring->spool.number >= 0)
    self->hooks.share(self->hooks.context, ring, ring->spool.number);
  return takes && (!error || may_drop);
}

static uint64_t state_of_sinks(const gl_ring *ring) {
  return gl_ring_delivered(ring, GL_MAIN_TRACK) + ring->sink_moves;
}

/* A sink that is only slow holds kernels up, unless they are timed. Nothing is dropped for that. */
static void bypass_sinks(gl_keeper *self) {
  gl_ring *ring = self->ring;
  while (!gl_event_wait(&self->stop, 0)) {
    const bool stands_still =
        self->sink_still_ns > SINK_PATIENCE_NS && state_of_sinks(ring) == self->sink_state;
    const bool is_late = ring->is_timed && self->held_ns > SINK_PATIENCE_NS;
    if (!(stands_still || is_late) || !spool(self, stands_still))
      return;
    self->tail = gl_ring_tail(ring);
    gl_ring_grant(ring);
  }
}

static void grant(const gl_keeper *self, uint64_t room, uint32_t resend) {
  gl_grant *given = &self->ring->memory.mailbox->grant;
  __atomic_store_n(&given->room, room, __ATOMIC_RELAXED);
  __atomic_store_n(&given->resend, resend, __ATOMIC_RELAXED);
  gl_ring_grant(self->ring);
}

/* Either the packet at the tail is not there, or the sinks have not taken it yet.
 *
 * It may not be there because it is larger than the room. Or it is half written, by lanes that
 * cannot run while others of their warp wait. The overdraft lets both go on. */
static void make_room(gl_keeper *self, uint64_t waiter, int64_t waited_ns) {
  gl_ring *ring = self->ring;
  const uint64_t sink_state = state_of_sinks(ring);
  const uint64_t tail = gl_ring_tail(ring);
  const uint32_t lacking = lacking_at(self, tail);
  self->stuck_ns = lacking && tail == self->tail ? self->stuck_ns + waited_ns : 0;
  self->sink_still_ns =
      sink_state == self->sink_state ? self->sink_still_ns + (lacking ? 0 : waited_ns) : 0;
  self->held_ns += waited_ns;
  self->tail = tail;
  self->sink_state = sink_state;
  if (self->stuck_ns > HOLE_PATIENCE_NS)
    give_up_hole(self, waiter);
  wake_deliverer(self);
  bypass_sinks(self);
  grant(self, self->stuck_ns > OVERDRAFT_PATIENCE_NS ? ring->shape.capacity : ring->shape.room,
        lacking);
}

/* Time counts only while writers are seen to wait, since a debugger or another process may have
 * stopped the GPU. */
static void *watch(void *argument) {
  gl_keeper *self = argument;
  gl_ring *ring = self->ring;
  int64_t seen_ns = 0;
  for (int64_t pause = LONGEST_PAUSE_NS; !gl_event_wait(&self->stop, pause);) {
    gl_u64 *flag = &ring->memory.mailbox->waiting;
    const uint64_t waiting = __atomic_load_n(flag, __ATOMIC_RELAXED);
    pause = waiting ? SHORTEST_PAUSE_NS : GL_MIN(pause + pause / 4, LONGEST_PAUSE_NS);
    if (waiting) {
      __atomic_store_n(flag, 0, __ATOMIC_RELAXED);
      ring->waits++;
      const int64_t now = gl_clock_ns(CLOCK_MONOTONIC);
      make_room(self, waiting - 1, GL_MIN(now - seen_ns, 2 * LONGEST_PAUSE_NS));
      seen_ns = now;
    } else if (pause == LONGEST_PAUSE_NS) {
      self->held_ns = 0;
      gl_lock(&ring->lock);
      gl_spool_size(ring);
      gl_unlock(&ring->lock);
      /* A graph's marks come with no call of gpulog's, which could see to them. */
      if (gl_labels_are_at_risk(ring->memory.journal, &ring->memory.progress->launches,
                                GL_MARK_CHANNELS))
        wake_deliverer(self);
    }
  }
  return NULL;
}

int gl_keeper_start(gl_keeper **made, gl_ring *ring, gl_keeper_hooks hooks) {
  gl_keeper *self = calloc(1, sizeof *self);
  if (!self)
    return ENOMEM;
  self->ring = ring;
  self->hooks = hooks;
  gl_event_init(&self->stop);
  sem_init(&self->work, 0, 0);
  const int error = gl_start_thread(&self->watcher, watch, self);
  if (error) {
    free(self);
    return error;
  }
  /* An earlier keeper has left writers unlimited room. */
  grant(self, ring->shape.room, 0);
  *made = self;
  return 0;
}

void gl_keeper_stop(gl_keeper *self, bool join) {
  if (!self)
    return;
  gl_event_set(&self->stop);
  pthread_join(self->watcher, NULL);
  grant(self, INT64_MAX / 2, 0);
  sem_post(&self->work);
  if (self->has_deliverer && !join) {
    pthread_detach(self->deliverer);
    return;
  }
  if (self->has_deliverer)
    pthread_join(self->deliverer, NULL);
  free(self);
}
