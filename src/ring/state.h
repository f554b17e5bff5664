/* A ring, as the host sees it. */
#ifndef GL_STATE_H
#define GL_STATE_H

#include "base/descriptor.h"
#include "base/vector.h"
#include "ring/description.h"
#include "ring/memory.h"

#include <pthread.h>
#include <stdatomic.h>

/* Copies from the ring's device memory: the control, and at GL_STORE_AT the store. */
typedef bool gl_fetch(void *context, uint64_t offset, void *out, size_t size);
enum { GL_STORE_AT = 1 << 20, GL_MAX_FETCH = 16 << 20 };
_Static_assert(sizeof(gl_control) <= GL_STORE_AT, "the control must end before the store");

/* The counters at one moment. A zeroed snapshot is blind: the reader then goes on for as long as it
 * finds packets. */
typedef struct gl_snapshot {
  bool has_counters;
  bool without_cuda; /* blind, and of what is in host memory alone */
  bool damaged;      /* blind, because the heads are impossible */
  bool out_of_memory;
  uint64_t head[GL_TRACKS];
  uint64_t settled[GL_TRACKS]; /* no packet below this is still being written */
  uint64_t lost_bytes, skipped;
  gl_tallies *tallies; /* NULL if there are none; the taker frees it */
  gl_clock_pair clock;
} gl_snapshot;

typedef struct gl_entry {
  gl_group group;
  uint64_t order;     /* its place in the main track */
  uint64_t end;       /* the position behind it in its own */
  const char *format; /* NULL, or that of a printf whose site has none, since there are too many */
  uint32_t kernel;    /* its number, or 0 */
  uint16_t cell;
  uint8_t track;
  uint8_t style;
  bool labelled;
} gl_entry;

typedef GL_VECTOR(gl_entry) gl_entries;

/* See early.h. Each entry owns its words. */
typedef struct gl_early_queue {
  gl_site_table sites; /* for whoever adds entries, since the ring's belong to its rounds */
  gl_entries added;    /* under the ring's lock */
  atomic_bool has_news;
  atomic_uint_least64_t lost, skipped; /* records that no notice has counted yet */
  gl_entries entries;
  size_t taken;
} gl_early_queue;

typedef struct gl_track {
  uint64_t cursor, head, settled;
  uint64_t gap;    /* bytes stepped over since the last packet */
  uint64_t excuse; /* a gap below this is only what a later lap overwrote */
  bool done;
  size_t window; /* bytes to copy next */
  gl_buffer bytes, earlier_bytes;
  GL_VECTOR(gl_entry) entries;
  size_t taken;
  uint64_t taken_to;
} gl_track;

typedef struct gl_ring {
  gl_shape shape;
  gl_memory memory;
  gl_fetch *fetch;
  void *context;
  gl_site_table *sites;
  struct gl_known_cell {
    const gl_site *site;
    gl_style style;
  } * cells;
  gl_labeller labeller;
  gl_track tracks[GL_TRACKS];
  gl_early_queue early;
  bool has_counters, without_cuda;
  bool failed; /* in this round a copy failed, or memory ran out */
  bool out_of_memory;
  uint64_t backlog;           /* bytes that were waiting when the round began */
  uint64_t unreadable;        /* bytes stepped over in this round */
  pthread_mutex_t cells_lock; /* for host writers alone, so a signal handler may wait for it */

  /* These are shared with the keeper's thread. */
  pthread_mutex_t lock; /* for the spool, and the next; held across no CUDA call and no sink */
  uint64_t read_to;     /* the main track's cursor */
  gl_kept spool;
  atomic_bool is_fetching; /* the reader is in a CUDA call */
  atomic_bool is_timed;    /* a kernel that runs for long is taken to hang, or is ended */
  atomic_uint sink_moves;  /* counts up while a slow sink works on a batch */
  atomic_uint waits;       /* counts up while a writer waits */
} gl_ring;

/* Any thread may make these calls. */

/* The position up to which a track is delivered. */
static inline uint64_t gl_ring_delivered(const gl_ring *ring, uint32_t track) {
  return __atomic_load_n(&ring->memory.progress->delivered[track], __ATOMIC_ACQUIRE);
}

/* The position up to which the main track's space is free: delivered, spooled or dropped. */
static inline uint64_t gl_ring_tail(const gl_ring *ring) {
  const gl_spooled *spooled = &ring->memory.progress->spooled;
  const uint64_t delivered = gl_ring_delivered(ring, GL_MAIN_TRACK);
  const uint64_t kept = __atomic_load_n(&spooled->to, __ATOMIC_ACQUIRE);
  const uint64_t dropped = __atomic_load_n(&spooled->dropped_to, __ATOMIC_ACQUIRE);
  return GL_MAX(delivered, GL_MAX(kept, dropped));
}

/* Tells waiting writers of that. Of two threads, the one with the older tail may store last. That
 * is safe, and the keeper repeats this for as long as a writer waits. */
static inline void gl_ring_grant(const gl_ring *ring) {
  __atomic_store_n(&ring->memory.mailbox->grant.tail, gl_ring_tail(ring), __ATOMIC_RELEASE);
}

#endif
