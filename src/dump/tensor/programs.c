#include "dump/tensor/tiles.h"

/* Of all elements, only Triton's start with 32-bit numbers. */
static bool has_pid(const gl_group *element) {
  return element->site->is.types[0] <= GPULOG_TYPE_UINT32;
}

/* Of the group's first record. */
static uint32_t pid_of(const gl_group *element, size_t axis) {
  return has_pid(element) ? element->words[axis * gl_count_lanes(element->lanes)]
                          : element->block[axis];
}

static int order_by_print(const gl_group *a, const gl_group *b) {
  int order;
  if ((order = GL_ORDER(a->rank, b->rank)) || (order = GL_ORDER(a->device, b->device)) ||
      (order = GL_ORDER(a->launch, b->launch)))
    return order;
  for (size_t axis = 0; axis < PID_AXES; axis++)
    if ((order = GL_ORDER(pid_of(a, axis), pid_of(b, axis))))
      return order;
  if (a->site == b->site)
    return 0;
  order = compare_sites(a->site, b->site);
  return order ? order : GL_ORDER(a->site->index, b->site->index);
}

static int order_by_print_and_warp(const gl_group *a, const gl_group *b) {
  int order = order_by_print(a, b);
  return order ? order : order_by_warp(a, b);
}

programs programs_create(reading *input, size_t memory, bool by_site) {
  group_order *order = by_site ? order_by_print_and_warp : order_by_warp;
  return (programs){.groups = sorter_create(input, order, memory), .by_site = by_site};
}

static bool has_one_pid(const gl_group *element) {
  const size_t rows = gl_count_lanes(element->lanes);
  for (const uint32_t *axis = element->words; axis < element->words + PID_AXES * rows; axis += rows)
    if (memcmp(axis, axis + 1, (rows - 1) * sizeof *axis) != 0)
      return false;
  return true;
}

void programs_put(programs *all, const gl_group *group) {
  const bool together = !all->by_site || !has_pid(group) || has_one_pid(group);
  gl_group part = *group;
  for (uint32_t lanes = group->selected; lanes; lanes &= ~part.selected) {
    part.selected = together ? lanes : lanes & -lanes;
    sorter_put(all->groups, &part);
  }
}

gl_batch programs_next(programs *all) {
  store_clear(&all->kept);
  const gl_group *head = sorter_head(all->groups);
  if (!head)
    return (gl_batch){0};
  for (size_t axis = 0; axis < PID_AXES; axis++)
    all->pid[axis] = all->by_site ? pid_of(head, axis) : head->block[axis];
  gl_group first = *head; /* with words that outlast the sorter's head */
  first.lanes = 1;
  first.words = all->pid;
  for (all->is_cut = false; head; head = sorter_head(all->groups)) {
    first.warp = head->warp;
    if ((all->by_site ? order_by_print : order_by_warp)(&first, head) ||
        (all->is_cut = store_bytes(&all->kept) > MOST_PROGRAM_BYTES))
      break;
    store_add(&all->kept, head);
    sorter_advance(all->groups);
  }
  return store_batch(&all->kept);
}

void programs_free(programs *all) {
  if (all->groups)
    sorter_destroy(all->groups);
  store_free(&all->kept);
}
