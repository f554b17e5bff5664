
#include "base/hash.h"
#include "dump/pairing/pairing.h"

enum { MOST_THREADS = 1 << 16 };

/* What two threads share, from the best reason to pair them to the last resort. */
enum { ALL_RECORDS, FIRST_RECORD, FIRST_FORMAT, NOTHING, LIKENESS_COUNT };

typedef struct host_thread {
  int32_t rank;
  uint32_t number, common;
  bool paired;
  int side;
  uint64_t hashes[LIKENESS_COUNT];
} host_thread;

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

static int compare_threads(const void *first, const void *second) {
  const host_thread *a = *(host_thread *const *)first;
  const host_thread *b = *(host_thread *const *)second;
  return a->rank != b->rank ? GL_ORDER(a->rank, b->rank) : GL_ORDER(a->number, b->number);
}

static void pair_threads(void *first, void *second) {
  host_thread *a = first, *b = second;
  a->paired = b->paired = true;
  b->common = a->number;
}

bool threads_match(thread_list lists[2], bool any_rank) {
  if (lists[0].too_many || lists[1].too_many)
    return false;
  SCOPED GL_VECTOR(host_thread *) all = {0};
  for (int side = 0; side < 2; side++) {
    GL_EACH_VALUE (host_thread, thread, &lists[side].threads) {
      thread->side = side;
      must_fit(gl_push(&all, thread));
    }
  }
  gl_sort(&all, compare_threads);
  for (size_t likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
    gl_map sorts = {0};
    GL_EACH (one, &all) {
      const uint64_t key[] = {any_rank ? 0 : (uint32_t)(*one)->rank, (*one)->hashes[likeness]};
      if (!(*one)->paired)
        add_alike(&sorts, GL_KEY(key), (*one)->side, *one);
    }
    pair_alike(&sorts, false, pair_threads);
  }
  GL_EACH_VALUE (host_thread, thread, &lists[1].threads)
    if (thread->common != thread->number)
      return true;
  return false;
}

uint32_t threads_common_number(const thread_list *second, const gl_group *group) {
  const host_thread *thread = find_thread(second, group);
  return thread ? thread->common : group->block[0];
}
