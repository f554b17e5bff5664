/* Decides which site of one run is which site of another, although an edit may have moved it.
 * Launches and host threads are paired in the same way: those that are alike, in their order. */
#ifndef DUMP_PAIRING_H
#define DUMP_PAIRING_H

#include "dump/common/value.h"

/* The value of a map whose keys say what its items have in common. */
typedef struct alike {
  GL_VECTOR(void *) runs[2];
} alike;

void add_alike(gl_map *sorts, gl_key key, int side, void *item);

/* Pairs the items of each sort, or of those that both runs have equally often. Frees the map. */
void pair_alike(gl_map *sorts, bool needs_as_many, void (*pair)(void *first, void *second));

typedef struct site_pair {
  const gl_site *sites[2]; /* either may be NULL, or both; two have the same format */
  uint32_t function;       /* a number for it, below the count of pairs */
  uint64_t matched, different, only[2];
} site_pair;

typedef struct pairing {
  GL_VECTOR(site_pair) pairs; /* by file and line */
  site_pair **by_index[2];    /* NULL for the sites of notices */
} pairing;

pairing pair_sites(const gl_site_table *const tables[2]);

static inline const gl_site *either_site(const site_pair *pair) {
  return pair->sites[0] ? pair->sites[0] : pair->sites[1];
}

/* Decides which host thread of one run is which of another. Their numbers tell only the order in
 * which they first logged, so they are matched by what they logged.
 * These are one run's host threads. Zeroed, it is empty. */
typedef struct thread_list {
  gl_map threads; /* by rank and number */
  bool too_many;
} thread_list;

/* Takes a host group that is no notice. */
void threads_observe(thread_list *list, const gl_group *group);

/* True if some thread of the second run needs another number. `any_rank` says that each run has
 * only one, so that ranks need not be equal. */
bool threads_match(thread_list lists[2], bool any_rank);

/* For a group of the second run: its partner's number, or one that the first run does not have. */
uint32_t threads_common_number(const thread_list *second, const gl_group *group);

#endif
