#include "dump/pairing/launches.h"

#include "dump/common/console.h"
#include "dump/common/value.h"

#include <stdlib.h>

enum { MOST_SIGHTINGS = 1 << 21 };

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
  sighting seen = {group->rank, group->device, group->launch, group->site->index, UINT32_MAX};
  sighting *recent = &list->recent[(seen.launch * 37 + seen.site + (uint32_t)seen.device * 101 +
                                    (uint32_t)seen.rank * 59) %
                                   GL_COUNT(list->recent)];
  if (memcmp(recent, &seen, sizeof seen) == 0)
    return;
  *recent = seen;
  list->too_many = list->sightings.size == MOST_SIGHTINGS * sizeof seen;
  if (!list->too_many)
    gl_buffer_append(&list->sightings, &seen, sizeof seen);
}

gl_group launches_common_place(const launch_list lists[2], const gl_group *group) {
  gl_group place = *group;
  if (!lists[0].several_ranks && !lists[1].several_ranks)
    place.rank = 0;
  if (!lists[0].several_devices && !lists[1].several_devices && place.device != GPULOG_HOST)
    place.device = 0;
  return place;
}

static sighting *first_of(const launch_list *list) {
  return (sighting *)must_hold(&list->sightings);
}

static size_t count_of(const launch_list *list) {
  return list->sightings.size / sizeof(sighting);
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
  return order ? order : COMPARE(a->site, b->site);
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
  return strcmp(either_site(&all[*(const uint32_t *)first])->is.function,
                either_site(&all[*(const uint32_t *)second])->is.function);
}

static uint32_t *join_by_function(const pairing *sites) {
  uint32_t *kernels = allocate(sites->count * sizeof *kernels);
  uint32_t *order = allocate(sites->count * sizeof *order);
  for (uint32_t i = 0; i < sites->count; i++)
    kernels[i] = order[i] = i;
  qsort_r(order, sites->count, sizeof *order, compare_functions, sites->pairs);
  for (size_t i = 1; i < sites->count; i++)
    if (compare_functions(&order[i - 1], &order[i], sites->pairs) == 0)
      join(kernels, order[i - 1], order[i]);
  free(order);
  return kernels;
}

/* Leaves one sighting of each launch, in their order, with one of its pairs of sites. */
static void join_by_launch(launch_list lists[2], int side, const pairing *sites,
                           uint32_t *kernels) {
  sighting *all = first_of(&lists[side]);
  size_t count = count_of(&lists[side]);
  size_t kept = 0;
  for (sighting *one = all; one < all + count; one++) {
    gl_group place =
        launches_common_place(lists, &(gl_group){.rank = one->rank, .device = one->device});
    *one = (sighting){place.rank, place.device, one->launch,
                      (uint32_t)(sites->by_index[side][one->site] - sites->pairs), 0};
  }
  qsort(all, count, sizeof *all, compare_launches);
  for (size_t i = 0; i < count; i++) {
    if (kept && compare_launches(&all[kept - 1], &all[i]) == 0)
      join(kernels, all[kept - 1].site, all[i].site);
    else
      all[kept++] = all[i];
  }
  lists[side].sightings.size = kept * sizeof *all;
}

/* Sets `common` in the second run to its partner's number, and says whether any differs. */
static bool find_partners(launch_list lists[2], uint32_t *kernels) {
  bool shifted = false;
  for (launch_list *list = lists; list < lists + 2; list++) {
    for (sighting *one = first_of(list); one < first_of(list) + count_of(list); one++)
      one->site = kernel_of(kernels, one->site);
    qsort(first_of(list), count_of(list), sizeof(sighting), compare_kernels_then_launches);
  }
  sighting *a = first_of(&lists[0]);
  sighting *b = first_of(&lists[1]);
  for (size_t i = 0, j = 0; i < count_of(&lists[0]) && j < count_of(&lists[1]);) {
    int order = compare_kernels(&a[i], &b[j]);
    if (!order) {
      b[j].common = a[i].launch;
      shifted |= a[i].launch != b[j].launch;
    }
    i += order <= 0;
    j += order >= 0;
  }
  for (launch_list *list = lists; list < lists + 2; list++)
    qsort(first_of(list), count_of(list), sizeof(sighting), compare_launches);
  return shifted;
}

static sighting *find_launch(const launch_list *list, sighting key) {
  return bsearch(&key, first_of(list), count_of(list), sizeof key, compare_launches);
}

/* Numbers the launches in the order of the second run, with each that only the first has before
 * those that followed it there. */
static own_numbers *number_launches(launch_list lists[2]) {
  own_numbers *own = allocate((count_of(&lists[0]) + count_of(&lists[1]) + 1) * sizeof *own);
  sighting *a = first_of(&lists[0]);
  const sighting *a_end = a + count_of(&lists[0]);
  uint32_t count = 0;
  for (sighting *b = first_of(&lists[1]); b < first_of(&lists[1]) + count_of(&lists[1]); b++) {
    const sighting *partner =
        b->common ? find_launch(&lists[0], (sighting){b->rank, b->device, b->common, 0, 0}) : NULL;
    for (; partner && a <= partner; a++)
      own[a->common = ++count][0] = a->launch;
    b->common = partner ? partner->common : ++count;
    own[b->common][1] = b->launch;
  }
  for (; a < a_end; a++)
    own[a->common = ++count][0] = a->launch;
  return own;
}

own_numbers *launches_match(launch_list lists[2], const pairing *sites) {
  if (lists[0].too_many || lists[1].too_many)
    return NULL;
  uint32_t *kernels = join_by_function(sites);
  join_by_launch(lists, 0, sites, kernels);
  join_by_launch(lists, 1, sites, kernels);
  bool shifted = find_partners(lists, kernels);
  free(kernels);
  return shifted ? number_launches(lists) : NULL;
}

uint32_t launches_common_number(const launch_list lists[2], int side, const gl_group *group) {
  gl_group place = launches_common_place(lists, group);
  const sighting *launch =
      find_launch(&lists[side], (sighting){place.rank, place.device, place.launch, 0, 0});
  return launch ? launch->common : 0;
}
