#include "dump/pairing/threads.h"

#include "base/hash.h"
#include "base/vector.h"
#include "dump/common/console.h"
#include "dump/common/value.h"

#include <stdlib.h>

enum { MOST_THREADS = 1 << 16 };

/* What two threads share, from the best reason to pair them to the last resort. */
enum { ALL_RECORDS, FIRST_RECORD, FIRST_FORMAT, NOTHING, LIKENESS_COUNT };

typedef struct host_thread {
  int32_t rank;
  uint32_t number, common;
  bool paired;
  uint64_t hashes[LIKENESS_COUNT];
} host_thread;

typedef GL_VECTOR(host_thread *) candidates;

static host_thread *find_thread(const thread_list *list, const gl_group *group) {
  const uint32_t key[] = {(uint32_t)group->rank, group->block[0]};
  return gl_map_find(&list->threads, GL_KEY(key));
}

/* Leaves out what may change between equal runs: addresses and durations. */
static uint64_t hash_values(uint64_t hash, const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  argument_list arguments;
  read_lane(group, 0, arguments);
  for (uint32_t i = 0; site->kind != GPULOG_KIND_SPAN && i < site->argument_count; i++) {
    if (site->types[i] == GPULOG_TYPE_STRING)
      hash = gl_hash_bytes(hash, arguments[i].value.s, arguments[i].length);
    else if (site->types[i] < GPULOG_TYPE_POINTER)
      hash = gl_hash_word(hash, arguments[i].value.u);
  }
  return hash;
}

void threads_observe(thread_list *list, const gl_group *group) {
  uint64_t format = gl_hash_text(0, group->site->is.format);
  uint64_t record = hash_values(format, group);
  host_thread *thread = find_thread(list, group);
  list->too_many |= !thread && list->threads.count == MOST_THREADS;
  if (list->too_many)
    return;
  if (!thread) {
    const uint32_t key[] = {(uint32_t)group->rank, group->block[0]};
    thread = must_put(&list->threads, GL_KEY(key), sizeof *thread);
    *thread = (host_thread){.rank = group->rank,
                            .number = group->block[0],
                            .common = UINT32_MAX - (uint32_t)(list->threads.count - 1),
                            .hashes = {[FIRST_RECORD] = record, [FIRST_FORMAT] = format}};
  }
  thread->hashes[ALL_RECORDS] = gl_hash_word(thread->hashes[ALL_RECORDS], record);
}

typedef struct likeness {
  size_t hash;
  bool any_rank;
} likeness;

static int compare_likeness(const host_thread *a, const host_thread *b, const likeness *by) {
  if (!by->any_rank && a->rank != b->rank)
    return COMPARE(a->rank, b->rank);
  return COMPARE(a->hashes[by->hash], b->hashes[by->hash]);
}

static int compare_candidates(const void *first, const void *second, void *by) {
  const host_thread *a = *(host_thread *const *)first;
  const host_thread *b = *(host_thread *const *)second;
  int order = compare_likeness(a, b, by);
  return order                ? order
         : a->rank != b->rank ? COMPARE(a->rank, b->rank)
                              : COMPARE(a->number, b->number);
}

static void pair_alike(const candidates runs[2], likeness by) {
  host_thread **a = runs[0].at;
  host_thread **b = runs[1].at;
  qsort_r(a, runs[0].count, sizeof(host_thread *), compare_candidates, &by);
  qsort_r(b, runs[1].count, sizeof(host_thread *), compare_candidates, &by);
  for (size_t i = 0, j = 0; i < runs[0].count && j < runs[1].count;) {
    int order = a[i]->paired ? -1 : b[j]->paired ? 1 : compare_likeness(a[i], b[j], &by);
    if (!order) {
      a[i]->paired = b[j]->paired = true;
      b[j]->common = a[i]->number;
    }
    i += order <= 0;
    j += order >= 0;
  }
}

bool threads_match(thread_list lists[2], bool any_rank) {
  if (lists[0].too_many || lists[1].too_many)
    return false;
  candidates runs[2] = {0};
  for (int side = 0; side < 2; side++)
    GL_EACH_VALUE (host_thread, thread, &lists[side].threads)
      must_fit(gl_push(&runs[side], thread));
  for (size_t hash = 0; hash < LIKENESS_COUNT && runs[0].count && runs[1].count; hash++)
    pair_alike(runs, (likeness){hash, any_rank});
  gl_vector_free(&runs[0]);
  gl_vector_free(&runs[1]);
  GL_EACH_VALUE (host_thread, thread, &lists[1].threads)
    if (thread->common != thread->number)
      return true;
  return false;
}

uint32_t threads_common_number(const thread_list *second, const gl_group *group) {
  const host_thread *thread = find_thread(second, group);
  return thread ? thread->common : group->block[0];
}

void threads_free(thread_list *list) {
  gl_map_free(&list->threads);
}
