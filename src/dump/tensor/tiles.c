#include "dump/tensor/tiles.h"

enum { WARPGROUP = 128 };

/* A visit is one thread's coming to the print. Each place keeps the last visit that printed it. */
typedef struct assembly {
  tiles *made;
  element_format format;
  tile model;
  size_t first_tile; /* of the model's owner */
  uint32_t visit;
  uint32_t *last_visits;
} assembly;

tile *add_tile(tiles *made, const tile *model) {
  if (model->size > MOST_CELLS - made->cell_count)
    return NULL;
  made->cell_count += model->size;
  tile *added = must_have(gl_push(&made->list, *model));
  added->cells = allocate(model->size * sizeof(cell));
  added->number =
      added > made->list.at && added[-1].owner == added->owner ? added[-1].number + 1 : 0;
  return added;
}

void tiles_free(tiles *made) {
  GL_EACH (one, &made->list)
    free(one->cells);
  gl_vector_free(&made->list);
}

/* Rounding up to a power of two shows the holes at an end too. */
static bool find_shape(tile *model, const element_format *format, gl_batch program) {
  model->size = 1;
  for (uint32_t axis = 0; axis < format->axes; axis++) {
    uint64_t last = 0;
    for (const gl_group *group = program.groups; group < program.groups + program.count; group++)
      for (size_t row = 0, rows = gl_count_lanes(group->lanes); row < rows; row++)
        last = GL_MAX(last, bits_at(group, format->first_index + axis, row, rows));
    while (format->is_padded && last & (last + 1))
      last |= last >> 1;
    model->shape[axis] = (uint32_t)last + 1;
    if (last >= MOST_CELLS || (model->size *= last + 1) > MOST_CELLS)
      return false;
  }
  return true;
}

/* Several threads may hold an element, but one that prints an index again has begun a new tile. */
static bool add_elements(assembly *state, gl_batch warp, uint32_t lane) {
  const uint32_t first = state->format.first_index, axes = state->format.axes;
  size_t number = state->first_tile;
  state->visit++;
  for (gl_group *group = warp.groups; group < warp.groups + warp.count; group++) {
    if (!(group->lanes >> lane & 1))
      continue;
    const bool is_full = group->lanes == UINT32_MAX;
    const size_t row = is_full ? lane : row_of(group, lane);
    const size_t rows = is_full ? 32 : gl_count_lanes(group->lanes);
    size_t place = 0;
    for (uint32_t axis = 0; axis < axes; axis++)
      place = place * state->model.shape[axis] + bits_at(group, first + axis, row, rows);
    if (state->last_visits[place] == state->visit) {
      state->visit++;
      number++;
    }
    state->last_visits[place] = state->visit;
    if (number == state->made->list.count && !add_tile(state->made, &state->model))
      return false;
    tile *whole = &state->made->list.at[number];
    cell *target = &whole->cells[place];
    const uint64_t bits = bits_at(group, first + axes, row, rows);
    whole->picked |= group->selected >> lane & 1;
    if (target->state == CELL_MISSING)
      *target = (cell){bits, CELL_KNOWN};
    else if (target->bits != bits)
      target->state = CELL_DISPUTED;
    else
      group->selected &= ~(1U << lane);
  }
  return true;
}

static bool same_tile(const tile *a, const tile *b) {
  bool same = a->number == b->number && a->type == b->type &&
              memcmp(a->shape, b->shape, sizeof a->shape) == 0;
  for (size_t i = 0; same && i < a->size; i++)
    same = a->cells[i].bits == b->cells[i].bits && a->cells[i].state == b->cells[i].state;
  return same;
}

/* If all owners have printed the same tiles, then those are the program's, and count once. */
static void merge_owners(tiles *made, gl_batch program, uint32_t owner_size) {
  tile *list = made->list.at;
  const size_t own = list[made->list.count - 1].number + 1;
  for (size_t i = own; i < made->list.count; i++)
    if (!same_tile(&list[i], &list[i % own]))
      return;
  for (gl_group *group = program.groups; group < program.groups + program.count; group++)
    for (uint32_t lane = 0; own < made->list.count && lane < 32; lane++)
      if (gl_linear_thread(group, lane) >= list->owner + owner_size)
        group->selected &= ~(1U << lane);
  while (made->list.count > own) {
    const tile *copy = &list[--made->list.count];
    list[copy->number].picked |= copy->picked;
    free(copy->cells);
  }
  GL_EACH (one, &made->list)
    one->owner = -1;
}

static bool same_warp(const gl_group *a, const gl_group *b) {
  return a->warp == b->warp && memcmp(a->block, b->block, sizeof a->block) == 0;
}

static bool start(assembly *state, gl_batch program) {
  const gl_site_definition *site = &program.groups->site->is;
  element_format_of(site, &state->format);
  const uint8_t code = site->types[site->argument_count - 1];
  state->model = (tile){.type = code == GPULOG_TYPE_STRING ? GPULOG_TYPE_INT32 : code,
                        .conversion = state->format.value,
                        .operand = state->format.operand,
                        .axes = state->format.axes};
  if (!find_shape(&state->model, &state->format, program))
    return false;
  state->last_visits = allocate(state->model.size * sizeof(uint32_t));
  return true;
}

bool tiles_assemble(tiles *made, gl_batch program, const gl_word *matrix_name) {
  /* The threads that hold a tile between them: all, a warpgroup, or each alone. */
  static const uint32_t owner_sizes[] = {
      [TRITON] = UINT32_MAX, [MOSAIC] = WARPGROUP, [TILELANG] = 1};
  assembly state = {.made = made};
  bool fits = matrix_name || start(&state, program);
  const uint32_t owner_size = matrix_name ? 1 : owner_sizes[state.format.framework];
  for (size_t begin = 0, end = 0; begin < program.count; begin = end) {
    while (end < program.count && same_warp(&program.groups[begin], &program.groups[end]))
      end++;
    const gl_batch warp = {program.groups + begin, end - begin};
    for (uint32_t lane = 0; lane < 32 && fits; lane++) {
      const uint32_t thread = gl_linear_thread(warp.groups, lane);
      if (thread - state.model.owner >= owner_size) {
        state.model.owner = thread - thread % owner_size;
        state.first_tile = made->list.count;
      }
      fits = matrix_name ? add_matrices(made, warp, lane, *matrix_name)
                         : add_elements(&state, warp, lane);
    }
  }
  free(state.last_visits);
  if (fits && made->list.count)
    merge_owners(made, program, owner_size);
  return fits;
}
