/* The latest groups. That a block or a thread matters is learnt only at its NaN, or at the log's
 * end, and in one pass this is the only way back to what it logged before. */
#ifndef DUMP_RECENT_H
#define DUMP_RECENT_H

#include "dump/common/store.h"

enum { RECENT_HALF_BYTES = 24 << 20 };

/* Zeroed, it is empty. */
typedef struct recent {
  store older, newer;
  uint64_t turns; /* how often the newer half has become the older; from 2 on, groups are gone */
} recent;

/* Lasts until the next group is added. */
typedef struct history {
  gl_batch older, newer;
  size_t count;
} history;

/* The copy has the lanes that repeat an element of a tile, but they are not selected. */
static inline void recent_add(recent *kept, const gl_group *group, uint32_t repeats) {
  if (store_bytes(&kept->newer) > RECENT_HALF_BYTES) {
    store reused = kept->older;
    store_clear(&reused);
    *kept = (recent){kept->newer, reused, kept->turns + 1};
  }
  store_add(&kept->newer, group);
  kept->newer.groups.at[kept->newer.groups.count - 1].selected &= ~repeats;
}

static inline history recent_history(recent *kept) {
  history past = {store_batch(&kept->older), store_batch(&kept->newer), 0};
  past.count = past.older.count + past.newer.count;
  return past;
}

/* The oldest is 0. */
static inline const gl_group *history_at(const history *past, size_t index) {
  return index < past->older.count ? &past->older.groups[index]
                                   : &past->newer.groups[index - past->older.count];
}

static inline bool same_launch(const gl_group *a, const gl_group *b) {
  return a->launch == b->launch && a->rank == b->rank && a->device == b->device;
}

static inline bool same_block(const gl_group *a, const gl_group *b) {
  return memcmp(a->block, b->block, sizeof a->block) == 0;
}

#endif
