#include "ring/labels.h"

/* One that is not known takes the place of the one that has been silent for longest. */
static struct gl_launch *launch_for(gl_launches *launches, uint32_t grid_id) {
  struct gl_launch *set = launches->table[grid_id % GL_LAUNCH_SETS];
  struct gl_launch *found = set;
  for (struct gl_launch *at = set; at < set + GL_LAUNCH_WAYS && found->grid_id != grid_id; at++)
    found = at->grid_id == grid_id || at->used < found->used ? at : found;
  if (found->grid_id != grid_id)
    *found = (struct gl_launch){.grid_id = grid_id};
  found->used = ++launches->uses;
  return found;
}

static uint64_t move_cursor(const gl_journal *journal, gl_launches *launches, uint32_t channel,
                            uint32_t track, uint64_t end, uint64_t *oldest) {
  uint64_t *cursor = &launches->cursors[channel];
  const uint64_t found = gl_journal_find(journal, channel, *cursor, track, end, oldest);
  launches->overrun |= *oldest && found == *oldest;
  __atomic_store_n(cursor, found, __ATOMIC_RELAXED);
  return found;
}

bool gl_labels_are_at_risk(const gl_journal *journal, const gl_launches *launches,
                           uint32_t channel) {
  const bool of_launches = channel == GL_LAUNCH_CHANNEL;
  const gl_u64 *count = of_launches ? &journal->launches.count : &journal->marks[channel].count;
  return __atomic_load_n(count, __ATOMIC_RELAXED) >
         __atomic_load_n(&launches->cursors[channel], __ATOMIC_RELAXED) +
             (uint64_t)(of_launches ? GL_LAUNCH_NOTES : GL_MARK_NOTES) / 4 * 3;
}

static void take_launch_notes(const gl_journal *journal, gl_launches *launches, uint32_t track,
                              uint64_t end) {
  uint64_t oldest = 0;
  const uint64_t found = move_cursor(journal, launches, GL_LAUNCH_CHANNEL, track, end, &oldest);
  for (uint64_t i = GL_MAX(oldest, launches->notes_taken); i < found; i++) {
    const uint64_t value = gl_journal_value(journal, GL_LAUNCH_CHANNEL, i);
    struct gl_launch *launch =
        (uint32_t)value ? launch_for(launches, (uint32_t)(value >> 32)) : NULL;
    if (launch) {
      launch->number = 0;
      launch->value = value;
    }
    launches->restarts += !launch;
  }
  launches->notes_taken = GL_MAX(launches->notes_taken, found);
}

/* Returns a bit for each name that has a value. `epoch` grows with the marks that have come. */
static uint32_t take_marks(const gl_journal *journal, uint32_t used, gl_launches *launches,
                           gl_group *group, uint32_t track, uint64_t end, uint64_t *epoch) {
  uint32_t channels = 0;
  int64_t *value = group->marks;
  for (uint32_t rest = used % (1 << GPULOG_MAX_MARKS); rest; rest &= rest - 1) {
    const uint32_t i = (uint32_t)__builtin_ctz(rest);
    uint64_t oldest = 0;
    const uint64_t found = move_cursor(journal, launches, i, track, end, &oldest);
    *epoch += found;
    if (found > oldest || (!oldest && journal->names[i].has_first)) {
      *value++ = found ? (int64_t)gl_journal_value(journal, i, found - 1) : journal->names[i].first;
      channels |= 1U << i;
    }
  }
  return channels;
}

/* Each replay of a graph has the same grid ids. So one that comes back after a mark, a graph's
 * start or an idle device is a new launch, unless it has notes of its own to say so. */
static uint64_t number_launch(gl_launches *launches, gl_group *group, uint64_t epoch,
                              int64_t idle_ns) {
  struct gl_launch *launch = launch_for(launches, group->launch);
  const bool came_back =
      epoch > launch->epoch || (launch->last_ns <= idle_ns && group->time_ns > idle_ns);
  if (!launch->number || (came_back && !launch->value))
    launch->number = ++launches->count;
  launch->epoch = GL_MAX(launch->epoch, epoch);
  launch->last_ns = GL_MAX(launch->last_ns, group->time_ns);
  group->launch = launch->number;
  return launch->value;
}

static const gl_labels *labels_for(gl_labeller *labeller, const char *kernel, uint32_t channels) {
  struct gl_known_labels *known =
      &labeller->known[gl_scramble((uintptr_t)kernel + channels) % GL_KNOWN_LABELS];
  if (known->kernel == kernel && known->channels == channels)
    return known->labels;
  gl_labels wanted = {.kernel = kernel};
  for (uint32_t rest = channels; rest; rest &= rest - 1)
    wanted.mark_names[wanted.mark_count++] = labeller->journal->names[__builtin_ctz(rest)].text;
  *known = (struct gl_known_labels){kernel, channels, gl_labels_intern(labeller->sites, &wanted)};
  return known->labels;
}

void gl_label(gl_labeller *labeller, gl_launches *launches, gl_group *group, uint32_t track,
              uint64_t end, int64_t idle_ns) {
  const gl_journal *journal = labeller->journal;
  const uint32_t used = gl_journal_used(journal);
  if (used >> GL_LAUNCH_CHANNEL)
    take_launch_notes(journal, launches, track, end);
  uint64_t epoch = launches->restarts;
  const uint32_t channels = take_marks(journal, used, launches, group, track, end, &epoch);
  const uint64_t value =
      group->device == GPULOG_HOST ? 0 : number_launch(launches, group, epoch, idle_ns);
  if (!value && !channels)
    return;
  group->labels = labels_for(labeller, value ? gl_journal_kernel(journal, value) : "", channels);
  if (!group->labels)
    memset(group->marks, 0, sizeof group->marks);
}
