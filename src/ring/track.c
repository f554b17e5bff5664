#include "ring/track.h"

#include "base/thread.h"
#include "ring/packet.h"
#include "ring/spool.h"

#include <stdlib.h>

/* Workers write one window while the next is read. They have nothing to do during the first, so
 * that is small. A reserved track must still fit in it, to be put in order. And while they write
 * one window of the mirror, it must hold the next. */
enum { FIRST_WINDOW = 2 << 20, FIRST_BLIND_WINDOW = 4096, MIRROR_WINDOW = GL_MIRROR_SIZE / 4 };
_Static_assert((int)GL_SIDE_CAPACITY <= FIRST_WINDOW, "see lower_orders");

void gl_ring_copy_from_host(const gl_ring *ring, uint32_t track, uint64_t position, void *out,
                            size_t size) {
  const gl_memory *memory = &ring->memory;
  const char *start = memory->store ? memory->store + gl_track_offset(track) : memory->mirror;
  const uint64_t lap = memory->store ? gl_track_capacity(ring->shape, track) : GL_MIRROR_SIZE;
  for (size_t done = 0, part; done < size; done += part) {
    const uint64_t at = (position + done) % lap;
    part = GL_MIN(size - done, lap - at);
    gl_copy_live((char *)out + done, start + at, part);
  }
}

/* Sets ring->failed if it cannot. */
static void copy_track(gl_ring *ring, uint32_t index, uint64_t position, char *out, size_t size) {
  if (ring->memory.store || ring->without_cuda) {
    gl_ring_copy_from_host(ring, index, position, out, size);
    return;
  }
  const uint64_t capacity = gl_track_capacity(ring->shape, index);
  ring->is_fetching = true;
  for (size_t done = 0, part; done < size && !ring->failed; done += part) {
    const uint64_t at = (position + done) % capacity;
    part = GL_MIN(size - done, capacity - at);
    ring->failed =
        !ring->fetch(ring->context, GL_STORE_AT + gl_track_offset(index) + at, out + done, part);
  }
  ring->is_fetching = false;
}

static struct gl_known_cell site_for(gl_ring *ring, const gl_description *description) {
  const gl_site *site = gl_description_site(ring->sites, description);
  ring->failed |= !site;
  ring->out_of_memory |= !site;
  return (struct gl_known_cell){site, description->style};
}

const gl_site *gl_ring_site(gl_ring *ring, uint32_t cell) {
  if (cell == GL_NO_CELL || ring->cells[cell].site)
    return cell == GL_NO_CELL ? NULL : ring->cells[cell].site;
  const char *shared = ring->memory.mailbox->descriptions + (size_t)cell * GL_CELL_BYTES;
  char *bytes = malloc(GL_MAX_DESCRIPTION);
  gl_description description;
  ring->failed |= !bytes;
  ring->out_of_memory |= !bytes;
  if (bytes) {
    gl_copy_live(bytes, shared, GL_UNIT);
    gl_copy_live(bytes, shared, GL_MAX(GL_UNIT, (gl_description_size(bytes) + 7) / 8 * 8));
    if (gl_description_size(bytes) && gl_description_read(bytes, &description))
      ring->cells[cell] = site_for(ring, &description);
  }
  free(bytes);
  return ring->cells[cell].site;
}

/* Takes the description off the end of a packet that has no cell. A program can make up formats
 * without end, so past a limit they get no site of their own. */
static struct gl_known_cell carried_site(gl_ring *ring, gl_entry *entry) {
  gl_group *group = &entry->group;
  uint32_t *end = (uint32_t *)group->words + group->word_count;
  const uint32_t count =
      group->word_count > GL_SIZE_AT / 4 ? (end[-1 - GL_SIZE_AT / 4] + 3) / 4 : 0;
  if (count < GL_UNIT / 4 || count > group->word_count)
    return (struct gl_known_cell){0};
  group->word_count -= count;
  for (uint32_t *low = end - count, *high = end - 1; low < high; low++, high--) {
    const uint32_t word = *low;
    *low = *high;
    *high = word;
  }
  gl_description description;
  if (!gl_description_read((const char *)(end - count), &description))
    return (struct gl_known_cell){0};
  if (description.style == GL_STYLE_PRINTF_LITERAL && gl_site_count(ring->sites) >= GL_MANY_SITES) {
    entry->format = description.format;
    description.format = "";
  }
  return site_for(ring, &description);
}

