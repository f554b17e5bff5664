#include "dump/pairing/launches.h"

#include "base/hash.h"
#include "dump/common/console.h"
#include "dump/common/value.h"

#include <stdlib.h>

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

gl_group launches_common_place(const launch_list lists[2], const gl_group *group) {
  gl_group place = *group;
  if (!lists[0].several_ranks && !lists[1].several_ranks)
    place.rank = 0;
  if (!lists[0].several_devices && !lists[1].several_devices && place.device != GPULOG_HOST)
    place.device = 0;
  return place;
}

static int compare_devices(const sighting *a, const sighting *b) {
  return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->device, b->device);
}

static int compare_launches(const void *first, const void *second) {
  const sighting *a = first;
  const sighting *b = second;
  int order = compare_devices(a, b);
  return order ? order : COMPARE(a->launch, b->launch);
}

static int compare_kernels(const sighting *a, const sighting *b) {
  int order = compare_devices(a, b);
  if (order || (order = COMPARE(a->name, b->name)) || (order = COMPARE(a->site, b->site)))
    return order;
  return COMPARE(a->variant, b->variant);
}

static int compare_kernels_then_launches(const void *first, const void *second) {
  int order = compare_kernels(first, second);
  return order ? order : compare_launches(first, second);
}

/* `kernels` is a forest over the pairs of sites, with a tree for each kernel. */
static uint32_t kernel_of(uint32_t *kernels, uint32_t pair) {
  while (kernels[pair] != pair)
    pair = kernels[pair] = kernels[kernels[pair]];
  return pair;
}

static void join(uint32_t *kernels, uint32_t a, uint32_t b) {
  uint32_t root = kernel_of(kernels, a);
  kernels[root] = kernel_of(kernels, b);
}

static int compare_functions(const void *first, const void *second, void *pairs) {
  const site_pair *all = pairs;
  const gl_site_definition *a = &either_site(&all[*(const uint32_t *)first])->is;
  const gl_site_definition *b = &either_site(&all[*(const uint32_t *)second])->is;
  int order = strcmp(a->function, b->function);
  return order ? order : strcmp(a->template_arguments, b->template_arguments);
}

/* Also numbers each pair's function, in `functions`. */
static uint32_t *join_by_function(const pairing *sites, uint32_t *functions) {
  uint32_t *kernels = allocate(sites->count * sizeof *kernels);
  uint32_t *order = allocate(sites->count * sizeof *order);
  for (uint32_t i = 0; i < sites->count; i++)
    kernels[i] = order[i] = i;
  qsort_r(order, sites->count, sizeof *order, compare_functions, sites->pairs);
  for (size_t i = 1; i < sites->count; i++) {
    bool same = compare_functions(&order[i - 1], &order[i], sites->pairs) == 0;
    functions[order[i]] = functions[order[i - 1]] + !same;
    if (same)
      join(kernels, order[i - 1], order[i]);
  }
  free(order);
  return kernels;
}

