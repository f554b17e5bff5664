#include "ring/track.h"

#include "ring/packet.h"

#include <stdlib.h>

/* Workers write one window while the next is read. They have nothing to do during the first, so
 * that is small. A reserved track must still fit in it, to be put in order. */
enum { HEADER_BYTES = GL_HEADER_WORDS * 4, FIRST_WINDOW = 2 << 20, FIRST_BLIND_WINDOW = 4096 };
_Static_assert((int)GL_SIDE_CAPACITY <= FIRST_WINDOW, "see lower_orders");

/* Sets ring->failed if it cannot. */
static bool copy_store(gl_ring *ring, uint64_t offset, void *out, size_t size) {
  if (out && ring->memory.store)
    gl_copy_live(out, ring->memory.store + offset, size);
  else if (!out || ring->failed || !ring->fetch(ring->context, GL_STORE_AT + offset, out, size))
    ring->failed = true;
  ring->out_of_memory |= !out;
  return !ring->failed;
}

uint64_t gl_ring_delivered(const gl_ring *ring, uint32_t track) {
  return __atomic_load_n(&ring->memory.progress->delivered[track], __ATOMIC_ACQUIRE);
}

const gl_site *gl_ring_site(gl_ring *ring, uint32_t cell) {
  struct gl_known_cell *known = &ring->cells[cell];
  if (known->site)
    return known->site;
  /* The tracks follow the cells, so the longest description can be copied from any cell. */
  uint64_t offset = (uint64_t)cell * GL_CELL_BYTES;
  char *bytes = malloc(GL_MAX_DESCRIPTION);
  gl_description description;
  const size_t usual = 1024;
  if (copy_store(ring, offset, bytes, usual) &&
      (gl_description_size(bytes) <= usual ||
       copy_store(ring, offset, bytes, GL_MAX_DESCRIPTION)) &&
      gl_description_read(bytes, &description)) {
    *known =
        (struct gl_known_cell){gl_description_site(ring->sites, &description), description.style};
    ring->failed = ring->out_of_memory = !known->site;
  }
  free(bytes);
  return known->site;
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
  /* Stepping over a live writer's packet only counts it as lost, so a hole gets one look's grace
   * at most. */
  track->settled = GL_MAX(track->settled, oldest > track->cursor ? track->head : previous_head);
  if (oldest > track->cursor)
    track->excuse = track->head;
  track->cursor = GL_MAX(track->cursor, oldest);
}

void gl_track_begin(gl_ring *ring, uint32_t index, const gl_look *look) {
  gl_track *track = &ring->tracks[index];
  uint64_t previous_head = track->head;
  track->cursor = gl_ring_delivered(ring, index);
  track->head = look->has_counters ? look->head[index]
                                   : track->cursor + gl_track_capacity(ring->shape, index);
  track->settled = look->settled[index];
  track->gap = track->excuse = track->taken_to = 0;
  track->window = look->has_counters ? FIRST_WINDOW : FIRST_BLIND_WINDOW;
  track->taken = track->entries.size = 0;
  if (overwrites(ring, index))
    skip_overwritten(ring, track, previous_head);
  track->done = track->cursor >= track->head;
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
  gl_entry *entry = (gl_entry *)gl_buffer_reserve(&track->entries, sizeof *entry);
  if (!entry) {
    ring->failed = ring->out_of_memory = true;
    return false;
  }
  gl_group *group = &entry->group;
  gl_packet_read(packet, group);
  entry->cell = (uint16_t)gl_packet_cell(packet);
  group->site = gl_ring_site(ring, entry->cell);
  if (!group->site || gl_group_measure(group) != group->word_count || ring->failed)
    return false;
  group->device = ring->shape.device;
  if (group->device != GPULOG_HOST)
    group->time_ns = gl_wall_time(&ring->memory.progress->timeline, group->time_ns);
  entry->order = index == GL_MAIN_TRACK ? track->cursor : gl_packet_after(packet);
  entry->end = track->cursor + gl_packet_size(gl_packet_words(packet));
  entry->track = (uint8_t)index;
  entry->style = (uint8_t)ring->cells[entry->cell].style;
  entry->labelled = false;
  track->entries.size += sizeof *entry;
  close_gap(ring, index);
  track->cursor = entry->end;
  return true;
}

/* The copy holds the positions from the cursor to `end`. Packets start before `lap_end`. */
static void find_packets(gl_ring *ring, uint32_t index, uint64_t lap_end, uint64_t end) {
  gl_track *track = &ring->tracks[index];
  const uint64_t start = track->cursor;
  while (track->cursor < GL_MIN(end, lap_end)) {
    const uint32_t *packet = (const uint32_t *)(track->bytes.data + (track->cursor - start));
    uint64_t needed = track->cursor + HEADER_BYTES;
    bool plausible = needed <= end && gl_packet_plausible(packet, track->cursor);
    if (plausible)
      needed = track->cursor + gl_packet_size(gl_packet_words(packet));
    if (needed > end && needed <= track->head)
      return;
    if (plausible && needed <= end &&
        gl_packet_checksum(packet, track->cursor) == packet[GL_CHECKSUM] &&
        add_entry(ring, index, packet))
      continue;
    if (ring->failed || track->cursor >= track->settled) {
      track->done = true;
      return;
    }
    track->cursor += GL_UNIT;
    track->gap += GL_UNIT;
  }
}

/* A packet was reserved before its successor read the main track's head, so that head bounds both.
 * This keeps a reserved track in order. */
static void lower_orders(gl_track *track) {
  gl_entry *entries = (gl_entry *)track->entries.data;
  for (size_t i = track->entries.size / sizeof *entries; i > 1; i--)
    entries[i - 2].order = GL_MIN(entries[i - 2].order, entries[i - 1].order);
}

void gl_track_refill(gl_ring *ring, uint32_t index) {
  gl_track *track = &ring->tracks[index];
  uint64_t capacity = gl_track_capacity(ring->shape, index);
  uint64_t lap_end = (track->cursor / capacity + 1) * capacity;
  uint64_t end =
      GL_MIN(track->head, GL_MIN(track->cursor + track->window, lap_end + GL_MAX_PACKET));
  size_t size = end - track->cursor;
  track->taken = track->entries.size = 0;
  track->window = GL_MIN(track->window * (ring->has_counters ? 2 : 8), GL_MAX_FETCH);
  if (copy_store(ring, gl_track_offset(index) + track->cursor % capacity,
                 gl_buffer_reserve(&track->bytes, size), size))
    find_packets(ring, index, lap_end, end);
  if (index != GL_MAIN_TRACK)
    lower_orders(track);
  /* Without a head, there is no telling a last hole from space that was never used. */
  if (track->cursor >= track->head && ring->has_counters)
    close_gap(ring, index);
  track->done |= ring->failed || track->cursor >= track->head;
}
