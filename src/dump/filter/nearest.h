/* What came nearest to each item of --block, --thread, --device, --rank and --launch. */
#ifndef DUMP_NEAREST_H
#define DUMP_NEAREST_H

#include "record/filter.h"

typedef enum place_list { BLOCKS, THREADS, DEVICES, RANKS, LAUNCHES, PLACE_LISTS } place_list;

/* Zeroed, it has seen nothing. */
typedef struct nearest_places {
  struct nearest_place {
    uint64_t closeness; /* 0 if nothing has been seen, and UINT64_MAX for a match */
    uint64_t at[3];     /* as the item counts: a linear number, or coordinates */
  } items[PLACE_LISTS][GL_MAX_RULES];
  bool has_axes[PLACE_LISTS]; /* some grid or block had more than one */
} nearest_places;

/* False once every item has had a match. */
bool nearest_add(nearest_places *seen, const gl_range_list *lists, const gl_group *group);
void nearest_join(nearest_places *into, const nearest_places *other);

/* Points out each item that matched nothing, and each list that may have been meant as
 * coordinates. What was not read may have a match, so the first takes `read_all`. */
void nearest_explain(const nearest_places *seen, const gl_range_list *lists, bool read_all);

#endif
