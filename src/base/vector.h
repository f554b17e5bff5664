/* A growing array of any type. A zeroed one is empty. Items move when it grows. The macros may
 * evaluate the vector more than once. */
#ifndef GL_VECTOR_H
#define GL_VECTOR_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* `failed` says that memory has run out at some time, for a caller that checks once at the end. */
#define GL_VECTOR(type)                                                                            \
  struct {                                                                                         \
    __typeof__(type) *at;                                                                          \
    size_t count, capacity;                                                                        \
    bool failed;                                                                                   \
  }

#define GL_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->at))

/* Returns `items` as they were if memory ran out. */
void *gl_vector_grow(void *items, size_t item_size, size_t wanted, size_t *capacity, bool *failed);

/* Whether there now is room for `total` items. */
#define gl_reserve(vector, total)                                                                  \
  ((vector)->capacity >= (total) ||                                                                \
   ((vector)->at = gl_vector_grow((vector)->at, GL_ITEM_SIZE(vector), total, &(vector)->capacity,  \
                                  &(vector)->failed),                                              \
    (vector)->capacity >= (total)))

/* Whether there now are at least `total` items. Any new ones are zeros. */
#define gl_extend(vector, total)                                                                   \
  ((vector)->count >= (total) ||                                                                   \
   (gl_reserve(vector, total) && (memset((vector)->at + (vector)->count, 0,                        \
                                         ((total) - (vector)->count) * GL_ITEM_SIZE(vector)),      \
                                  (vector)->count = (total), true)))

/* Appends an item. Gives its address, or NULL if memory ran out. */
#define gl_push(vector, ...)                                                                       \
  (gl_reserve(vector, (vector)->count + 1)                                                         \
       ? ((vector)->at[(vector)->count] = (__VA_ARGS__), &(vector)->at[(vector)->count++])         \
       : NULL)

/* A loop in which `item` points at each in turn. */
#define GL_EACH(item, vector)                                                                      \
  for (__typeof__(*(vector)->at) *(item) = (vector)->at;                                           \
       (item) && (item) < (vector)->at + (vector)->count; (item)++)

/* For a comparison: -1, 0 or 1. */
#define GL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define gl_sort(vector, compare)                                                                   \
  ((vector)->count ? qsort((vector)->at, (vector)->count, GL_ITEM_SIZE(vector), compare) : (void)0)

#define gl_vector_free(vector) (free((vector)->at), (void)memset(vector, 0, sizeof *(vector)))

#endif
