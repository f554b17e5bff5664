/* Decides which host thread of one run is which of another. Their numbers tell only the order in
 * which they first logged, so they are matched by what they logged. */
#ifndef DUMP_THREADS_H
#define DUMP_THREADS_H

#include "record/group.h"

/* One run's host threads. Zeroed, it is empty. */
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
