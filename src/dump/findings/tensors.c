#include "dump/findings/tensors.h"

#include "dump/common/console.h"
#include "dump/common/value.h"

enum { GOOD_ONES = 3, MOST_NAMES = 1 << 18 };

typedef struct known_name {
  int64_t summaries;
  bool was_whole; /* one had no -inf, so a later -inf is no mask's */
} known_name;

typedef struct known_rank {
  const known_name *input; /* of the first model, if several are watched */
} known_rank;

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

static void recall_good_ones(tensor_findings *found, recent *kept, const gl_group *bad,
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
        seeks_earlier && find_by_tensor_name(&found->names, group, group->rank, 0, 0) == own;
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

static tensor_step step_of(tensor_findings *found, const gl_group *group, const char *name,
                           const known_name *own) {
  known_rank *rank = must_put(&found->ranks, GL_KEY(group->rank), sizeof *rank);
  if (!rank->input && strcmp(name, "input") == 0)
    rank->input = own;
  const int mark = gl_find_mark(group->labels, "step", strlen("step"));
  if (mark >= 0)
    return (tensor_step){STEP_MARKED, group->marks[mark]};
  if (rank->input)
    return (tensor_step){STEP_COUNTED, rank->input->summaries - (own != rank->input)};
  return (tensor_step){STEP_UNKNOWN, own ? own->summaries : 0};
}

void tensors_add(tensor_findings *found, recent *kept, const gl_group *group) {
  if (!gl_is_summary(group->site))
    return;
  argument_list arguments;
  read_lane(group, lane_of(group), arguments);
  known_name *own = find_by_tensor_name(&found->names, group, group->rank, sizeof *own, MOST_NAMES);
  found->latest = step_of(found, group, arguments[GL_SUMMARY_NAME].value.s, own);
  const bool has_negative = arguments[GL_SUMMARY_NEG_INFS].value.u;
  const trouble kind = arguments[GL_SUMMARY_NANS].value.u      ? NOT_A_NUMBER
                       : arguments[GL_SUMMARY_INFS].value.u    ? POSITIVE_INFINITY
                       : has_negative && own && own->was_whole ? NEGATIVE_INFINITY
                                                               : TROUBLES;
  found->count += kind != TROUBLES;
  if (kind != TROUBLES && onset_moves(&found->start, group)) {
    found->step = found->latest;
    found->kind = kind;
    recall_good_ones(found, kept, group, own);
  }
  if (own)
    *own = (known_name){own->summaries + 1, own->was_whole || !has_negative};
}

void tensors_free(tensor_findings *found) {
  gl_map_free(&found->names);
  gl_map_free(&found->ranks);
  store_free(&found->records);
}