static bool overwrites(const gl_ring *ring, uint32_t index) {
  return index == GL_MAIN_TRACK && ring->shape.flags & GL_OVERWRITE;
}

/* Moves the start past what later laps have overwritten. */
static void skip_overwritten(gl_ring *ring, gl_track *track, uint64_t previous_head) {
  uint64_t capacity = ring->shape.capacity;
  uint64_t oldest = track->head - GL_MIN(track->head, capacity);
  if (!ring->has_counters) {
    uint64_t lap = __atomic_load_n(&ring->memory.mailbox->lap, __ATOMIC_RELAXED) / capacity;
    track->head = (lap + 2) * capacity;
    oldest = (lap - GL_MIN(lap, 1)) * capacity;
  }
  /* Stepping over a live writer's packet only counts it as lost, so a hole gets one snapshot's
   * grace at most. */
  track->settled = GL_MAX(track->settled, oldest > track->cursor ? track->head : previous_head);
  if (oldest > track->cursor)
    track->excuse = track->head;
  track->cursor = GL_MAX(track->cursor, oldest);
}

void gl_track_begin(gl_ring *ring, uint32_t index, const gl_snapshot *snapshot) {
  gl_track *track = &ring->tracks[index];
  uint64_t previous_head = track->head;
  track->cursor = gl_ring_delivered(ring, index);
  const uint64_t tail = index == GL_MAIN_TRACK ? gl_ring_tail(ring) : track->cursor;
  track->head =
      snapshot->has_counters ? snapshot->head[index] : tail + gl_track_capacity(ring->shape, index);
  track->settled = snapshot->settled[index];
  track->gap = track->excuse = track->taken_to = 0;
  track->window = snapshot->has_counters ? FIRST_WINDOW : FIRST_BLIND_WINDOW;
  track->taken = track->entries.count = 0;
  if (overwrites(ring, index))
    skip_overwritten(ring, track, previous_head);
  /* The mirror is of the main track alone. */
  track->done = track->cursor >= track->head || (snapshot->without_cuda && !ring->memory.store &&
                                                 (index != GL_MAIN_TRACK || !ring->memory.mirror));
}

/* With GL_OVERWRITE a writer that lives counts its records, so stepping over them hides no loss. */
static void close_gap(gl_ring *ring, uint32_t index) {
  gl_track *track = &ring->tracks[index];
  if (track->cursor > track->excuse && (!overwrites(ring, index) || track->settled == UINT64_MAX))
    ring->unreadable += track->gap;
  track->gap = 0;
}

static bool add_entry(gl_ring *ring, uint32_t index, const uint32_t *packet) {
  gl_track *track = &ring->tracks[index];
  if (!gl_reserve(&track->entries, track->entries.count + 1)) {
    ring->failed = ring->out_of_memory = true;
    return false;
  }
  gl_entry *entry = &track->entries.at[track->entries.count];
  gl_group *group = &entry->group;
  gl_packet_read(packet, group);
  entry->cell = (uint16_t)gl_packet_cell(packet);
  entry->kernel = gl_packet_kernel(packet);
  entry->format = NULL;
  const struct gl_known_cell known = entry->cell == GL_NO_CELL         ? carried_site(ring, entry)
                                     : gl_ring_site(ring, entry->cell) ? ring->cells[entry->cell]
                                                                       : (struct gl_known_cell){0};
  group->site = known.site;
  if (!group->site || gl_group_measure(group) != group->word_count || ring->failed)
    return false;
  group->device = ring->shape.device;
  if (group->device != GPULOG_HOST)
    group->time_ns = gl_wall_time(&ring->memory.progress->timeline, group->time_ns);
  entry->order = index == GL_MAIN_TRACK ? track->cursor : gl_packet_after(packet);
  entry->end = track->cursor + gl_packet_size(gl_packet_words(packet));
  entry->track = (uint8_t)index;
  entry->style = (uint8_t)known.style;
  entry->labelled = false;
  track->entries.count++;
  close_gap(ring, index);
  track->cursor = entry->end;
  return true;
}

