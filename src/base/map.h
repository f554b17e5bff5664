/* Values by key, in the order in which they were added. A zeroed map is empty. A key is any bytes,
 * so a struct that serves as one must have no padding. The map owns a copy of each key and the
 * memory of each value, and neither ever moves. */
#ifndef GL_MAP_H
#define GL_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct gl_map {
  size_t count;

  /* Private. */
  size_t bucket_count;
  struct gl_map_entry **buckets, *oldest, *newest;
} gl_map;

typedef struct gl_key {
  const void *bytes;
  size_t size;
} gl_key;

/* The bytes of a variable or an array. */
#define GL_KEY(object) ((gl_key){&(object), sizeof(__typeof__(object))})

static inline gl_key gl_text_key(const char *text) {
  const gl_key key = {text, strlen(text) + 1};
  return key;
}

/* NULL if the key has no value. */
void *gl_map_find(const gl_map *map, gl_key key);

/* The key's value, which is `size` zeros if it is new. NULL if memory ran out. */
void *gl_map_put(gl_map *map, gl_key key, size_t size);

void gl_map_remove(gl_map *map, void *value);

/* Makes it the newest, as if it had just been added. */
void gl_map_renew(gl_map *map, void *value);

/* The map's copy of the key of this value. */
const void *gl_map_key(const void *value);

/* The value that was added after this one; the oldest for NULL; and NULL at the end. */
void *gl_map_next(const gl_map *map, const void *value);

/* The same, from the newest to the oldest. */
void *gl_map_previous(const gl_map *map, const void *value);

/* A loop over the values, in which the current one may be removed. */
#define GL_EACH_VALUE(type, value, map)                                                            \
  for (__typeof__(type) *value##_next, *(value) = gl_map_next(map, NULL);                          \
       (value) && (value##_next = gl_map_next(map, value), true); (value) = value##_next)

void gl_map_free(gl_map *map);

#endif
