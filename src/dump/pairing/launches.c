#include "dump/pairing/launches.h"

#include "base/hash.h"

enum { MOST_SIGHTINGS = 1 << 21 };

/* A sum, because the order in which names were first marked does not matter. */
static uint64_t hash_marks(const gl_group *group) {
  uint64_t sum = 0;
  for (uint32_t i = 0; i < gl_mark_count(group); i++)
    sum += gl_hash_word(gl_hash_text(0, group->labels->mark_names[i]), (uint64_t)group->marks[i]);
  return sum;
}

void launches_observe(launch_list *list, const gl_group *group) {
  if (is_notice(group))
    return;
  list->several_ranks |= list->has_rank && group->rank != list->rank;
  list->rank = group->rank;
  list->has_rank = true;
  if (group->device == GPULOG_HOST)
    return;
  list->several_devices |= list->has_device && group->device != list->device;
  list->device = group->device;
  list->has_device = true;
  sighting seen = {.rank = group->rank,
                   .device = group->device,
                   .launch = group->launch,
                   .site = group->site->index,
                   .labels = group->labels,
                   .common = UINT32_MAX};
  /* Unlike a hash, this never makes neighbouring launches or sites collide. */
  sighting *recent = &list->recent[(seen.launch * 37 + seen.site + (uint32_t)seen.device * 101 +
                                    (uint32_t)seen.rank * 59) %
                                   GL_COUNT(list->recent)];
  if (memcmp(recent, &seen, offsetof(sighting, order)) == 0)
    return;
  *recent = seen;
  seen.order = (uint32_t)list->sightings.count;
  seen.name = *gl_kernel_of(group) ? gl_hash_text(0, gl_kernel_of(group)) : 0;
  seen.marks = hash_marks(group);
  list->too_many = list->sightings.count == MOST_SIGHTINGS;
  if (!list->too_many)
    must_fit(gl_push(&list->sightings, seen));
}

gpu_place launches_common_place(const launch_list lists[2], int32_t rank, int32_t device) {
  const bool by_device = lists[0].several_devices || lists[1].several_devices;
  return (gpu_place){lists[0].several_ranks || lists[1].several_ranks ? rank : 0,
                     by_device || device == GPULOG_HOST ? device : 0};
}

static int compare_launches(const void *first, const void *second) {
  const sighting *a = first;
  const sighting *b = second;
  const int order =
      a->rank != b->rank ? GL_ORDER(a->rank, b->rank) : GL_ORDER(a->device, b->device);
  return order ? order : GL_ORDER(a->launch, b->launch);
}

/* `kernels` is a forest over the functions, with a tree for each kernel. */
static uint32_t kernel_of(uint32_t *kernels, uint32_t function) {
  while (kernels[function] != function)
    function = kernels[function] = kernels[kernels[function]];
  return function;
}

/* Leaves one sighting of each launch, with its first marks and one of its functions. */
static void join_by_launch(launch_list lists[2], int side, const pairing *sites,
                           uint32_t *kernels) {
  sighting *all = lists[side].sightings.at;
  size_t count = lists[side].sightings.count;
  size_t kept = 0;
  GL_EACH (one, &lists[side].sightings) {
    const gpu_place place = launches_common_place(lists, one->rank, one->device);
    one->rank = place.rank;
    one->device = place.device;
    one->site = sites->by_index[side][one->site]->function;
    one->functions = 1ULL << one->site % 64;
    one->common = 0;
  }
  sort_unless_sorted(all, count, sizeof *all, compare_launches);
  for (size_t i = 0; i < count; i++) {
    if (!kept || compare_launches(&all[kept - 1], &all[i]) != 0) {
      all[kept++] = all[i];
      continue;
    }
    sighting *launch = &all[kept - 1];
    const uint32_t root = kernel_of(kernels, launch->site);
    kernels[root] = kernel_of(kernels, all[i].site);
    launch->functions |= all[i].functions;
    launch->name = GL_MAX(launch->name, all[i].name);
    if (all[i].order < launch->order) {
      launch->order = all[i].order;
      launch->marks = all[i].marks;
    }
  }
  lists[side].sightings.count = kept;
}

/* The set of the hashes of a run's kernels' names, or of its marks' names. */
static gl_map names_in(const gl_site_table *table, bool marks) {
  gl_map names = {0};
  GL_EACH_VALUE (gl_labels, labels, &table->labels) {
    for (uint32_t i = 0; i < (marks ? labels->mark_count : 1); i++) {
      const uint64_t hash = gl_hash_text(0, marks ? labels->mark_names[i] : labels->kernel);
      *(uint64_t *)must_put(&names, GL_KEY(hash), sizeof hash) = hash;
    }
  }
  return names;
}

/* A hash of the set of a run's marks' names. */
static uint64_t marks_in(const gl_site_table *table) {
  gl_map names = names_in(table, true);
  uint64_t sum = 0;
  GL_EACH_VALUE (uint64_t, hash, &names)
    sum += *hash;
  gl_map_free(&names);
  return sum;
}

/* What the other run does not have, perhaps for want of gpulog-run, would leave no partner. */
static void drop_unshared_labels(launch_list *list, const gl_site_table *other, bool same_marks) {
  gl_map names = names_in(other, false);
  GL_EACH (one, &list->sightings) {
    if (!gl_map_find(&names, GL_KEY(one->name)))
      one->name = 0;
    one->marks = same_marks ? one->marks : 0;
  }
  gl_map_free(&names);
}