/* The copy holds the positions from the cursor to `end`. Holes below `settled` are stepped over. */
static void find_packets(gl_ring *ring, uint32_t index, uint64_t end, uint64_t settled) {
  gl_track *track = &ring->tracks[index];
  const uint64_t start = track->cursor;
  const uint64_t capacity = gl_track_capacity(ring->shape, index);
  while (track->cursor < end) {
    const uint32_t *packet = (const uint32_t *)(track->bytes.data + (track->cursor - start));
    const size_t size = gl_packet_find(packet, end - track->cursor, track->cursor);
    const bool is_cut = track->cursor + size > end;
    if (is_cut && track->cursor + size <= track->head && size <= capacity)
      return;
    if (size && !is_cut && add_entry(ring, index, packet))
      continue;
    if (ring->failed || track->cursor >= settled) {
      track->done = true;
      return;
    }
    /* After a whole lap with no packet, the rest is of writers that never had room. */
    const uint64_t step =
        track->gap < capacity ? GL_UNIT : GL_MIN(settled, track->head) - track->cursor;
    track->cursor += step;
    track->gap += step;
  }
}

/* The keeper may have moved the start of the copy out of the ring, and writers then have reused its
 * space. It needs the ring's lock. */
static void find_in_main_track(gl_ring *ring, uint64_t end) {
  gl_track *track = &ring->tracks[GL_MAIN_TRACK];
  const gl_spooled *spooled = &ring->memory.progress->spooled;
  if (track->cursor < spooled->to) {
    end = GL_MIN(end, spooled->to);
    gl_spool_read(ring, track->cursor, track->bytes.data, end - track->cursor);
    find_packets(ring, GL_MAIN_TRACK, end, spooled->to);
    if (track->cursor == spooled->to)
      close_gap(ring, GL_MAIN_TRACK);
  } else if (track->cursor < spooled->dropped_to) {
    close_gap(ring, GL_MAIN_TRACK);
    track->cursor = spooled->dropped_to;
  } else {
    find_packets(ring, GL_MAIN_TRACK, end, track->settled);
  }
  ring->read_to = GL_MAX(ring->read_to, track->cursor);
}

/* A packet was reserved before its successor read the main track's head, so that head bounds both.
 * This keeps a reserved track in order. */
static void lower_orders(gl_track *track) {
  gl_entry *entries = track->entries.at;
  for (size_t i = track->entries.count; i > 1; i--)
    entries[i - 2].order = GL_MIN(entries[i - 2].order, entries[i - 1].order);
}

void gl_track_refill(gl_ring *ring, uint32_t index) {
  gl_track *track = &ring->tracks[index];
  const size_t size = GL_MIN(track->head - track->cursor,
                             GL_MIN(track->window, gl_track_capacity(ring->shape, index)));
  const uint64_t end = track->cursor + size;
  track->taken = track->entries.count = 0;
  track->window = GL_MIN(track->window * (ring->has_counters ? 2 : 8),
                         ring->without_cuda && ring->memory.mirror ? MIRROR_WINDOW : GL_MAX_FETCH);
  ring->out_of_memory |= !gl_buffer_reserve(&track->bytes, size);
  ring->failed |= ring->out_of_memory;
  /* What is spooled can be read even when the GPU cannot. */
  const bool has_left =
      index == GL_MAIN_TRACK && gl_writers_wait(ring->shape) && gl_ring_tail(ring) > track->cursor;
  if (!ring->failed && !has_left)
    copy_track(ring, index, track->cursor, track->bytes.data, size);
  if (!ring->failed && index == GL_MAIN_TRACK) {
    gl_lock(&ring->lock);
    find_in_main_track(ring, end);
    gl_unlock(&ring->lock);
  } else if (!ring->failed) {
    find_packets(ring, index, end, track->settled);
    lower_orders(track);
  }
  /* Without a head, there is no telling a last hole from space that was never used. */
  if (track->cursor >= track->head && ring->has_counters)
    close_gap(ring, index);
  track->done |= ring->failed || track->cursor >= track->head;
}
