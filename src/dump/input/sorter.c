#include "dump/input/sorter.h"

#include <fcntl.h>
#include <unistd.h>

struct sorter {
  reading *input;
  group_order *order;
  size_t memory;
  store kept;
  const gl_group **sorted;
  size_t count, next;
  merge *runs; /* NULL while everything fits in memory */
  const gl_group *head;
  uint64_t records, passed;
};

int order_by_warp(const gl_group *a, const gl_group *b) {
  int order;
  if (is_notice(a) || is_notice(b))
    return is_notice(a) - is_notice(b);
  if ((order = GL_ORDER(a->rank, b->rank)) || (order = GL_ORDER(a->device, b->device)) ||
      (order = GL_ORDER(a->launch, b->launch)) || (order = GL_ORDER(a->block[2], b->block[2])) ||
      (order = GL_ORDER(a->block[1], b->block[1])) || (order = GL_ORDER(a->block[0], b->block[0])))
    return order;
  return GL_ORDER(a->warp, b->warp);
}

sorter *sorter_create(reading *input, group_order *order, size_t memory) {
  return NEW(sorter, .input = input, .order = order, .memory = memory);
}

void sorter_destroy(sorter *groups) {
  merge_destroy(groups->runs);
  store_free(&groups->kept);
  free(groups->sorted);
  free(groups);
}

static int compare_stably(const void *first, const void *second, void *context) {
  const gl_group *a = *(const gl_group *const *)first;
  const gl_group *b = *(const gl_group *const *)second;
  int order = ((const sorter *)context)->order(a, b);
  return order ? order : GL_ORDER(a, b);
}

static void sort_kept(sorter *groups) {
  gl_batch batch = store_batch(&groups->kept);
  free(groups->sorted);
  groups->sorted = allocate(batch.count * sizeof(gl_group *));
  groups->count = batch.count;
  bool in_order = true;
  for (size_t i = 0; i < batch.count; i++) {
    groups->sorted[i] = &batch.groups[i];
    in_order = in_order && (!i || groups->order(&batch.groups[i - 1], &batch.groups[i]) <= 0);
  }
  if (!in_order)
    qsort_r(groups->sorted, batch.count, sizeof(gl_group *), compare_stably, groups);
}

static void spill(sorter *groups) {
  log_output log;
  sort_kept(groups);
  log_output_start_temporary(&log);
  for (size_t i = 0; i < groups->count; i++)
    log_output_put(&log, groups->sorted[i]);
  store_clear(&groups->kept);
  if (!groups->runs)
    groups->runs = merge_create(groups->input, groups->order);
  merge_add(groups->runs, source_open_temporary(groups->input, log_output_finish(&log)));
}

void sorter_put(sorter *groups, const gl_group *group) {
  if (store_bytes(&groups->kept) >= groups->memory)
    spill(groups);
  store_add(&groups->kept, group);
  groups->records += gl_count_lanes(group->selected);
}

void sorter_start(sorter *groups) {
  if (groups->runs) {
    spill(groups);
    store_free(&groups->kept);
  } else {
    sort_kept(groups);
  }
  sorter_advance(groups);
}

const gl_group *sorter_head(const sorter *groups) {
  return groups->head;
}

void sorter_advance(sorter *groups) {
  if (groups->runs)
    groups->head = merge_next(groups->runs);
  else
    groups->head = groups->next < groups->count ? groups->sorted[groups->next] : NULL;
  groups->passed += groups->head ? gl_count_lanes(groups->head->lanes) : 0;
  if (++groups->next % 4096 == 0)
    console_progress("sorted", groups->passed, groups->records);
}

bool bundle_has_site(const bundle *run, const gl_site *site) {
  for (size_t i = run->sites.count; i-- > 0;)
    if (run->sites.at[i] == site)
      return true;
  return false;
}

void bundle_take(bundle *run, sorter *groups) {
  log_output log;
  gl_group first = *groups->head;
  bundle_clear(run);
  run->input = groups->input;
  for (; groups->head && groups->order(&first, groups->head) == 0; sorter_advance(groups)) {
    if (!run->spilled && store_bytes(&run->kept) >= groups->memory) {
      log_output_start_temporary(&log);
      run->spilled = true;
    }
    if (run->spilled)
      log_output_put(&log, groups->head);
    else
      store_add(&run->kept, groups->head);
    run->lanes |= groups->head->lanes;
    if (!bundle_has_site(run, groups->head->site))
      must_fit(gl_push(&run->sites, groups->head->site));
  }
  if (run->spilled)
    run->descriptor = log_output_finish(&log);
  run->batch = store_batch(&run->kept);
}

void bundle_rewind(bundle *run) {
  source_close(run->rest);
  run->rest = NULL;
  run->next = 0;
}

void bundle_clear(bundle *run) {
  bundle_rewind(run);
  if (run->spilled)
    close(run->descriptor);
  store_clear(&run->kept);
  run->spilled = false;
  run->batch.count = run->sites.count = run->lanes = 0;
}

const gl_group *bundle_next(bundle *run, uint32_t lane) {
  while (run->next < run->batch.count)
    if (run->batch.groups[run->next++].lanes >> lane & 1)
      return &run->batch.groups[run->next - 1];
  if (!run->spilled)
    return NULL;
  if (!run->rest)
    run->rest = source_open_temporary(run->input, fcntl(run->descriptor, F_DUPFD_CLOEXEC, 0));
  const gl_group *group;
  do
    group = source_next(run->rest);
  while (group && !(group->lanes >> lane & 1));
  return group;
}