static sighting *find_launch(const launch_list *list, sighting key) {
  if (!list->sightings.count)
    return NULL;
  return bsearch(&key, list->sightings.at, list->sightings.count, sizeof key, compare_launches);
}

/* Whether launches that count as one nameless kernel are several that share a helper: each logs in
 * a function that not all do, and both runs have as many of each sort. */
static bool share_a_helper(const alike *kernel) {
  uint64_t shared = UINT64_MAX;
  uint64_t balance = 0;
  for (size_t i = 0; i < kernel->runs[0].count; i++) {
    const sighting *a = kernel->runs[0].at[i], *b = kernel->runs[1].at[i];
    shared &= a->functions;
    balance += gl_hash_word(0, a->functions) - gl_hash_word(0, b->functions);
  }
  GL_EACH (item, &kernel->runs[0])
    if (((sighting *)*item)->functions == shared || ((sighting *)*item)->name)
      return false;
  return !balance;
}

static void pair_launches(void *first, void *second) {
  ((sighting *)second)->partner = first;
}

/* Partners have the same marks, or the same functions, or just the same kernel. */
static void pair_within_kernel(alike *kernel) {
  const bool as_many = kernel->runs[0].count == kernel->runs[1].count;
  const bool several = as_many && share_a_helper(kernel);
  gl_map variants = {0};
  for (int side = 0; side < 2; side++) {
    GL_EACH (item, &kernel->runs[side]) {
      const sighting *one = *item;
      const uint64_t variant = !as_many ? one->marks : several ? one->functions : 0;
      add_alike(&variants, GL_KEY(variant), side, *item);
    }
    gl_vector_free(&kernel->runs[side]);
  }
  pair_alike(&variants, false, pair_launches);
}

/* Then each launch is the partner of the one with its number. */
static bool launched_alike(const launch_list lists[2]) {
  bool same = lists[0].sightings.count == lists[1].sightings.count;
  for (size_t i = 0; same && i < lists[0].sightings.count; i++) {
    const sighting *a = &lists[0].sightings.at[i];
    const sighting *b = &lists[1].sightings.at[i];
    same = !compare_launches(a, b) && a->name == b->name && a->site == b->site &&
           a->marks == b->marks && a->functions == b->functions;
  }
  return same;
}

/* True unless the runs' own numbers would pair the same launches. */
static bool find_partners(launch_list lists[2], uint32_t *kernels) {
  for (launch_list *list = lists; list < lists + 2; list++)
    GL_EACH (one, &list->sightings)
      one->site = one->name ? 0 : kernel_of(kernels, one->site);
  if (launched_alike(lists))
    return false;
  gl_map sorts = {0};
  for (int side = 0; side < 2; side++) {
    GL_EACH (one, &lists[side].sightings) {
      const uint64_t key[] = {(uint32_t)one->rank, (uint32_t)one->device, one->name, one->site};
      add_alike(&sorts, GL_KEY(key), side, one);
    }
  }
  GL_EACH_VALUE (alike, kernel, &sorts)
    pair_within_kernel(kernel);
  gl_map_free(&sorts);
  bool shifted = false;
  GL_EACH (b, &lists[1].sightings) {
    shifted |= b->partner ? b->partner->launch != b->launch : find_launch(&lists[0], *b) != NULL;
    lists[1].other_marks += b->partner && b->partner->marks != b->marks;
  }
  return shifted;
}

/* Numbers the launches in the order of the second run, with each that only the first has before
 * those that followed it there. */
static own_numbers *number_launches(launch_list lists[2]) {
  own_numbers *own =
      allocate((lists[0].sightings.count + lists[1].sightings.count + 1) * sizeof *own);
  sighting *a = lists[0].sightings.at;
  const sighting *a_end = a + lists[0].sightings.count;
  uint32_t count = 0;
  GL_EACH (b, &lists[1].sightings) {
    const sighting *partner = b->partner;
    for (; partner && a <= partner; a++)
      own[a->common = ++count][0] = a->launch;
    b->common = partner ? partner->common : ++count;
    own[b->common][1] = b->launch;
  }
  for (; a < a_end; a++)
    own[a->common = ++count][0] = a->launch;
  return own;
}

own_numbers *launches_match(launch_list lists[2], const pairing *sites,
                            const gl_site_table *const tables[2]) {
  if (lists[0].too_many || lists[1].too_many)
    return NULL;
  uint32_t *kernels = allocate(sites->pairs.count * sizeof *kernels);
  for (uint32_t i = 0; i < sites->pairs.count; i++)
    kernels[i] = i;
  bool same_marks = marks_in(tables[0]) == marks_in(tables[1]);
  for (int side = 0; side < 2; side++) {
    join_by_launch(lists, side, sites, kernels);
    drop_unshared_labels(&lists[side], tables[!side], same_marks);
  }
  bool shifted = find_partners(lists, kernels);
  free(kernels);
  return shifted ? number_launches(lists) : NULL;
}

uint32_t launches_common_number(const launch_list lists[2], int side, const gl_group *group) {
  const gpu_place place = launches_common_place(lists, group->rank, group->device);
  const sighting *launch =
      find_launch(&lists[side],
                  (sighting){.rank = place.rank, .device = place.device, .launch = group->launch});
  return launch ? launch->common : 0;
}
