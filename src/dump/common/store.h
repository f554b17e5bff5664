/* Copies of groups, for stages that outlast the chunk that they came from. */
#ifndef DUMP_STORE_H
#define DUMP_STORE_H

#include "base/vector.h"
#include "record/group.h"

/* Zeroed, it is empty. */
typedef struct store {
  GL_VECTOR(gl_group) groups;
  GL_VECTOR(uint32_t) words;
  uint64_t records;
} store;

/* Copies the selected records only, so that the copy's `selected` equals its `lanes`. */
void store_add(store *kept, const gl_group *group);

/* Lasts until the store next changes. */
gl_batch store_batch(store *kept);

/* Whether the store would still be within a batch's limits with this group. */
bool store_has_room(const store *kept, const gl_group *group);

void store_clear(store *kept);
void store_free(store *kept);

static inline size_t store_bytes(const store *kept) {
  return kept->groups.count * sizeof(gl_group) + kept->words.count * sizeof(uint32_t);
}

#endif
