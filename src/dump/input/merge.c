#include "dump/input/merge.h"

#include "dump/common/log_output.h"

enum { MOST_TIERS = 13 }; /* MERGE_WIDTH to this power is more than 64 bits can count */

typedef struct member {
  source *file;
  const gl_group *head;
  unsigned tier; /* how many temporary merges its groups have been through */
} member;

struct merge {
  reading *input;
  group_order *order;
  size_t count, heap_size;
  member members[MOST_TIERS * MERGE_WIDTH]; /* tiers never rise from one to the next */
  member *heap[MOST_TIERS * MERGE_WIDTH];
};

int order_by_time(const gl_group *a, const gl_group *b) {
  return GL_ORDER(a->time_ns, b->time_ns);
}

merge *merge_create(reading *input, group_order *order) {
  return NEW(merge, .input = input, .order = order);
}

void merge_destroy(merge *sources) {
  for (size_t i = 0; sources && i < sources->count; i++)
    source_close(sources->members[i].file);
  free(sources);
}

static void fold_last_tier(merge *sources) {
  merge *tier = merge_create(sources->input, sources->order);
  member *first = &sources->members[sources->count - MERGE_WIDTH];
  memcpy(tier->members, first, MERGE_WIDTH * sizeof *first);
  tier->count = MERGE_WIDTH;
  log_output log;
  log_output_start_temporary(&log);
  for (const gl_group *group; (group = merge_next(tier));)
    log_output_put(&log, group);
  merge_destroy(tier);
  first->file = source_open_temporary(sources->input, log_output_finish(&log));
  first->tier++;
  sources->count -= MERGE_WIDTH - 1;
}

void merge_add(merge *sources, source *file) {
  while (sources->count >= MERGE_WIDTH && sources->members[sources->count - MERGE_WIDTH].tier ==
                                              sources->members[sources->count - 1].tier)
    fold_last_tier(sources);
  sources->members[sources->count++] = (member){.file = file};
}

static bool precedes(const merge *sources, const member *a, const member *b) {
  int order = sources->order(a->head, b->head);
  return order ? order < 0 : a < b;
}

static void sift_down(merge *sources, size_t place) {
  member **heap = sources->heap;
  for (size_t child; (child = 2 * place + 1) < sources->heap_size; place = child) {
    child += child + 1 < sources->heap_size && precedes(sources, heap[child + 1], heap[child]);
    if (!precedes(sources, heap[child], heap[place]))
      return;
    member *lower = heap[place];
    heap[place] = heap[child];
    heap[child] = lower;
  }
}

const gl_group *merge_next(merge *sources) {
  member **heap = sources->heap;
  if (sources->heap_size) {
    if (!(heap[0]->head = source_next(heap[0]->file)))
      heap[0] = heap[--sources->heap_size];
    sift_down(sources, 0);
  } else {
    for (member *one = sources->members; one < sources->members + sources->count; one++)
      if ((one->head = source_next(one->file)))
        heap[sources->heap_size++] = one;
    for (size_t place = sources->heap_size / 2; place-- > 0;)
      sift_down(sources, place);
  }
  if (!sources->heap_size)
    return NULL;
  sources->input->run = source_run(heap[0]->file);
  return heap[0]->head;
}

bool merge_waiting(const merge *sources) {
  for (size_t i = 0; i < sources->count; i++)
    if (source_waiting(sources->members[i].file))
      return true;
  return false;
}
