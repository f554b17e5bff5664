#include "dump/html/sheet.h"

#include "base/hash.h"
#include "dump/html/json.h"

#include <stdlib.h>

enum { MOST_CELLS = 20000, ATLAS_BYTES = 48 << 20, LAST_SHIFT = 63 };

typedef struct cell {
  int64_t key[AXES];
  uint64_t records;
  uint32_t first_launch, last_launch;
  uint32_t sample_count, nonfinite_samples; /* those come first */
  char *samples[MOST_SAMPLES];              /* as JSON */
  tally tallies[];
} cell;

struct sheet {
  atlas *owner;
  sheet_shape shape;
  int shift[AXES];
  int64_t low[AXES], high[AXES];
  cell **slots; /* a hash table, since halving an axis changes every key */
  size_t slot_count, count, bytes;
};

static void account(sheet *map, size_t added, size_t freed) {
  map->bytes += added - freed;
  map->owner->bytes += added - freed;
}

static size_t cell_size(const sheet *map) {
  return sizeof(cell) + map->shape.tallies * sizeof(tally);
}

static cell **find_slot(const sheet *map, const int64_t key[AXES]) {
  size_t hash = 0;
  for (size_t axis = 0; axis < AXES; axis++)
    hash = gl_hash_word(hash, (uint64_t)key[axis]);
  for (;; hash++) {
    cell **slot = &map->slots[hash & (map->slot_count - 1)];
    if (!*slot || memcmp((*slot)->key, key, sizeof(*slot)->key) == 0)
      return slot;
  }
}

static void drop_sample(sheet *map, char *sample) {
  account(map, 0, strlen(sample));
  free(sample);
}

static bool wants_sample(const sheet *map, const cell *one, bool nonfinite) {
  return (nonfinite ? one->nonfinite_samples : one->sample_count) < map->shape.samples;
}

static void keep_sample(sheet *map, cell *one, char *sample, bool nonfinite) {
  if (one->sample_count == map->shape.samples)
    drop_sample(map, one->samples[--one->sample_count]);
  uint32_t at = nonfinite ? one->nonfinite_samples++ : one->sample_count;
  for (uint32_t i = one->sample_count++; i > at; i--)
    one->samples[i] = one->samples[i - 1];
  one->samples[at] = sample;
}

static void take_samples(sheet *map, cell *one, const gl_group *group, uint32_t lanes,
                         bool nonfinite) {
  for (; lanes && wants_sample(map, one, nonfinite); lanes &= lanes - 1) {
    SCOPED gl_buffer text = {0};
    json_sample(&text, "", group, (uint32_t)__builtin_ctz(lanes));
    account(map, text.size, 0);
    keep_sample(map, one, must_have(strndup(must_hold(&text), text.size)), nonfinite);
  }
}

static void free_cell(sheet *map, cell *one) {
  for (uint32_t i = 0; i < one->sample_count; i++)
    drop_sample(map, one->samples[i]);
  account(map, 0, cell_size(map));
  map->count--;
  free(one);
}

static void join_cells(sheet *map, cell *into, cell *other) {
  into->records += other->records;
  into->first_launch = GL_MIN(into->first_launch, other->first_launch);
  into->last_launch = GL_MAX(into->last_launch, other->last_launch);
  for (uint32_t i = 0; i < map->shape.tallies; i++)
    tally_join(&into->tallies[i], &other->tallies[i]);
  for (uint32_t i = 0; i < other->sample_count; i++) {
    if (wants_sample(map, into, i < other->nonfinite_samples))
      keep_sample(map, into, other->samples[i], i < other->nonfinite_samples);
    else
      drop_sample(map, other->samples[i]);
  }
  other->sample_count = 0;
  free_cell(map, other);
}

/* Sizes the table for its cells, and halves an axis unless that is AXES. */
static void rebuild(sheet *map, size_t halved) {
  cell **old = map->slots;
  size_t old_count = map->slot_count;
  for (map->slot_count = 4; map->slot_count < map->count * 3;)
    map->slot_count *= 2;
  map->slots = allocate(map->slot_count * sizeof(cell *));
  for (size_t i = 0; i < old_count; i++) {
    if (!old[i])
      continue;
    if (halved < AXES)
      old[i]->key[halved] >>= 1;
    cell **slot = find_slot(map, old[i]->key);
    if (*slot)
      join_cells(map, *slot, old[i]);
    else
      *slot = old[i];
  }
  free(old);
}

