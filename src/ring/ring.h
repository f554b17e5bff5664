/* Reads a ring: bytes in, groups out. docs/ring.md has the protocol.
 *
 * A round is a look, then gl_ring_begin, then gl_ring_take until the ring is done, with a refill
 * whenever it is starved. Any thread may take a look; the caller serializes all the rest. */
#ifndef GL_RING_H
#define GL_RING_H

#include "record/last.h"
#include "ring/description.h"
#include "ring/memory.h"

/* Copies from the ring's device memory: the control, and at GL_STORE_AT the store. */
typedef bool gl_fetch(void *context, uint64_t offset, void *out, size_t size);
enum { GL_STORE_AT = 1 << 20, GL_MAX_FETCH = 16 << 20 };
_Static_assert(sizeof(gl_control) <= GL_STORE_AT, "the control must end before the store");

/* The counters at one moment. A zeroed look is blind: the reader then goes on for as long as it
 * finds packets, which needs no CUDA call if the store is in host memory. */
typedef struct gl_look {
  bool has_counters;
  bool damaged; /* blind, because the heads are impossible */
  bool out_of_memory;
  uint64_t head[GL_TRACKS];
  uint64_t settled[GL_TRACKS]; /* no packet below this is still being written */
  uint64_t lost_bytes, skipped;
  gl_tallies *tallies; /* NULL if there are none; the taker frees it */
  gl_clock_pair clock;
} gl_look;

typedef struct gl_entry {
  gl_group group;
  uint64_t order; /* its place in the main track */
  uint64_t end;   /* the position behind it in its own */
  uint16_t cell;
  uint8_t track;
  uint8_t style;
} gl_entry;

typedef struct gl_track {
  uint64_t cursor, head, settled;
  uint64_t gap;    /* bytes stepped over since the last packet */
  uint64_t excuse; /* a gap below this is only what a later lap overwrote */
  bool done;
  size_t window; /* bytes to copy next */
  gl_buffer bytes, earlier_bytes;
  gl_buffer entries;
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
  gl_track tracks[GL_TRACKS];
  bool has_counters;
  bool failed; /* in this round a copy failed, or memory ran out */
  bool out_of_memory;
  uint32_t beat;
  uint64_t backlog;    /* bytes that were waiting when the round began */
  uint64_t unreadable; /* bytes stepped over in this round */
} gl_ring;

/* Takes `descriptor` as gl_memory_open does. Returns 0 or an errno. */
int gl_ring_open(gl_ring *ring, gl_shape shape, int descriptor, gl_site_table *sites);
void gl_ring_close(gl_ring *ring);

/* False, with a blind look, if the control cannot be read. */
bool gl_ring_look(const gl_ring *ring, gl_look *look);

/* Says that no writer is alive. */
static inline void gl_look_settle(gl_look *look) {
  memset(look->settled, 0xff, sizeof look->settled);
}

static inline bool gl_look_is_settled(const gl_look *look) {
  return look->settled[GL_MAIN_TRACK] == UINT64_MAX;
}

void gl_ring_begin(gl_ring *ring, const gl_look *look);

/* The next entry. NULL if the ring is done or starved. */
const gl_entry *gl_ring_peek(gl_ring *ring);
void gl_ring_take(gl_ring *ring);
bool gl_ring_starved(const gl_ring *ring);
/* The words of the entries taken so far last until the refill after this one. */
void gl_ring_refill(gl_ring *ring);

/* Gives the space below `end` back to the writers, once its records are safely out. */
void gl_ring_release(gl_ring *ring, uint32_t track, uint64_t end);
/* The same for everything that has been taken or stepped over. */
void gl_ring_release_taken(gl_ring *ring);

/* With GL_WAIT, kernels give up on a limit that stands still. This writes it again, and if a sink
 * is `moving`, changes its lowest bits. */
void gl_ring_show_life(gl_ring *ring, bool moving);

/* The position up to which a track is delivered. Any thread may ask these two. */
uint64_t gl_ring_delivered(const gl_ring *ring, uint32_t track);
bool gl_ring_is_behind(const gl_ring *ring, const uint64_t heads[GL_TRACKS]);

/* Says that the device was idle at that time, and that all from before is delivered. */
void gl_ring_mark_drained(gl_ring *ring, int64_t idle_ns);

/* NULL if the cell's description cannot be read. */
const gl_site *gl_ring_site(gl_ring *ring, uint32_t cell);

/* Reads again what was delivered since the last good drain, as far as the ring still holds it. So
 * the report on a hang costs nothing until there is one. */
void gl_ring_recall(const gl_ring *ring, int32_t rank, gl_last *last);

#endif
