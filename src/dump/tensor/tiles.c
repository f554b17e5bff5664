/* python/gpulog/_tensors.py follows the same rules, and its tests compare the two. */
#include "dump/tensor/tiles.h"

#include "dump/common/console.h"
#include "dump/common/value.h"

#include <stdlib.h>

/* A visit is one thread's coming to the print. Each place keeps the last visit that printed it. */
typedef struct visits {
  uint32_t current;
  uint32_t *last;
} visits;

/* Triton's extents are powers of two, so rounding up shows the holes at an end too. */
static bool find_shape(tiles *made, gl_batch program) {
  argument_list arguments;
  for (uint32_t axis = 0; axis < made->format.axes; axis++)
    made->shape[axis] = 1;
  made->size = 1;
  for (size_t i = 0; i < program.count; i++) {
    gl_group whole = program.groups[i];
    whole.selected = whole.lanes;
    for (gl_cursor cursor = gl_cursor_at(&whole); gl_cursor_next(&cursor, arguments);)
      for (uint32_t axis = 0; axis < made->format.axes; axis++)
        for (; made->shape[axis] <= arguments[PID_AXES + axis].value.u; made->shape[axis] *= 2)
          if ((made->size *= 2) > MOST_CELLS)
            return false;
  }
  return true;
}

static bool add_tile(tiles *made) {
  if (++made->count * made->size > MOST_CELLS)
    return false;
  must_fit(gl_extend(&made->cells, made->count * made->size));
  return true;
}

/* Several threads may hold an element, but one that prints an index again has begun a new tile. */
static bool add_thread(tiles *made, gl_batch warp, uint32_t lane, visits *seen) {
  argument_list arguments;
  size_t tile = 0;
  seen->current++;
  for (const gl_group *group = warp.groups; group < warp.groups + warp.count; group++) {
    if (!(group->lanes >> lane & 1))
      continue;
    read_lane(group, lane, arguments);
    size_t place = 0;
    for (uint32_t axis = 0; axis < made->format.axes; axis++)
      place = place * made->shape[axis] + arguments[PID_AXES + axis].value.u;
    if (seen->last[place] == seen->current) {
      seen->current++;
      tile++;
    }
    seen->last[place] = seen->current;
    if (tile == made->count && !add_tile(made))
      return false;
    cell *target = &made->cells.at[tile * made->size + place];
    uint64_t bits = arguments[PID_AXES + made->format.axes].value.u;
    if (!(group->selected >> lane & 1))
      continue;
    if (target->state == CELL_MISSING)
      *target = (cell){bits, CELL_KNOWN};
    else if (target->bits != bits)
      target->state = CELL_DISPUTED;
  }
  return true;
}

static bool same_warp(const gl_group *a, const gl_group *b) {
  return a->warp == b->warp && memcmp(a->block, b->block, sizeof a->block) == 0;
}

bool tiles_assemble(tiles *made, gl_batch program) {
  const gl_site *site = program.groups->site;
  *made = (tiles){.type = gl_type_scalar(site->is.types[site->is.argument_count - 1])};
  if (!element_format_of(&site->is, &made->format) || !find_shape(made, program))
    return false;
  visits seen = {.last = allocate(made->size * sizeof *seen.last)};
  bool fits = true;
  for (size_t start = 0, end = 0; start < program.count; start = end) {
    while (end < program.count && same_warp(&program.groups[start], &program.groups[end]))
      end++;
    for (uint32_t lane = 0; lane < 32 && fits; lane++)
      fits = add_thread(made, (gl_batch){program.groups + start, end - start}, lane, &seen);
  }
  free(seen.last);
  return fits;
}
