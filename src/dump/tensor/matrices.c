/* CuTe's print_tensor, in C++ and in the DSL, has one thread print a matrix with a printf for each
 * value, and no indices. So do people's own loops. What lies between two values says how far the
 * second has moved, and any other text ends the matrix. */
#include "dump/tensor/tiles.h"

#include <ctype.h>

typedef enum step { COLUMN, ROW, PLANE, CUBE, STEPS } step;

typedef struct entry {
  uint32_t index[STEPS];
  uint64_t bits;
} entry;

typedef struct matrix {
  tiles *made;
  gl_word name;
  gl_buffer heading; /* the last two lines of other text, and any part of a third */
  tile model;
  GL_VECTOR(entry) entries;
  uint32_t position[STEPS];
  step next;
  bool fits;
} matrix;

/* The DSL's verbose form has indices: "\t(%d,%d)= %f\n". */
static uint32_t index_count(const gl_site_definition *site) {
  const bool is_verbose = *site->format == '\t' && site->argument_count <= STEPS + 1 &&
                          site->format[strspn(site->format, "\t(%ld,)")] == '=';
  return is_verbose ? site->argument_count - 1 : 0;
}

/* What follows the site's value, or NULL if it prints anything else. A bare %d is no value, since
 * CuTe prints its layouts with those. */
static const char *after_value(const gl_site_definition *site) {
  if (!site->argument_count || gl_type_has_tail(site->types[site->argument_count - 1]))
    return NULL;
  const char *text = index_count(site) ? strchr(site->format, '=') + 1 : site->format;
  const gl_word value = number_conversion(text + strspn(text, " \t"));
  const char *rest = value.text + value.size;
  const bool is_spaced =
      value.size && (value.text > site->format || *rest || value.text[1] == '*' ||
                     isdigit((unsigned char)value.text[1]));
  return is_spaced && !rest[strspn(rest, " \t,\n")] ? rest : NULL;
}

bool is_matrix_piece(const gl_site *site) {
  const char *rest = site->is.kind == GPULOG_KIND_PRINT ? after_value(&site->is) : NULL;
  return rest && (index_count(&site->is) || !strchr(rest, '\n'));
}

static bool is_letter(char byte) {
  return isalnum((unsigned char)byte) || byte == '_';
}

static bool has_the_name(matrix *state) {
  const gl_word name = state->name;
  const char *text = gl_buffer_text(&state->heading);
  for (const char *at = text; *at; at++)
    if (strncmp(at, name.text, name.size) == 0 && !is_letter(at[name.size]) &&
        (at == text || !is_letter(at[-1])))
      return true;
  return !name.size || gl_word_is(name, "cute");
}

static void end_matrix(matrix *state) {
  tile *model = &state->model;
  if (!state->entries.count)
    return;
  model->size = 1;
  for (uint32_t axis = 0; axis < STEPS; axis++) {
    uint64_t extent = 1;
    GL_EACH (one, &state->entries)
      extent = GL_MAX(extent, one->index[axis] + 1ULL);
    model->shape[axis] = (uint32_t)extent;
    model->size = GL_MIN(model->size * extent, MOST_CELLS + 1);
    model->axes = GL_MAX(model->axes, extent > 1 ? axis + 1 : 1);
  }
  tile *added = NULL;
  if (has_the_name(state) && !(added = add_tile(state->made, model)))
    state->fits = false;
  for (const entry *one = state->entries.at; added && state->entries.count--; one++) {
    size_t place = 0;
    for (uint32_t axis = 0; axis < STEPS; axis++)
      place = place * model->shape[axis] + one->index[axis];
    added->cells[place] = (cell){one->bits, CELL_KNOWN};
  }
  *model = (tile){.owner = model->owner};
  state->entries.count = state->heading.size = 0;
  memset(state->position, 0, sizeof state->position);
}

static void add_value(matrix *state, const gl_group *group, uint32_t lane) {
  const gl_site_definition *site = &group->site->is;
  const size_t row = row_of(group, lane), rows = gl_count_lanes(group->lanes);
  uint32_t *position = state->position;
  if (state->model.type != site->types[site->argument_count - 1])
    end_matrix(state);
  if (state->entries.count) {
    position[state->next]++;
    memset(position, 0, state->next * sizeof *position);
  }
  state->next = strchr(site->format, '\n') ? ROW : COLUMN;
  state->model.type = site->types[site->argument_count - 1];
  state->model.axes = index_count(site);
  state->model.picked |= group->selected >> lane & 1;
  entry added = {.bits = bits_at(group, site->argument_count - 1, row, rows)};
  for (uint32_t axis = 0; axis < (state->model.axes ? state->model.axes : STEPS); axis++)
    added.index[axis] = state->model.axes ? (uint32_t)bits_at(group, axis, row, rows)
                                          : position[axis > ROW ? axis : ROW - axis];
  must_fit(gl_push(&state->entries, added));
}

/* C++ draws a line of - between planes and one of = between cubes. The DSL has a comma, and two
 * newlines, between planes. Elsewhere an empty line ends the matrix. */
static void add_text(matrix *state, const char *text) {
  step moved = COLUMN;
  for (const char *at = text; *at && moved < CUBE; at++)
    moved += *at == '\n';
  const bool is_gap = *text != ',' && moved && (moved > ROW || state->next == ROW);
  if (state->entries.count && !is_gap && !text[strspn(text, " \t\n[],-=")]) {
    moved = strchr(text, '=') ? CUBE : strchr(text, '-') ? PLANE : moved;
    state->next = GL_MAX(state->next, moved);
    return;
  }
  end_matrix(state);
  append_text(&state->heading, text);
  char *lines = must_hold(&state->heading);
  size_t start = state->heading.size;
  for (int ends = 0; start && (ends += lines[start - 1] == '\n') < 3;)
    start--;
  memmove(lines, lines + start, state->heading.size -= start);
}

bool add_matrices(tiles *made, gl_batch warp, uint32_t lane, gl_word name) {
  matrix state = {made, name, .model.owner = gl_linear_thread(warp.groups, lane), .fits = true};
  argument_list arguments;
  SCOPED gl_buffer text = {0};
  for (const gl_group *group = warp.groups; group < warp.groups + warp.count; group++) {
    if (!(group->lanes >> lane & 1))
      continue;
    /* A value with a newline is part of a matrix only at the end of a row. */
    const bool in_row = state.entries.count && state.next == COLUMN;
    if (in_row ? after_value(&group->site->is) != NULL : is_matrix_piece(group->site)) {
      add_value(&state, group, lane);
    } else {
      read_lane(group, lane, arguments);
      format_lane(&text, group, lane, arguments);
      add_text(&state, gl_buffer_text(&text));
    }
  }
  end_matrix(&state);
  gl_buffer_free(&state.heading);
  gl_vector_free(&state.entries);
  return state.fits;
}
