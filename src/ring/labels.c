#include "ring/labels.h"

/* One that is not known takes the place of the one that has been silent for longest. */
static struct gl_known_launch *launch_for(gl_launches *launches, uint32_t grid_id) {
  struct gl_known_launch *set = launches->table[grid_id % GL_LAUNCH_SETS];
  struct gl_known_launch *found = set;
  for (struct gl_known_launch *at = set; at < set + GL_LAUNCH_WAYS && found->grid_id != grid_id;
       at++)
    found = at->grid_id == grid_id || at->used < found->used ? at : found;
  if (found->grid_id != grid_id)
    *found = (struct gl_known_launch){.grid_id = grid_id};
  found->used = ++launches->uses;
  return found;
}

uint32_t gl_launch_number(const gl_launches *launches, uint32_t grid_id) {
  const struct gl_known_launch *set = launches->table[grid_id % GL_LAUNCH_SETS];
  for (const struct gl_known_launch *at = set; at < set + GL_LAUNCH_WAYS; at++)
    if (at->grid_id == grid_id)
      return at->number;
  return 0;
}

static uint64_t move_cursor(const gl_journal *journal, gl_launches *launches, uint32_t channel,
                            gl_provenance from, uint64_t *oldest) {
  uint64_t *cursor = &launches->cursors[channel];
  const uint64_t found = gl_journal_find(journal, channel, *cursor, from.track, from.end, oldest);
  launches->overrun |= *oldest && found == *oldest;
  __atomic_store_n(cursor, found, __ATOMIC_RELAXED);
  return found;
}

bool gl_labels_are_at_risk(const gl_journal *journal, const gl_launches *launches,
                           uint32_t channels) {
  bool any = false;
  for (channels &= gl_journal_used(journal); channels; channels &= channels - 1) {
    const int channel = __builtin_ctz(channels);
    const bool of_launches = channel == GL_LAUNCH_CHANNEL;
    const gl_u64 *count = of_launches ? &journal->launches.count : &journal->marks[channel].count;
    any |= __atomic_load_n(count, __ATOMIC_RELAXED) >
           __atomic_load_n(&launches->cursors[channel], __ATOMIC_RELAXED) +
               (uint64_t)(of_launches ? GL_LAUNCH_NOTES : GL_MARK_NOTES) / 2;
  }
  return any;
}

/* Returns a bit for each name that has a value. `epoch` grows with the marks that have come. */
static uint32_t take_marks(const gl_journal *journal, gl_launches *launches, gl_group *group,
                           gl_provenance from, uint64_t *epoch) {
  uint32_t channels = 0;
  int64_t *value = group->marks;
  for (uint32_t rest = gl_journal_used(journal) & GL_MARK_CHANNELS; rest; rest &= rest - 1) {
    const uint32_t i = (uint32_t)__builtin_ctz(rest);
    uint64_t oldest = 0;
    const uint64_t found = move_cursor(journal, launches, i, from, &oldest);
    *epoch += found;
    if (found > oldest || (!oldest && journal->names[i].has_first)) {
      *value++ = found ? (int64_t)gl_journal_value(journal, i, found - 1) : journal->names[i].first;
      channels |= 1U << i;
    }
  }
  return channels;
}

/* Each replay of a graph has the same grid ids. So an id that comes back is a new launch if
 * `is_new` says so, or if the device has been idle in between. */
static void number_launch(gl_launches *launches, struct gl_known_launch *launch, gl_group *group,
                          bool is_new, int64_t idle_ns) {
  if (!launch->number || is_new || (launch->last_ns <= idle_ns && group->time_ns > idle_ns))
    launch->number = ++launches->count;
  launch->last_ns = GL_MAX(launch->last_ns, group->time_ns);
  group->launch = launch->number;
}

