#include "ring/ring.h"

#include "base/thread.h"
#include "ring/early.h"
#include "ring/packet.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int gl_ring_open(gl_ring *ring, gl_shape shape, int descriptor, gl_site_table *sites) {
  *ring = (gl_ring){
      .shape = shape, .sites = sites, .lock = PTHREAD_MUTEX_INITIALIZER, .spool.number = -1};
  int error = gl_memory_open(&ring->memory, shape, descriptor);
  ring->labeller = (gl_labeller){ring->memory.journal, sites, .is_named = shape.flags & GL_NAMED};
  if (!error && !(ring->cells = calloc(GL_CELLS, sizeof *ring->cells)))
    error = ENOMEM;
  return error;
}

static void free_tracks(gl_ring *ring) {
  for (int i = 0; i < GL_TRACKS; i++) {
    gl_buffer_free(&ring->tracks[i].bytes);
    gl_buffer_free(&ring->tracks[i].earlier_bytes);
    gl_vector_free(&ring->tracks[i].entries);
  }
}

void gl_ring_close(gl_ring *ring) {
  free_tracks(ring);
  gl_early_free(&ring->early);
  free(ring->cells);
  if (ring->memory.progress && ring->spool.number >= 0)
    close(gl_kept_number(ring->spool));
  gl_memory_close(&ring->memory);
}

static bool copy_control(const gl_ring *ring, size_t offset, void *out, size_t size) {
  if (!ring->memory.control)
    return ring->fetch(ring->context, offset, out, size);
  gl_copy_live(out, (const char *)ring->memory.control + offset, size);
  return true;
}

static bool copy_tallies(const gl_ring *ring, gl_snapshot *snapshot) {
  snapshot->tallies = malloc(sizeof *snapshot->tallies);
  snapshot->out_of_memory = !snapshot->tallies;
  return snapshot->tallies && copy_control(ring, offsetof(gl_control, tallies), snapshot->tallies,
                                           sizeof *snapshot->tallies);
}

/* A kernel's stray stores can reach the control like any other memory. Writers that wait have their
 * positions already, but a GPU does not hold a million of them. */
static bool heads_possible(const gl_ring *ring, const gl_totals *totals) {
  for (uint32_t i = 0; i < GL_TRACKS; i++) {
    const uint64_t head = totals->head[i].value;
    uint64_t most = gl_ring_delivered(ring, i) + gl_track_capacity(ring->shape, i);
    if (i == GL_MAIN_TRACK && !(ring->shape.flags & GL_DROP))
      most = ring->shape.flags & GL_OVERWRITE
                 ? UINT64_MAX
                 : gl_ring_tail(ring) + ((uint64_t)GL_MAX_PACKET << 20);
    if (head % GL_UNIT || head > most)
      return false;
  }
  return true;
}

bool gl_ring_take_snapshot(const gl_ring *ring, gl_snapshot *snapshot) {
  *snapshot = (gl_snapshot){0};
  gl_totals totals;
  /* Where every record is counted, the counts come first: each then lies below the head. */
  bool read = (!(ring->shape.flags & GL_OVERWRITE) || copy_tallies(ring, snapshot)) &&
              copy_control(ring, offsetof(gl_control, totals), &totals, sizeof totals);
  if (read && !snapshot->tallies && (totals.head[GL_REFUSED].value || totals.skipped.value))
    read = copy_tallies(ring, snapshot);
  snapshot->damaged = read && !heads_possible(ring, &totals);
  if (!read || snapshot->damaged) {
    free(snapshot->tallies);
    snapshot->tallies = NULL;
    return false;
  }
  snapshot->has_counters = true;
  snapshot->lost_bytes = totals.head[GL_REFUSED].value;
  snapshot->skipped = totals.skipped.value;
  for (int i = 0; i < GL_TRACKS; i++)
    snapshot->head[i] = totals.head[i].value;
  return true;
}

