/* A ring's state, and the copying of the next stretch of one track to find its packets. */
#ifndef GL_TRACK_H
#define GL_TRACK_H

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
  bool labelled;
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
  gl_labeller labeller;
  gl_track tracks[GL_TRACKS];
  bool has_counters;
  bool failed; /* in this round a copy failed, or memory ran out */
  bool out_of_memory;
  uint32_t beat;
  uint64_t backlog;    /* bytes that were waiting when the round began */
  uint64_t unreadable; /* bytes stepped over in this round */
} gl_ring;

/* The position up to which a track is delivered. Any thread may ask. */
uint64_t gl_ring_delivered(const gl_ring *ring, uint32_t track);

/* NULL if the cell's description cannot be read. */
const gl_site *gl_ring_site(gl_ring *ring, uint32_t cell);

void gl_track_begin(gl_ring *ring, uint32_t index, const gl_look *look);

/* Replaces the track's entries. It may find none and yet not be done. */
void gl_track_refill(gl_ring *ring, uint32_t index);

#endif
