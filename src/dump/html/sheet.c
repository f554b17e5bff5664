#include "dump/html/sheet.h"

#include "dump/common/numbering.h"
#include "dump/html/json.h"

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
  numbering keys;
  GL_VECTOR(cell *) cells; /* by those numbers */
  size_t bytes;
};

static void account(sheet *map, size_t added, size_t freed) {
  map->bytes += added - freed;
  map->owner->bytes += added - freed;
}

static size_t cell_size(const sheet *map) {
  return sizeof(cell) + map->shape.tallies * sizeof(tally);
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

static void halve(sheet *map, size_t axis) {
  size_t kept = 0;
  map->shift[axis]++;
  numbering_free(&map->keys);
  GL_EACH (one, &map->cells) {
    (*one)->key[axis] >>= 1;
    const uint32_t number = number_key(&map->keys, GL_KEY((*one)->key));
    if (number < kept)
      join_cells(map, map->cells.at[number], *one);
    else
      map->cells.at[kept++] = *one;
  }
  map->cells.count = kept;
}

static size_t count_places(const sheet *map, size_t axis) {
  if (map->low[axis] >> map->shift[axis] == map->high[axis] >> map->shift[axis])
    return 1;
  numbering places = {0};
  GL_EACH (one, &map->cells)
    number_key(&places, GL_KEY((*one)->key[axis]));
  const size_t count = places.ends.count;
  numbering_free(&places);
  return count;
}

/* Until there are at most so many cells and each axis can be drawn. False if nothing joined. */
static bool shrink(sheet *map, size_t cells) {
  for (size_t before = map->cells.count;;) {
    size_t fullest = AXES;
    double fullness = map->cells.count > cells ? 0 : 1;
    for (size_t axis = 0; axis < AXES; axis++) {
      if (map->cells.count <= GL_MIN(cells, map->shape.most[axis]))
        continue;
      double places = (double)count_places(map, axis);
      if (places > 1 && map->shift[axis] < LAST_SHIFT &&
          places / map->shape.most[axis] > fullness) {
        fullness = places / map->shape.most[axis];
        fullest = axis;
      }
    }
    if (fullest == AXES)
      return map->cells.count < before;
    halve(map, fullest);
  }
}

/* The sheets that are larger than the mean give up a quarter. */
static void make_room(atlas *owner) {
  size_t mean = owner->bytes / GL_MAX(owner->sheets.count, 1);
  GL_EACH (map, &owner->sheets)
    if ((*map)->bytes >= mean)
      shrink(*map, (*map)->cells.count * 3 / 4);
}

sheet *sheet_create(atlas *owner, sheet_shape shape) {
  sheet *map = NEW(sheet, owner, shape, .low = {INT64_MAX, INT64_MAX, INT64_MAX},
                   .high = {INT64_MIN, INT64_MIN, INT64_MIN});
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
  must_fit(gl_push(&map->cells, one));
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
  const size_t number = number_key(&map->keys, GL_KEY(key));
  const bool is_new = number == map->cells.count;
  cell *one = is_new ? new_cell(map, key) : map->cells.at[number];
  one->records += values->records;
  one->first_launch = GL_MIN(one->first_launch, group->launch);
  one->last_launch = GL_MAX(one->last_launch, group->launch);
  for (uint32_t i = 0; i < map->shape.tallies; i++)
    tally_join(&one->tallies[i], &values->tallies[i]);
  uint32_t nonfinite = bad_lanes(values);
  if (nonfinite)
    take_samples(map, one, group, nonfinite, true);
  if (wants_sample(map, one, false) &&
      (!map->shape.sampled_cells || map->cells.count <= map->shape.sampled_cells))
    take_samples(map, one, group, group->selected & ~nonfinite, false);
  /* What could not be drawn is joined as the cells double, which keeps them in the cache. */
  if (is_new && (!(number & (number - 1)) || number >= MOST_CELLS))
    shrink(map, number >= MOST_CELLS ? MOST_CELLS * 3 / 4 : MOST_CELLS);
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
  while (count < map->cells.count && out->size - start <= room)
    write_cell(out, map, map->cells.at[count++], samples);
  return count;
}

void sheet_write(gl_buffer *out, sheet *map, size_t room) {
  shrink(map, MOST_CELLS);
  append_text(out, "\"cells\":[");
  size_t start = out->size;
  /* Samples are given up before cells are. */
  uint32_t samples = map->shape.samples;
  for (size_t fit; (fit = write_cells(out, map, samples, room)) < map->cells.count; samples = 1) {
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
  GL_EACH (one, &map->cells)
    free_cell(map, *one);
  gl_vector_free(&map->cells);
  numbering_free(&map->keys);
}
