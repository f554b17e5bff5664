#include "base/map.h"

#include "base/hash.h"

#include <stdlib.h>

/* One allocation has this, the value and then the key. */
typedef struct gl_map_entry {
  struct gl_map_entry *next_in_bucket, *older, *newer;
  uint64_t hash;
  gl_key key;
  max_align_t value[];
} entry;

static entry *entry_of(const void *value) {
  return (entry *)((const char *)value - offsetof(entry, value));
}

static entry **bucket_of(const gl_map *map, uint64_t hash) {
  return &map->buckets[hash & (map->bucket_count - 1)];
}

static void *find(const gl_map *map, gl_key key, uint64_t hash) {
  for (entry *at = map->count ? *bucket_of(map, hash) : NULL; at; at = at->next_in_bucket)
    if (at->hash == hash && at->key.size == key.size &&
        memcmp(at->key.bytes, key.bytes, key.size) == 0)
      return at->value;
  return NULL;
}

void *gl_map_find(const gl_map *map, gl_key key) {
  return find(map, key, gl_hash_bytes(0, key.bytes, key.size));
}

static void add_to_bucket(gl_map *map, entry *added) {
  entry **bucket = bucket_of(map, added->hash);
  added->next_in_bucket = *bucket;
  *bucket = added;
}

static void add_to_order(gl_map *map, entry *added) {
  added->older = map->newest;
  added->newer = NULL;
  *(map->newest ? &map->newest->newer : &map->oldest) = added;
  map->newest = added;
}

static void remove_from_order(gl_map *map, const entry *gone) {
  *(gone->older ? &gone->older->newer : &map->oldest) = gone->newer;
  *(gone->newer ? &gone->newer->older : &map->newest) = gone->older;
}

static bool grow(gl_map *map) {
  const size_t count = map->bucket_count ? 2 * map->bucket_count : 16;
  entry **buckets = calloc(count, sizeof(entry *));
  if (!buckets)
    return false;
  free(map->buckets);
  map->buckets = buckets;
  map->bucket_count = count;
  for (entry *at = map->oldest; at; at = at->newer)
    add_to_bucket(map, at);
  return true;
}

void *gl_map_put(gl_map *map, gl_key key, size_t size) {
  const uint64_t hash = gl_hash_bytes(0, key.bytes, key.size);
  void *known = find(map, key, hash);
  if (known || (map->count == map->bucket_count && !grow(map)))
    return known;
  const size_t key_at = (size + 7) / 8 * 8;
  entry *made = malloc(sizeof *made + key_at + key.size);
  if (!made)
    return NULL;
  memset(made->value, 0, size);
  key.bytes = memcpy((char *)made->value + key_at, key.bytes, key.size);
  *made = (entry){.hash = hash, .key = key};
  add_to_order(map, made);
  map->count++;
  add_to_bucket(map, made);
  return made->value;
}

void gl_map_remove(gl_map *map, void *value) {
  entry *gone = entry_of(value);
  entry **link = bucket_of(map, gone->hash);
  while (*link != gone)
    link = &(*link)->next_in_bucket;
  *link = gone->next_in_bucket;
  remove_from_order(map, gone);
  map->count--;
  free(gone);
}

void gl_map_renew(gl_map *map, void *value) {
  remove_from_order(map, entry_of(value));
  add_to_order(map, entry_of(value));
}

const void *gl_map_key(const void *value) {
  return entry_of(value)->key.bytes;
}

void *gl_map_next(const gl_map *map, const void *value) {
  entry *next = value ? entry_of(value)->newer : map->oldest;
  return next ? next->value : NULL;
}

void *gl_map_previous(const gl_map *map, const void *value) {
  entry *previous = value ? entry_of(value)->older : map->newest;
  return previous ? previous->value : NULL;
}

void gl_map_free(gl_map *map) {
  for (entry *at = map->oldest, *next; at; at = next) {
    next = at->newer;
    free(at);
  }
  free(map->buckets);
  *map = (gl_map){0};
}
