#include "base/vector.h"

void *gl_vector_grow(void *items, size_t item_size, size_t wanted, size_t *capacity, bool *failed) {
  /* Powers of two, as most limits are, so that a full batch does not just outgrow its room. */
  const size_t doubled = *capacity ? *capacity * 2 : 4;
  const size_t count = wanted > doubled ? wanted : doubled;
  void *moved = reallocarray(items, count, item_size);
  *failed |= !moved;
  *capacity = moved ? count : *capacity;
  return moved ? moved : items;
}