/* These two number the launch, and return its kernel's number. `marks` is how many have come. */
static uint32_t follow_launches(const gl_journal *journal, gl_launches *launches, gl_group *group,
                                gl_provenance from, uint64_t marks, int64_t idle_ns) {
  uint64_t oldest = 0;
  const uint64_t found = gl_journal_used(journal) >> GL_LAUNCH_CHANNEL
                             ? move_cursor(journal, launches, GL_LAUNCH_CHANNEL, from, &oldest)
                             : 0;
  for (uint64_t i = GL_MAX(oldest, launches->notes_taken); i < found; i++) {
    const uint64_t value = gl_journal_value(journal, GL_LAUNCH_CHANNEL, i);
    struct gl_known_launch *noted = launch_for(launches, (uint32_t)(value >> 32));
    noted->number = 0;
    noted->value = value;
  }
  launches->notes_taken = GL_MAX(launches->notes_taken, found);
  struct gl_known_launch *launch = launch_for(launches, group->launch);
  /* One with a note of its own is no replay. */
  number_launch(launches, launch, group, !launch->value && marks > launch->epoch,
                launch->value ? INT64_MIN : idle_ns);
  launch->epoch = GL_MAX(launch->epoch, marks);
  return gl_journal_confirmed(journal, launch->value);
}

static uint32_t follow_replays(const gl_journal *journal, gl_launches *launches, gl_group *group,
                               gl_provenance from, int64_t idle_ns) {
  uint64_t oldest = 0;
  const uint64_t found = move_cursor(journal, launches, GL_LAUNCH_CHANNEL, from, &oldest);
  struct gl_known_launch *launch = launch_for(launches, group->launch);
  /* Each context counts its own ids. */
  bool is_new = !launch->number || (from.kernel && launch->value && launch->value != from.kernel);
  for (uint64_t i = found; !is_new && i > launch->epoch; i--)
    is_new = i <= oldest ||
             gl_journal_replays(journal, gl_journal_value(journal, GL_LAUNCH_CHANNEL, i - 1),
                                launch->grid_id);
  number_launch(launches, launch, group, is_new, idle_ns);
  launch->epoch = GL_MAX(launch->epoch, found);
  launch->value = from.kernel ? from.kernel : launch->value;
  return from.kernel;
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

/* Gives the group the site of that call, and returns the number of the call's kernel. */
static uint32_t place_call(gl_labeller *labeller, gl_group *group, uint32_t number) {
  struct gl_known_call *known =
      &labeller->calls[gl_scramble((uintptr_t)group->site + number) % GL_KNOWN_CALLS];
  if (known->unplaced != group->site || known->number != number) {
    gl_buffer copy = {0};
    const gl_named_call call = gl_journal_call(labeller->journal, number, &copy);
    gl_site_definition placed = group->site->is;
    placed.file = call.file;
    placed.line = call.line;
    placed.function = call.function;
    const gl_site *site = call.line ? gl_site_intern(labeller->sites, &placed) : NULL;
    *known = (struct gl_known_call){group->site, site ? site : group->site, number, call.kernel};
    gl_buffer_free(&copy);
  }
  group->site = known->site;
  return known->kernel;
}

void gl_label(gl_labeller *labeller, gl_launches *launches, gl_group *group, gl_provenance from,
              int64_t idle_ns) {
  const gl_journal *journal = labeller->journal;
  if (from.kernel && group->site->is.is_taken_over)
    from.kernel = place_call(labeller, group, from.kernel);
  uint64_t marks = 0;
  const uint32_t channels = take_marks(journal, launches, group, from, &marks);
  const uint32_t kernel = group->device == GPULOG_HOST ? 0
                          : labeller->is_named
                              ? follow_replays(journal, launches, group, from, idle_ns)
                              : follow_launches(journal, launches, group, from, marks, idle_ns);
  if (!kernel && !channels)
    return;
  group->labels = labels_for(labeller, gl_journal_kernel(journal, kernel), channels);
  if (!group->labels)
    memset(group->marks, 0, sizeof group->marks);
}
