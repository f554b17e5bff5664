#include "dump/findings/tensors.h"

enum { GOOD_ONES = 3, MOST_NAMES = 1 << 18 };

typedef struct known_name {
  int64_t summaries;
  bool was_whole; /* one had no -inf, so a later -inf is no mask's */
} known_name;

void *find_by_tensor_name(gl_map *map, const gl_group *group, int32_t rank, size_t size,
                          size_t most) {
  argument_list arguments;
  read_lane(group, lane_of(group), arguments);
  struct {
    uint32_t site;
    int32_t rank;
    char name[GL_MAX_TENSOR_NAME + 1];
  } key = {group->site->index, rank, ""};
  const size_t length = GL_MIN(arguments[GL_SUMMARY_NAME].length, GL_MAX_TENSOR_NAME);
  memcpy(key.name, arguments[GL_SUMMARY_NAME].value.s, length);
  const gl_key used = {&key, sizeof key - sizeof key.name + length};
  return map->count >= most ? gl_map_find(map, used) : must_put(map, used, size);
}

static void keep(store *records, const gl_group *group) {
  const gl_group one = record_of(group, lane_of(group));
  store_add(records, &one);
}

static void recall_good_ones(gl_map *names, tensor_story *found, recent *kept, const gl_group *bad,
                             const known_name *own) {
  const history past = recent_history(kept);
  const gl_group *chosen[GOOD_ONES + 1];
  size_t count = 0;
  bool seeks_earlier = own && own->summaries;
  for (size_t i = past.count; i-- && (count < GOOD_ONES || seeks_earlier);) {
    const gl_group *group = history_at(&past, i);
    if (group->rank != bad->rank || !gl_is_summary(group->site))
      continue;
    const bool is_earlier =
        seeks_earlier && find_by_tensor_name(names, group, group->rank, 0, 0) == own;
    seeks_earlier &= !is_earlier;
    if (count < GOOD_ONES || is_earlier)
      chosen[count++] = group;
  }
  found->has_earlier = count > GOOD_ONES;
  store_clear(&found->records);
  while (count)
    keep(&found->records, chosen[--count]);
  keep(&found->records, bad);
}

tally elements_of(const gl_group *group) {
  argument_list arguments;
  read_lane(group, lane_of(group), arguments);
  tally all = {.finite = 1};
  for (uint32_t i = 0; i < arguments[GL_SUMMARY_SHAPE].length; i++)
    all.finite *= gpulog_element(&arguments[GL_SUMMARY_SHAPE], i).value.u;
  for (trouble kind = 0; kind < TROUBLES; kind++)
    all.finite -= all.troubles[kind] = arguments[GL_SUMMARY_NANS + kind].value.u;
  return all;
}

/* By the names that gpulog.watch gives. */
static bool is_gradient(const gl_group *group) {
  argument_list arguments;
  read_lane(group, lane_of(group), arguments);
  const char *name = arguments[GL_SUMMARY_NAME].value.s;
  const char *dot = strrchr(name, '.');
  return strcmp(dot ? dot + 1 : name, "grad") == 0 || strstr(name, "Backward");
}

bool tensors_add(tensor_findings *found, recent *kept, const gl_group *group) {
  known_name *own = find_by_tensor_name(&found->names, group, group->rank, sizeof *own, MOST_NAMES);
  const int64_t earlier = own ? own->summaries : 0;
  const int mark = gl_find_mark(group->labels, "step", strlen("step"));
  found->latest = (tensor_step){mark >= 0, mark >= 0 ? group->marks[mark] : earlier};
  const tally all = elements_of(group);
  const bool has_negative = all.troubles[NEGATIVE_INFINITY];
  const trouble kind = all.troubles[NOT_A_NUMBER]              ? NOT_A_NUMBER
                       : all.troubles[POSITIVE_INFINITY]       ? POSITIVE_INFINITY
                       : has_negative && own && own->was_whole ? NEGATIVE_INFINITY
                                                               : TROUBLES;
  found->count += kind != TROUBLES;
  for (size_t i = 0; kind != TROUBLES && i < TENSOR_STORIES; i++) {
    tensor_story *told = &found->stories[i];
    if ((i == FORWARD_TENSOR && is_gradient(group)) || (i == NAN_TENSOR && kind != NOT_A_NUMBER) ||
        !onset_moves(&told->start, group))
      continue;
    told->step = found->latest;
    told->kind = kind;
    recall_good_ones(&found->names, told, kept, group, own);
  }
  if (own)
    *own = (known_name){earlier + 1, own->was_whole || !has_negative};
  return !earlier && has_negative && kind == TROUBLES;
}
