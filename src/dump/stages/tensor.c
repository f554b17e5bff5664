/* --tensor. A sort brings each program's elements together, so only one program's are held. */
#include "dump/common/console.h"
#include "dump/common/value.h"
#include "dump/input/sorter.h"
#include "dump/stages/stage.h"
#include "dump/tensor/tiles.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_BYTES = 256 << 20 };

typedef struct tensor {
  stage base;
  const reading *input;
  gl_word name;
  sorter *groups;
  bool lost, printed;
} tensor;

static int compare_names(const void *first, const void *second) {
  const gl_word *a = first;
  const gl_word *b = second;
  int order = memcmp(a->text, b->text, GL_MIN(a->size, b->size));
  return order ? order : COMPARE(a->size, b->size);
}

/* Of the group's first record. It is not the block: a program may be a cluster of them. */
static uint32_t pid_of(const gl_group *group, size_t axis) {
  return group->words[axis * gl_count_lanes(group->lanes)];
}

static int order_by_print(const gl_group *a, const gl_group *b) {
  int order;
  if ((order = COMPARE(a->rank, b->rank)) || (order = COMPARE(a->device, b->device)) ||
      (order = COMPARE(a->launch, b->launch)))
    return order;
  for (size_t axis = 0; axis < PID_AXES; axis++)
    if ((order = COMPARE(pid_of(a, axis), pid_of(b, axis))))
      return order;
  if (a->site == b->site)
    return 0;
  order = compare_sites(a->site, b->site);
  return order ? order : COMPARE(a->site->index, b->site->index);
}

static int order_by_print_and_warp(const gl_group *a, const gl_group *b) {
  int order = order_by_print(a, b);
  return order ? order : order_by_warp(a, b);
}

static bool has_one_pid(const gl_group *group) {
  size_t rows = gl_count_lanes(group->lanes);
  for (size_t i = 0; i < PID_AXES * rows; i++)
    if (group->words[i] != pid_of(group, i / rows))
      return false;
  return true;
}

static bool put(stage *self, const gl_group *group) {
  tensor *state = (tensor *)self;
  element_format format;
  state->lost |= group->site->is.kind == GPULOG_KIND_LOSS;
  if (!element_format_of(&group->site->is, &format) ||
      (compare_names(&format.name, &state->name) != 0 &&
       find_argument(&group->site->is, state->name) != (int)(PID_AXES + format.axes)))
    return true;
  uint32_t together = has_one_pid(group) ? group->selected : 0;
  gl_group part = *group;
  for (uint32_t lanes = group->selected; lanes; lanes &= ~part.selected) {
    part.selected = together ? together : lanes & -lanes;
    sorter_put(state->groups, &part);
  }
  return true;
}

static void append_program(gl_buffer *out, gl_word name, const gl_group *group) {
  append_excerpt(out, name.text, name.size);
  append_text(out, name.size ? ": " : "");
  if (group->rank)
    gl_buffer_printf(out, "rank %" PRId32 ", ", group->rank);
  if (group->device > 0)
    gl_buffer_printf(out, "gpu%" PRId32 ", ", group->device);
  gl_buffer_printf(out, "launch %" PRIu32 ", pid (%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")",
                   group->launch, pid_of(group, 0), pid_of(group, 1), pid_of(group, 2));
}

static void append_description(gl_buffer *out, const tiles *all, size_t number) {
  static const char *const types[] = {"int32",   "uint32",  "int64",  "uint64",
                                      "float32", "float64", "pointer"};
  if (all->format.operand.size)
    gl_buffer_printf(out, ", %.*s", (int)all->format.operand.size, all->format.operand.text);
  if (all->count > 1)
    gl_buffer_printf(out, ", print %zu of %zu", number + 1, all->count);
  append_text(out, ", shape (");
  for (uint32_t axis = 0; axis < all->format.axes; axis++)
    append_integer(out, axis ? ", " : "", (int64_t)all->shape[axis]);
  gl_buffer_printf(out, "%s), %s", all->format.axes == 1 ? "," : "",
                   types[all->type - GPULOG_TYPE_INT32]);
}

