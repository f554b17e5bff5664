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

typedef struct event {
  uint32_t warp[9]; /* its rank, device, SM, launch, block, warp and lane */
  uint32_t index;   /* of its group */
} event;

/* One warp's events. */
typedef struct stay {
  const event *first, *end;
  int64_t from, until;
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
  read_lane(group, (uint32_t)__builtin_ctz(group->selected), arguments);
  return (int64_t)GL_MIN(arguments[0].value.u, (uint64_t)INT64_MAX);
}

static int compare_warps(const event *a, const event *b) {
  return memcmp(a->warp, b->warp, sizeof a->warp);
}

static int compare_events(const void *first, const void *second) {
  int order = compare_warps(first, second);
  return order ? order : COMPARE(((const event *)first)->index, ((const event *)second)->index);
}

static int compare_stays(const void *first, const void *second) {
  const stay *a = first;
  const stay *b = second;
  return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->first->index, b->first->index);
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
  if (table->owners.count >= MOST_OWNERS)
    track_table_free(table);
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

static event *sort_events(gl_batch batch) {
  event *events = allocate(batch.count * sizeof *events);
  for (uint32_t i = 0; i < batch.count; i++) {
    const gl_group *group = &batch.groups[i];
    uint32_t lane = is_span(group) ? (uint32_t)__builtin_ctz(group->selected) : 0;
    events[i] = (event){{(uint32_t)group->rank, (uint32_t)group->device, group->sm, group->launch,
                         group->block[0], group->block[1], group->block[2], group->warp, lane},
                        i};
  }
  qsort(events, batch.count, sizeof *events, compare_events);
  return events;
}

/* Returns how many there are, in the order that they began. */
static size_t find_stays(gl_batch batch, const event *events, stay *stays) {
  size_t count = 0;
  for (const event *one = events; one < events + batch.count; one++) {
    const gl_group *group = &batch.groups[one->index];
    if (!count || compare_warps(one - 1, one) != 0)
      stays[count++] = (stay){.first = one, .from = INT64_MAX, .until = INT64_MIN};
    stay *warp = &stays[count - 1];
    int64_t start;
    if (__builtin_sub_overflow(group->time_ns, duration_of(group), &start))
      start = INT64_MIN;
    warp->end = one + 1;
    warp->from = GL_MIN(warp->from, start);
    warp->until = GL_MAX(warp->until, group->time_ns);
  }
  qsort(stays, count, sizeof *stays, compare_stays);
  return count;
}

track *assign_tracks(track_table *table, gl_batch batch) {
  event *events = sort_events(batch);
  stay *stays = allocate(batch.count * sizeof *stays);
  track *tracks = allocate(batch.count * sizeof *tracks);
  size_t count = find_stays(batch, events, stays);
  for (const stay *warp = stays; warp < stays + count; warp++) {
    track taken = take_track(table, &batch.groups[warp->first->index], warp);
    for (const event *one = warp->first; one < warp->end; one++) {
      tracks[one->index] = taken;
      taken.new_process = taken.new_thread = false;
    }
  }
  free(events);
  free(stays);
  return tracks;
}

void track_table_free(track_table *table) {
  GL_EACH_VALUE (owner, one, &table->owners)
    gl_vector_free(&one->slots);
  gl_map_free(&table->owners);
}