static size_t count_places(const sheet *map, size_t axis) {
  if (map->low[axis] >> map->shift[axis] == map->high[axis] >> map->shift[axis])
    return 1;
  const cell **seen = allocate(map->slot_count * sizeof(cell *));
  size_t count = 0;
  for (size_t i = 0; i < map->slot_count; i++) {
    const cell *one = map->slots[i];
    if (!one)
      continue;
    size_t at = gl_hash_word(0, (uint64_t)one->key[axis]) & (map->slot_count - 1);
    while (seen[at] && seen[at]->key[axis] != one->key[axis])
      at = (at + 1) & (map->slot_count - 1);
    count += !seen[at];
    seen[at] = one;
  }
  free(seen);
  return count;
}

/* Until there are at most so many cells and each axis can be drawn. False if nothing joined. */
static bool shrink(sheet *map, size_t cells) {
  for (size_t before = map->count;;) {
    size_t fullest = AXES;
    double fullness = map->count > cells ? 0 : 1;
    for (size_t axis = 0; axis < AXES; axis++) {
      if (map->count <= GL_MIN(cells, map->shape.most[axis]))
        continue;
      double places = (double)count_places(map, axis);
      if (places > 1 && map->shift[axis] < LAST_SHIFT &&
          places / map->shape.most[axis] > fullness) {
        fullness = places / map->shape.most[axis];
        fullest = axis;
      }
    }
    if (fullest == AXES)
      return map->count < before;
    map->shift[fullest]++;
    rebuild(map, fullest);
  }
}

/* The sheets that are larger than the mean give up a quarter. */
static void make_room(atlas *owner) {
  size_t mean = owner->bytes / GL_MAX(owner->sheets.count, 1);
  GL_EACH (map, &owner->sheets)
    if ((*map)->bytes >= mean)
      shrink(*map, (*map)->count * 3 / 4);
}

sheet *sheet_create(atlas *owner, sheet_shape shape) {
  sheet *map = allocate(sizeof *map);
  *map = (sheet){.owner = owner,
                 .shape = shape,
                 .low = {INT64_MAX, INT64_MAX, INT64_MAX},
                 .high = {INT64_MIN, INT64_MIN, INT64_MIN}};
  rebuild(map, AXES);
  must_fit(gl_push(&owner->sheets, map));
  return map;
}

static cell *new_cell(sheet *map, const int64_t key[AXES]) {
  cell *one = allocate(cell_size(map));
  memcpy(one->key, key, sizeof one->key);
  one->first_launch = UINT32_MAX;
  for (uint32_t i = 0; i < map->shape.tallies; i++)
    one->tallies[i] = EMPTY_TALLY;
  account(map, cell_size(map), 0);
  map->count++;
  return one;
}

void sheet_add(sheet *map, const int64_t place[AXES], const measured *values) {
  const gl_group *group = values->group;
  int64_t key[AXES];
  for (size_t axis = 0; axis < AXES; axis++) {
    key[axis] = place[axis] >> map->shift[axis];
    map->low[axis] = GL_MIN(map->low[axis], place[axis]);
    map->high[axis] = GL_MAX(map->high[axis], place[axis]);
  }
  cell **slot = find_slot(map, key);
  cell *one = *slot ? *slot : (*slot = new_cell(map, key));
  one->records += values->records;
  one->first_launch = GL_MIN(one->first_launch, group->launch);
  one->last_launch = GL_MAX(one->last_launch, group->launch);
  for (uint32_t i = 0; i < map->shape.tallies; i++)
    tally_join(&one->tallies[i], &values->tallies[i]);
  uint32_t nonfinite = bad_lanes(values);
  if (nonfinite)
    take_samples(map, one, group, nonfinite, true);
  if (wants_sample(map, one, false) &&
      (!map->shape.sampled_cells || map->count <= map->shape.sampled_cells))
    take_samples(map, one, group, group->selected & ~nonfinite, false);
  if (map->count * 2 > map->slot_count || map->count > MOST_CELLS) {
    /* What could not be drawn is joined early, which keeps the cells in the processor's cache. */
    rebuild(map, AXES);
    shrink(map, map->count > MOST_CELLS ? MOST_CELLS * 3 / 4 : MOST_CELLS);
  }
  if (map->owner->bytes > ATLAS_BYTES)
    make_room(map->owner);
}

