/* The part of a ring that is in host memory. It is shared with gpulog-rescue, which can then take
 * over from wherever the program stopped. */
#ifndef GL_MEMORY_H
#define GL_MEMORY_H

#include "ring/labels.h"
#include "ring/timeline.h"

#include <gpulog/detail/layout.h>

enum { GL_MAX_DEVICES = 64, GL_MAX_RINGS = GL_MAX_DEVICES + 1 };
#define GL_MAX_CAPACITY (32ULL << 30)

/* What never changes about a ring. */
typedef struct gl_shape {
  uint64_t capacity; /* of the main track */
  uint64_t room;     /* the part of it that writers usually have; the rest is the overdraft */
  int32_t device;    /* or GPULOG_HOST */
  uint32_t flags;    /* GL_HOST_STORE, GL_OVERWRITE, GL_DROP */
} gl_shape;

/* What a ring has beyond its room if writers wait: see keeper.c. */
enum { GL_OVERDRAFT = 4 << 20 };

/* What has left the main track without being delivered, to make room. See spool.h. */
typedef struct gl_spooled {
  uint64_t from, to;   /* these positions are in the spool */
  uint64_t dropped_to; /* those from there, or from where the reader is, are gone */
  uint64_t dropped[GL_CELLS + 1], unreadable; /* records and bytes that no notice has counted yet */
  int error;                                  /* why records were dropped */
  bool has_news;
} gl_spooled;

/* How far the reader has got. */
typedef struct gl_progress {
  uint64_t delivered[GL_TRACKS];
  uint64_t drained[GL_TRACKS]; /* `delivered` at the last good drain */
  bool lost_since_drain;
  bool damage_reported;
  uint64_t open_lines; /* taken from the rings, but held in the program's own memory */
  uint64_t over_rate;  /* records that GPULOG_RATE has skipped, and no notice has counted yet */
  uint64_t lost_bytes;
  gl_spooled spooled;
  gl_timeline timeline;
  gl_launches launches;
  gl_tallies reported;
  uint64_t received[GL_CELLS + 1]; /* records, with GL_OVERWRITE */
  uint64_t received_to[GL_TRACKS]; /* so that gpulog-rescue counts none of them again */
} gl_progress;

typedef struct gl_memory {
  int descriptor;
  size_t size;
  gl_progress *progress;
  gl_journal *journal;
  gl_control *control; /* only the host's own ring has it here */
  gl_mailbox *mailbox; /* from here to the end is mapped for the GPU */
  char *store;         /* NULL without GL_HOST_STORE */
  char *mirror;        /* NULL with it, or unless writers wait */
} gl_memory;

/* A descriptor for `size` zeroed bytes, or -1 with errno set. */
int gl_shared_create(size_t size);
/* NULL with errno set on failure. */
void *gl_shared_map(int descriptor, size_t size);

/* Makes new memory if `descriptor` is -1, and otherwise takes it over. Returns 0 or an errno. */
int gl_memory_open(gl_memory *memory, gl_shape shape, int descriptor);
/* What an errno from gl_memory_open means to a user. */
const char *gl_memory_problem(int error);
/* Once it has been shared: the program may close it, and give its number to another file. */
void gl_memory_close_descriptor(gl_memory *memory);
void gl_memory_close(gl_memory *memory);

static inline uint64_t gl_track_capacity(gl_shape shape, uint32_t track) {
  return track == GL_MAIN_TRACK ? shape.capacity : GL_SIDE_CAPACITY;
}

static inline bool gl_writers_wait(gl_shape shape) {
  return !(shape.flags & (GL_DROP | GL_OVERWRITE));
}

/* How far ahead of the tail the mirror is once the ring is full. With the overdraft it must fit. */
static inline uint64_t gl_mirror_lead(gl_shape shape) {
  return GL_MIN(shape.room / 2 / GL_UNIT * GL_UNIT, GL_MIRROR_SIZE / 4 * 3);
}

/* Gives a new control its `room` and `lag`. */
void gl_control_limits(gl_shape shape, gl_u64 room_and_lag[2]);

/* Takes the addresses that the writer has. `store` is not used if it is in host memory. */
gl_binding gl_binding_for(gl_shape shape, gl_control *control, gl_mailbox *mailbox, char *store);

/* Copies memory that may be changing. Addresses and size are multiples of 8. */
void gl_copy_live(void *to, const void *from, size_t size);

#endif
