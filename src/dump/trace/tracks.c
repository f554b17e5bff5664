#include "dump/trace/tracks.h"

#include "base/vector.h"
#include "dump/common/console.h"
#include "dump/common/value.h"

#include <stdlib.h>

/* Far more than a GPU has or a viewer can show. Forgetting them only repeats their names. */
enum { MOST_OWNERS = 1 << 16, MOST_SLOTS = 1024 };

typedef struct slot {
  uint32_t id;
  int64_t busy_until;
} slot;

typedef struct owner {
  uint32_t id;
  GL_VECTOR(slot) slots;
} owner;

/* One warp's events. */
typedef struct stay {
  int64_t from, until;
  size_t first; /* the index of its first group */
} stay;

bool is_span(const gl_group *group) {
  const gl_site_definition *site = &group->site->is;
  return site->kind == GPULOG_KIND_SPAN && site->argument_count &&
         site->types[0] == GPULOG_TYPE_UINT64;
}

int64_t duration_of(const gl_group *group) {
  if (!is_span(group))
    return 0;
  argument_list arguments;
  read_lane(group, lane_of(group), arguments);
  return (int64_t)GL_MIN(arguments[0].value.u, (uint64_t)INT64_MAX);
}

static int compare_stays(const void *first, const void *second) {
  const stay *a = first;
  const stay *b = second;
  return a->from != b->from ? GL_ORDER(a->from, b->from) : GL_ORDER(a->first, b->first);
}

static owner *find_owner(track_table *table, const gl_group *group, uint32_t host_thread,
                         bool *is_new) {
  const uint32_t key[] = {(uint32_t)group->rank, (uint32_t)group->device, group->sm, host_thread};
  owner *found = must_put(&table->owners, GL_KEY(key), sizeof *found);
  *is_new = !found->id;
  if (*is_new)
    found->id = ++table->last_id;
  return found;
}

static track take_track(track_table *table, const gl_group *group, const stay *warp) {
  track taken = {0};
  if (table->owners.count >= MOST_OWNERS) {
    GL_EACH_VALUE (owner, one, &table->owners)
      gl_vector_free(&one->slots);
    gl_map_free(&table->owners);
  }
  owner *sm = find_owner(table, group, 0, &taken.new_process);
  taken.process = sm->id;
  if (group->device == GPULOG_HOST) {
    taken.thread = find_owner(table, group, ~group->block[0], &taken.new_thread)->id;
    return taken;
  }
  size_t count = sm->slots.count;
  while (taken.slot < count && sm->slots.at[taken.slot].busy_until >= warp->from)
    taken.slot++;
  taken.new_thread = taken.slot == count;
  if (taken.slot == MOST_SLOTS)
    sm->slots.count = taken.slot = 0;
  if (taken.new_thread)
    must_fit(gl_push(&sm->slots, (slot){.id = ++table->last_id}));
  slot *free_slot = &sm->slots.at[taken.slot];
  free_slot->busy_until = warp->until;
  taken.thread = free_slot->id;
  return taken;
}

/* Returns how many there are. `firsts` gets, for each group, the first group of its stay. */
static size_t find_stays(gl_batch batch, stay *stays, size_t *firsts) {
  gl_map numbers = {0}; /* of the stays, plus one */
  for (size_t i = 0; i < batch.count; i++) {
    const gl_group *group = &batch.groups[i];
    const uint32_t lane = is_span(group) ? lane_of(group) : 0;
    const uint32_t key[] = {
        (uint32_t)group->rank, (uint32_t)group->device, group->sm,   group->launch, group->block[0],
        group->block[1],       group->block[2],         group->warp, lane};
    size_t *number = must_put(&numbers, GL_KEY(key), sizeof *number);
    if (!*number)
      stays[(*number = numbers.count) - 1] = (stay){INT64_MAX, INT64_MIN, i};
    stay *warp = &stays[*number - 1];
    int64_t start;
    if (__builtin_sub_overflow(group->time_ns, duration_of(group), &start))
      start = INT64_MIN;
    warp->from = GL_MIN(warp->from, start);
    warp->until = GL_MAX(warp->until, group->time_ns);
    firsts[i] = warp->first;
  }
  const size_t count = numbers.count;
  gl_map_free(&numbers);
  return count;
}

track *assign_tracks(track_table *table, gl_batch batch) {
  stay *stays = allocate(batch.count * sizeof *stays);
  size_t *firsts = allocate(batch.count * sizeof *firsts);
  track *tracks = allocate(batch.count * sizeof *tracks);
  const size_t count = find_stays(batch, stays, firsts);
  sort_unless_sorted(stays, count, sizeof *stays, compare_stays);
  for (const stay *warp = stays; warp < stays + count; warp++)
    tracks[warp->first] = take_track(table, &batch.groups[warp->first], warp);
  for (size_t i = 0; i < batch.count; i++)
    if (firsts[i] != i)
      tracks[i] = (track){.process = tracks[firsts[i]].process, .thread = tracks[firsts[i]].thread};
  free(firsts);
  free(stays);
  return tracks;
}