size_t sheet_bytes(const sheet *map) {
  return map->bytes;
}

/* A comma and the shortest of: value; [minimum, mean, maximum]; and those three with the counts of
 * finite numbers, NaNs, +inf and -inf. The first two have a number for each record. */
static void write_tally(gl_buffer *out, const tally *numbers, uint64_t records) {
  bool plain = numbers->finite == records && !nonfinite_count(numbers);
  if (plain && numbers->minimum == numbers->maximum) {
    json_number(out, ",", numbers->minimum);
    return;
  }
  if (numbers->finite) {
    double mean = numbers->sum / (double)numbers->finite / TALLY_SCALE;
    json_number(out, ",[", numbers->minimum);
    json_number(out, ",", fmin(fmax(mean, numbers->minimum), numbers->maximum));
    json_number(out, ",", numbers->maximum);
  } else {
    append_text(out, ",[0,0,0");
  }
  if (!plain) {
    json_integer(out, ",", (int64_t)numbers->finite);
    for (trouble kind = 0; kind < TROUBLES; kind++)
      json_integer(out, ",", (int64_t)numbers->troubles[kind]);
  }
  append_text(out, "]");
}

static void write_cell(gl_buffer *out, const sheet *map, const cell *one, uint32_t samples) {
  append_text(out, json_comma(out));
  for (size_t axis = 0; axis < AXES; axis++)
    json_integer(out, axis ? "," : "[", one->key[axis]);
  json_integer(out, ",", (int64_t)one->records);
  append_integer(out, ",", one->first_launch);
  append_integer(out, ",", one->last_launch);
  append_text(out, ",[");
  for (uint32_t i = 0; i < GL_MIN(samples, one->sample_count); i++) {
    append_text(out, i ? "," : "");
    append_text(out, one->samples[i]);
  }
  append_text(out, "]");
  for (uint32_t i = 0; i < map->shape.tallies; i++)
    write_tally(out, &one->tallies[i], one->records);
  append_text(out, "]");
}

/* How many cells it wrote before `room` ran out. */
static size_t write_cells(gl_buffer *out, const sheet *map, uint32_t samples, size_t room) {
  size_t start = out->size;
  size_t count = 0;
  for (size_t i = 0; i < map->slot_count && out->size - start <= room; i++) {
    if (map->slots[i]) {
      write_cell(out, map, map->slots[i], samples);
      count++;
    }
  }
  return count;
}

void sheet_write(gl_buffer *out, sheet *map, size_t room) {
  shrink(map, MOST_CELLS);
  append_text(out, "\"cells\":[");
  size_t start = out->size;
  /* Samples are given up before cells are. */
  uint32_t samples = map->shape.samples;
  for (size_t fit; (fit = write_cells(out, map, samples, room)) < map->count; samples = 1) {
    out->size = start;
    if (samples == 1 && !shrink(map, fit))
      room = SIZE_MAX;
  }
  gl_buffer_printf(out, "],\"shift\":[%d,%d,%d]", map->shift[0], map->shift[1], map->shift[2]);
  for (size_t axis = 0; axis < AXES; axis++)
    json_integer(out, axis ? "," : ",\"low\":[", map->low[axis]);
  for (size_t axis = 0; axis < AXES; axis++)
    json_integer(out, axis ? "," : "],\"high\":[", map->high[axis]);
  append_text(out, "]");
}

void sheet_clear(sheet *map) {
  for (size_t i = 0; i < map->slot_count; i++)
    if (map->slots[i])
      free_cell(map, map->slots[i]);
  free(map->slots);
  map->slots = NULL;
  map->slot_count = 0;
}