void gl_ring_begin(gl_ring *ring, const gl_snapshot *snapshot) {
  uint64_t delivered = gl_ring_delivered(ring, GL_MAIN_TRACK);
  /* Buffers remember a failure. */
  if (ring->out_of_memory)
    free_tracks(ring);
  ring->has_counters = snapshot->has_counters;
  ring->without_cuda = snapshot->without_cuda;
  ring->failed = false;
  ring->out_of_memory = snapshot->out_of_memory;
  ring->unreadable = 0;
  ring->backlog = GL_MAX(snapshot->head[GL_MAIN_TRACK], delivered) - delivered;
  gl_timeline_calibrate(&ring->memory.progress->timeline, snapshot->clock);
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    gl_track_begin(ring, i, snapshot);
  gl_early_begin(ring);
}

static gl_entry *next_of(const gl_track *track) {
  return track->taken < track->entries.count ? &track->entries.at[track->taken] : NULL;
}

static bool track_starved(const gl_track *track) {
  return !track->done && !next_of(track);
}

bool gl_ring_starved(const gl_ring *ring) {
  for (int i = 0; i < GL_TRACKS; i++)
    if (track_starved(&ring->tracks[i]))
      return true;
  return false;
}

void gl_ring_refill(gl_ring *ring) {
  for (uint32_t i = 0; i < GL_TRACKS; i++) {
    gl_track *track = &ring->tracks[i];
    if (track_starved(track) && track->taken) {
      gl_buffer in_use = track->bytes;
      track->bytes = track->earlier_bytes;
      track->earlier_bytes = in_use;
    }
    while (track_starved(track))
      gl_track_refill(ring, i);
  }
}

/* An unfinished error, or one behind it, may belong before anything in the main track. */
static bool awaits_reserved(const gl_ring *ring) {
  for (int i = GL_MAIN_TRACK + 1; ring->has_counters && i < GL_TRACKS; i++)
    if (ring->tracks[i].done && ring->tracks[i].cursor < ring->tracks[i].head)
      return true;
  return false;
}

const gl_entry *gl_ring_peek(gl_ring *ring) {
  if (gl_ring_starved(ring) || awaits_reserved(ring))
    return NULL;
  const gl_track *main = &ring->tracks[GL_MAIN_TRACK];
  gl_entry *next = next_of(main);
  /* While writers live, a hole in the main track may yet be filled. */
  uint64_t reached = next                          ? next->order
                     : main->settled == UINT64_MAX ? UINT64_MAX
                                                   : main->cursor - main->gap;
  /* Backwards, so that at one place an error comes before an assert, which ends its thread. */
  for (int i = GL_TRACKS - 1; i > GL_MAIN_TRACK; i--) {
    gl_entry *reserved = next_of(&ring->tracks[i]);
    if (reserved && reserved->order <= reached) {
      next = reserved;
      reached = reserved->order;
    }
  }
  next = gl_early_before(ring, next);
  /* Only here do the tracks come in one order. */
  if (next && !next->labelled) {
    gl_progress *progress = ring->memory.progress;
    gl_label(&ring->labeller, &progress->launches, &next->group,
             (gl_provenance){next->track, next->kernel, next->end}, progress->timeline.idle_ns);
    next->labelled = true;
  }
  return next;
}

void gl_ring_take(gl_ring *ring, const gl_entry *entry) {
  gl_progress *progress = ring->memory.progress;
  if (ring->early.taken < ring->early.entries.count &&
      entry == &ring->early.entries.at[ring->early.taken]) {
    ring->early.taken++;
    return;
  }
  ring->tracks[entry->track].taken++;
  ring->tracks[entry->track].taken_to = entry->end;
  if (ring->shape.flags & GL_OVERWRITE && entry->end > progress->received_to[entry->track]) {
    progress->received[entry->cell] += gl_count_lanes(entry->group.lanes);
    progress->received_to[entry->track] = entry->end;
  }
}

void gl_ring_release(gl_ring *ring, uint32_t track, uint64_t end) {
  if (end <= gl_ring_delivered(ring, track))
    return;
  __atomic_store_n(&ring->memory.progress->delivered[track], end, __ATOMIC_RELEASE);
  if (track == GL_MAIN_TRACK && gl_writers_wait(ring->shape))
    gl_ring_grant(ring);
}

