/* Where a site's or a log's first NaN or infinity is. Ranks need not keep pace, so between them the
 * step decides. */
#ifndef DUMP_ONSET_H
#define DUMP_ONSET_H

#include "record/group.h"

typedef enum trouble { NOT_A_NUMBER, POSITIVE_INFINITY, NEGATIVE_INFINITY, TROUBLES } trouble;

/* Zeroed, it has met nothing. */
typedef struct onset {
  bool met;
  int32_t rank;
  int64_t step;
} onset;

/* Takes a group that has the trouble. True if that is now the first. */
static inline bool onset_moves(onset *first, const gl_group *group) {
  if (first->met && first->rank == group->rank)
    return false;
  int mark = gl_find_mark(group->labels, "step", strlen("step"));
  if (first->met && (mark < 0 || group->marks[mark] >= first->step))
    return false;
  *first = (onset){true, group->rank, mark < 0 ? INT64_MIN : group->marks[mark]};
  return true;
}

#endif
