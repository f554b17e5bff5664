/* Gives a trace's events their tracks. An SM is a process, and a track under it is a slot that
 * warps take in turn, each from its first event to its last. Slices on one track must nest, which
 * only one thread's are sure to do, so a span that leaves out lane 0 takes a slot for its first
 * lane. A host thread has a track to itself. */
#ifndef DUMP_TRACKS_H
#define DUMP_TRACKS_H

#include "record/group.h"

typedef struct track {
  uint32_t process, thread;     /* never 0 */
  uint32_t slot;                /* within the SM, from 0 */
  bool new_process, new_thread; /* set for one group, which is to name it */
} track;

/* Zeroed, it has no tracks. */
typedef struct track_table {
  gl_map owners; /* SMs and host threads */
  uint32_t last_id;
} track_table;

/* A track for each group, which the caller frees. Later batches keep clear of earlier ones, so a
 * warp whose events are in two may change its slot. */
track *assign_tracks(track_table *table, gl_batch batch);

bool is_span(const gl_group *group);

/* That of the first selected lane, in nanoseconds; 0 if the group is no span. */
int64_t duration_of(const gl_group *group);

#endif