bool gl_ring_is_behind(const gl_ring *ring, const uint64_t heads[GL_TRACKS]) {
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    if (gl_ring_delivered(ring, i) < heads[i])
      return true;
  return false;
}

bool gl_ring_may_have_news(const gl_ring *ring, bool for_drain) {
  const gl_progress *progress = ring->memory.progress;
  /* The host's own ring has its head at hand, and a writer may be busy beyond that. */
  if (ring->shape.device == GPULOG_HOST)
    return __atomic_load_n(&ring->memory.control->totals.head[GL_MAIN_TRACK].value,
                           __ATOMIC_RELAXED) > gl_ring_delivered(ring, GL_MAIN_TRACK);
  bool any = !ring->memory.store || ring->early.has_news || ring->shape.flags & GL_OVERWRITE ||
             gl_ring_tail(ring) > gl_ring_delivered(ring, GL_MAIN_TRACK);
  for (uint32_t i = 0; !any && i < GL_TRACKS; i++) {
    const uint64_t at = gl_ring_delivered(ring, i);
    _Alignas(8) uint32_t header[GL_HEADER_WORDS];
    gl_ring_copy_from_host(ring, i, at, header, sizeof header);
    any = gl_packet_plausible(header, at) ||
          (for_drain && at != __atomic_load_n(&progress->drained[i], __ATOMIC_RELAXED));
  }
  return any;
}

void gl_ring_mark_drained(gl_ring *ring, int64_t idle_ns) {
  gl_progress *progress = ring->memory.progress;
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    __atomic_store_n(&progress->drained[i], progress->delivered[i], __ATOMIC_RELAXED);
  progress->lost_since_drain = false;
  progress->timeline.idle_ns = GL_MAX(progress->timeline.idle_ns, idle_ns);
}

void gl_ring_release_taken(gl_ring *ring) {
  for (uint32_t i = 0; i < GL_TRACKS; i++) {
    const gl_track *track = &ring->tracks[i];
    gl_ring_release(ring, i, next_of(track) ? track->taken_to : track->cursor - track->gap);
  }
}

bool gl_ring_recall(gl_ring *ring, int32_t rank, uint32_t launch, gl_recaller *take,
                    void *context) {
  const gl_progress *progress = ring->memory.progress;
  gl_ring again = {ring->shape, ring->memory, ring->fetch,    ring->context,
                   ring->sites, ring->cells,  ring->labeller, .lock = PTHREAD_MUTEX_INITIALIZER};
  again.memory.progress = malloc(sizeof *progress);
  if (!again.memory.progress)
    return false;
  gl_lock(&ring->lock);
  *again.memory.progress = *progress;
  gl_unlock(&ring->lock);
  again.memory.progress->spooled.to = again.memory.progress->spooled.dropped_to = 0;
  gl_snapshot snapshot = {.has_counters = true};
  gl_snapshot_settle(&snapshot);
  bool whole = !progress->lost_since_drain;
  for (uint32_t i = 0; i < GL_TRACKS; i++) {
    snapshot.head[i] = i == GL_MAIN_TRACK ? gl_ring_tail(ring) : progress->delivered[i];
    uint64_t held =
        GL_MIN(snapshot.head[i] - progress->drained[i], gl_track_capacity(ring->shape, i));
    again.memory.progress->delivered[i] = snapshot.head[i] - held;
    whole &= snapshot.head[i] - held == progress->drained[i];
  }
  for (gl_ring_begin(&again, &snapshot); gl_ring_starved(&again);) {
    gl_ring_refill(&again);
    for (const gl_entry *entry; (entry = gl_ring_peek(&again)); gl_ring_take(&again, entry)) {
      gl_group group = entry->group;
      group.rank = rank;
      if (!launch || group.launch == launch)
        take(context, &group);
    }
  }
  free_tracks(&again);
  free(again.memory.progress);
  return whole && !again.failed && !again.unreadable;
}