/* Leaves one sighting of each launch, with its first marks and one of its pairs of sites. */
static void join_by_launch(launch_list lists[2], int side, const pairing *sites,
                           const uint32_t *functions, uint32_t *kernels) {
  sighting *all = lists[side].sightings.at;
  size_t count = lists[side].sightings.count;
  size_t kept = 0;
  GL_EACH (one, &lists[side].sightings) {
    gl_group place =
        launches_common_place(lists, &(gl_group){.rank = one->rank, .device = one->device});
    one->rank = place.rank;
    one->device = place.device;
    one->site = (uint32_t)(sites->by_index[side][one->site] - sites->pairs);
    one->functions = 1ULL << functions[one->site] % 64;
    one->common = 0;
  }
  sort_unless_sorted(all, count, sizeof *all, compare_launches);
  for (size_t i = 0; i < count; i++) {
    if (!kept || compare_launches(&all[kept - 1], &all[i]) != 0) {
      all[kept++] = all[i];
      continue;
    }
    sighting *launch = &all[kept - 1];
    join(kernels, launch->site, all[i].site);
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
static bool share_a_helper(const sighting *a, const sighting *b, size_t count) {
  uint64_t shared = UINT64_MAX;
  uint64_t balance = 0;
  for (size_t i = 0; i < count; i++) {
    shared &= a[i].functions;
    balance += gl_hash_word(0, a[i].functions);
    balance -= gl_hash_word(0, b[i].functions);
  }
  for (size_t i = 0; i < count; i++)
    if (a[i].functions == shared)
      return false;
  return !a->name && !balance;
}

static size_t launches_of_kernel(const launch_list *list, size_t first) {
  const sighting *all = list->sightings.at;
  size_t end = first + 1;
  while (end < list->sightings.count && compare_kernels(&all[first], &all[end]) == 0)
    end++;
  return end - first;
}

static void sort_by_kernel(launch_list lists[2]) {
  for (launch_list *list = lists; list < lists + 2; list++)
    gl_sort(&list->sightings, compare_kernels_then_launches);
}

static void choose_variants(launch_list lists[2]) {
  sort_by_kernel(lists);
  for (size_t i = 0, j = 0; i < lists[0].sightings.count && j < lists[1].sightings.count;) {
    sighting *runs[2] = {lists[0].sightings.at + i, lists[1].sightings.at + j};
    int order = compare_kernels(runs[0], runs[1]);
    size_t counts[2] = {order <= 0 ? launches_of_kernel(&lists[0], i) : 0,
                        order >= 0 ? launches_of_kernel(&lists[1], j) : 0};
    bool several = counts[0] == counts[1] && share_a_helper(runs[0], runs[1], counts[0]);
    for (int side = 0; side < 2; side++)
      for (sighting *one = runs[side]; one < runs[side] + counts[side]; one++)
        one->variant = counts[0] != counts[1] ? one->marks : several ? one->functions : 0;
    i += counts[0];
    j += counts[1];
  }
}

/* Then each launch is the partner of the one with its number, whatever its variant. */
static bool launched_alike(const launch_list lists[2]) {
  bool alike = lists[0].sightings.count == lists[1].sightings.count;
  for (size_t i = 0; alike && i < lists[0].sightings.count; i++) {
    const sighting *a = &lists[0].sightings.at[i];
    const sighting *b = &lists[1].sightings.at[i];
    alike = !compare_kernels_then_launches(a, b) && a->marks == b->marks &&
            a->functions == b->functions;
  }
  return alike;
}

/* Sets `common` in the second run to its partner's number. True unless the runs' own numbers would
 * pair the same launches. */
static bool find_partners(launch_list lists[2], uint32_t *kernels) {
  bool shifted = false;
  for (launch_list *list = lists; list < lists + 2; list++)
    GL_EACH (one, &list->sightings)
      one->site = one->name ? 0 : kernel_of(kernels, one->site);
  if (launched_alike(lists))
    return false;
  choose_variants(lists);
  sort_by_kernel(lists);
  sighting *a = lists[0].sightings.at;
  sighting *b = lists[1].sightings.at;
  for (size_t i = 0, j = 0; i < lists[0].sightings.count && j < lists[1].sightings.count;) {
    int order = compare_kernels(&a[i], &b[j]);
    if (!order) {
      b[j].common = a[i].launch;
      shifted |= a[i].launch != b[j].launch;
      lists[1].other_marks += a[i].marks != b[j].marks;
    }
    i += order <= 0;
    j += order >= 0;
  }
  for (launch_list *list = lists; list < lists + 2; list++)
    gl_sort(&list->sightings, compare_launches);
  for (size_t j = 0; j < lists[1].sightings.count; j++)
    shifted |= !b[j].common && find_launch(&lists[0], b[j]);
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
    const sighting *partner =
        b->common
            ? find_launch(&lists[0],
                          (sighting){.rank = b->rank, .device = b->device, .launch = b->common})
            : NULL;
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
  uint32_t *functions = allocate(sites->count * sizeof *functions);
  uint32_t *kernels = join_by_function(sites, functions);
  bool same_marks = marks_in(tables[0]) == marks_in(tables[1]);
  for (int side = 0; side < 2; side++) {
    join_by_launch(lists, side, sites, functions, kernels);
    drop_unshared_labels(&lists[side], tables[!side], same_marks);
  }
  bool shifted = find_partners(lists, kernels);
  free(kernels);
  free(functions);
  return shifted ? number_launches(lists) : NULL;
}

uint32_t launches_common_number(const launch_list lists[2], int side, const gl_group *group) {
  gl_group place = launches_common_place(lists, group);
  const sighting *launch = find_launch(
      &lists[side], (sighting){.rank = place.rank, .device = place.device, .launch = place.launch});
  return launch ? launch->common : 0;
}
