#include "dump/pairing/threads.h"

#include "dump/common/console.h"
#include "dump/common/value.h"

#include <search.h>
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

static int compare_threads(const void *first, const void *second) {
  const host_thread *a = first;
  const host_thread *b = second;
  return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->number, b->number);
}

static host_thread *find_thread(const thread_list *list, const gl_group *group) {
  host_thread key = {.rank = group->rank, .number = group->block[0]};
  host_thread **known = tfind(&key, &list->tree, compare_threads);
  return known ? *known : NULL;
}

static size_t count_of(const thread_list *list) {
  return list->threads.size / sizeof(host_thread *);
}

/* Leaves out what may change between equal runs: addresses and durations. */
static uint64_t hash_values(uint64_t hash, const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  argument_list arguments;
  read_lane(group, 0, arguments);
  for (uint32_t i = 0; site->kind != GPULOG_KIND_SPAN && i < site->argument_count; i++) {
    if (site->types[i] == GPULOG_TYPE_STRING)
      hash = hash_bytes(hash, arguments[i].value.s, arguments[i].length);
    else if (site->types[i] < GPULOG_TYPE_POINTER)
      hash = hash_bytes(hash, &arguments[i].value.u, sizeof(uint64_t));
  }
  return hash;
}

void threads_observe(thread_list *list, const gl_group *group) {
  uint64_t format = hash_text(0, group->site->is.format);
  uint64_t record = hash_values(format, group);
  host_thread *thread = find_thread(list, group);
  list->too_many |= !thread && count_of(list) == MOST_THREADS;
  if (list->too_many)
    return;
  if (!thread) {
    thread = allocate(sizeof *thread);
    *thread = (host_thread){.rank = group->rank,
                            .number = group->block[0],
                            .common = UINT32_MAX - (uint32_t)count_of(list),
                            .hashes = {[FIRST_RECORD] = record, [FIRST_FORMAT] = format}};
    must_have(tsearch(thread, &list->tree, compare_threads));
    gl_buffer_append(&list->threads, &thread, sizeof(host_thread *));
  }
  thread->hashes[ALL_RECORDS] = hash_bytes(thread->hashes[ALL_RECORDS], &record, sizeof record);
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
  return order ? order : compare_threads(a, b);
}

static void pair_alike(thread_list lists[2], likeness by) {
  host_thread **a = (host_thread **)must_hold(&lists[0].threads);
  host_thread **b = (host_thread **)must_hold(&lists[1].threads);
  qsort_r(a, count_of(&lists[0]), sizeof(host_thread *), compare_candidates, &by);
  qsort_r(b, count_of(&lists[1]), sizeof(host_thread *), compare_candidates, &by);
  for (size_t i = 0, j = 0; i < count_of(&lists[0]) && j < count_of(&lists[1]);) {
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
  for (size_t hash = 0; hash < LIKENESS_COUNT; hash++)
    pair_alike(lists, (likeness){hash, any_rank});
  host_thread **second = (host_thread **)must_hold(&lists[1].threads);
  for (size_t i = 0; i < count_of(&lists[1]); i++)
    if (second[i]->common != second[i]->number)
      return true;
  return false;
}

uint32_t threads_common_number(const thread_list *second, const gl_group *group) {
  const host_thread *thread = find_thread(second, group);
  return thread ? thread->common : group->block[0];
}

void threads_free(thread_list *list) {
  tdestroy(list->tree, free);
  gl_buffer_free(&list->threads);
}