/* The header counts what a summary could hide. */
static void print_tile(tensor *state, const gl_group *first, const tiles *all, size_t number) {
  const cell *tile = all->cells.at + number * all->size;
  size_t counts[CELL_DISPUTED + 1] = {0};
  size_t nonfinite = 0;
  for (const cell *one = tile; one < tile + all->size; one++) {
    counts[one->state]++;
    nonfinite +=
        one->state == CELL_KNOWN && is_float(all->type) && !isfinite(value_of(all, one).value.f);
  }
  if (counts[CELL_MISSING] == all->size)
    return;
  gl_buffer out = {0};
  append_text(&out, state->printed ? "\n" : "");
  append_program(&out, state->name, first);
  append_description(&out, all, number);
  if (nonfinite)
    gl_buffer_printf(&out, ", %zu nonfinite", nonfinite);
  if (counts[CELL_MISSING])
    gl_buffer_printf(&out, ", %zu missing", counts[CELL_MISSING]);
  if (counts[CELL_DISPUTED])
    gl_buffer_printf(&out, ", %zu disputed", counts[CELL_DISPUTED]);
  append_text(&out, "\n");
  append_tile(&out, all, tile);
  console_write_report(&out);
  gl_buffer_free(&out);
  state->printed = true;
}

static void print_program(tensor *state, store *kept) {
  store_clear(kept);
  const gl_group *head = sorter_head(state->groups);
  uint32_t pid[PID_AXES] = {pid_of(head, 0), pid_of(head, 1), pid_of(head, 2)};
  gl_group first = *head; /* with words that outlast the sorter's head */
  first.lanes = 1;
  first.words = pid;
  for (; head && order_by_print(&first, head) == 0; head = sorter_head(state->groups)) {
    if (store_bytes(kept) <= MOST_BYTES)
      store_add(kept, head);
    sorter_advance(state->groups);
  }
  gl_batch program = store_batch(kept);
  select_records(state->input->filters, 0, program);
  tiles all = {0};
  if (store_bytes(kept) <= MOST_BYTES && tiles_assemble(&all, program)) {
    for (size_t i = 0; i < all.count; i++)
      print_tile(state, &first, &all, i);
  } else {
    gl_buffer which = {0};
    append_program(&which, state->name, &first);
    console_note("%s is left out: one program's print may take %d MiB of records and %d elements",
                 gl_buffer_text(&which), MOST_BYTES >> 20, MOST_CELLS);
    console_raise_status(EXIT_UNUSABLE);
    gl_buffer_free(&which);
  }
  gl_vector_free(&all.cells);
}

static void explain_nothing(const tensor *state) {
  const gl_site_table *sites = &state->input->catalog.table;
  gl_word *names = allocate(gl_site_count(sites) * sizeof *names);
  size_t count = 0;
  element_format format;
  GL_EACH_VALUE (gl_site, site, &sites->sites)
    if (element_format_of(&site->is, &format))
      names[count++] = format.name;
  qsort(names, count, sizeof *names, compare_names);
  gl_buffer list = {0};
  for (size_t i = 0; i < count; i++) {
    if (i && compare_names(&names[i - 1], &names[i]) == 0)
      continue;
    append_text(&list, i ? ", '" : "'");
    append_excerpt(&list, names[i].text, names[i].size);
    append_text(&list, "'");
  }
  if (!bsearch(&state->name, names, count, sizeof *names, compare_names)) {
    console_note("--tensor: no print is named '%.*s'; the log has %s", (int)state->name.size,
                 state->name.text, count ? gl_buffer_text(&list) : "none from Triton or Pallas");
    console_raise_status(EXIT_UNUSABLE);
  } else if (console_status() != EXIT_UNUSABLE) {
    console_note("--tensor: the filters leave no element");
  }
  gl_buffer_free(&list);
  free(names);
}

static void finish(stage *self) {
  tensor *state = (tensor *)self;
  store kept = {0};
  for (sorter_start(state->groups); sorter_head(state->groups);)
    print_program(state, &kept);
  store_free(&kept);
  sorter_destroy(state->groups);
  if (!state->printed)
    explain_nothing(state);
  if (state->lost || state->input->incomplete)
    console_note("the log lacks records: tiles may be missing or too small, and a loop's values "
                 "may be in an earlier tile than their own");
}

stage *tensor_stage(const options *settings, reading *input) {
  tensor *state = allocate(sizeof *state);
  *state = (tensor){.base = {.put = put, .finish = finish},
                    .input = input,
                    .name = bare_name((gl_word){settings->tensor, strlen(settings->tensor)}),
                    .groups = sorter_create(input, order_by_print_and_warp, settings->sort_memory)};
  return &state->base;
}
