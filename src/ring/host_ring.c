#include "ring/host_ring.h"

#include "base/thread.h"
#include "ring/packet.h"

#include <stdlib.h>

enum { SPARE_CREDIT = 4096 };

static gl_u64 add(gl_u64 *counter, gl_u64 amount) {
  return __atomic_fetch_add(counter, amount, __ATOMIC_RELEASE);
}

static uint32_t claim_cell(gl_ring *ring, const char *description, gl_u64 key) {
  gl_cell *cells = ring->memory.control->cells;
  const uint32_t size = gl_description_size(description);
  const uint32_t needed = (size + GL_CELL_BYTES - 1) / GL_CELL_BYTES;
  const uint32_t home = gl_site_home(key);
  uint32_t first = home;
  for (uint32_t cell = home; cell < first + needed; cell++) {
    if (cell == home + GL_MAX_PROBES)
      return GL_NO_CELL;
    if (cells[cell].key == key)
      return cell;
    if (cells[cell].claims)
      first = cell + 1;
  }
  if (!needed)
    return GL_NO_CELL;
  for (uint32_t i = 0; i < needed; i++)
    cells[first + i].claims = key;
  memcpy(ring->memory.mailbox->descriptions + (size_t)first * GL_CELL_BYTES, description, size);
  __atomic_store_n(&cells[first].key, key, __ATOMIC_RELEASE);
  return first;
}

static uint32_t cell_of(gl_ring *ring, const char *description) {
  gl_u64 key;
  memcpy(&key, description + GL_KEY_AT, sizeof key);
  const gl_cell *cells = ring->memory.control->cells;
  for (uint32_t cell = gl_site_home(key); cell < gl_site_home(key) + GL_MAX_PROBES; cell++)
    if (__atomic_load_n(&cells[cell].key, __ATOMIC_ACQUIRE) == key)
      return cell;
  gl_lock(&ring->cells_lock);
  const uint32_t cell = claim_cell(ring, description, key);
  gl_unlock(&ring->cells_lock);
  return cell;
}

/* A position cannot be given back, so its room is set aside first. `asked` counts all such room.
 * It is taken for many records at once, which leaves the head as the one word that threads share.
 */
static bool take_credit(gl_ring *ring, uint32_t *credit, uint32_t size) {
  gl_u64 *asked = &ring->memory.control->asked[GL_MAIN_TRACK].value;
  const uint32_t wanted = size - *credit + SPARE_CREDIT;
  gl_u64 before = __atomic_load_n(asked, __ATOMIC_RELAXED);
  do {
    if (before + wanted > gl_ring_delivered(ring, GL_MAIN_TRACK) + GL_HOST_SHAPE.capacity)
      return false;
  } while (!__atomic_compare_exchange_n(asked, &before, before + wanted, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED));
  *credit += wanted;
  return true;
}

static void store(gl_ring *ring, uint64_t position, const uint32_t *words, size_t size) {
  char *track = ring->memory.store + gl_track_offset(GL_MAIN_TRACK);
  const size_t at = position % GL_HOST_SHAPE.capacity;
  const size_t first = GL_HOST_SHAPE.capacity - at;
  if (size <= first) {
    memcpy(track + at, words, size);
  } else {
    memcpy(track + at, words, first);
    memcpy(track, (const char *)words + first, size - first);
  }
}

static bool write_packet(gl_ring *ring, uint32_t *credit, uint32_t cell,
                         const gl_host_record *record) {
  const uint32_t size = gl_packet_size(GL_HEADER_WORDS + record->count);
  if (size > GL_MAX_PACKET || (size > *credit && !take_credit(ring, credit, size)))
    return false;
  *credit -= size;
  /* The room may be what another thread set aside, and only that one saw the reader leave it. */
  const uint64_t position = __atomic_fetch_add(
      &ring->memory.control->totals.head[GL_MAIN_TRACK].value, size, __ATOMIC_ACQ_REL);
  uint32_t header[GL_HEADER_WORDS] = {[GL_WORDS_AND_SM] = GL_HEADER_WORDS + record->count,
                                      [GL_CELL_WARP_TAG] = cell | gl_packet_tag(position)
                                                                      << GL_TAG_SHIFT,
                                      [GL_LANES] = 1,
                                      [GL_BLOCK_X] = record->thread,
                                      [GL_GRID_X] = 1,
                                      [GL_GRID_YZ] = 1 | 1 << 16,
                                      [GL_SHAPE] = (uint32_t)GL_MARK << GL_MARK_SHIFT,
                                      [GL_TIME_LOW] = (uint32_t)record->time_ns,
                                      [GL_TIME_HIGH] = (uint32_t)(record->time_ns >> 32)};
  header[GL_CHECKSUM] = gl_packet_checksum(header, record->words, position);
  store(ring, position, header, sizeof header);
  store(ring, position + sizeof header, record->words, record->count * sizeof *record->words);
  return true;
}

/* A packet with no cell carries its description. */
static bool write_described(gl_ring *ring, uint32_t *credit, gl_host_record record) {
  const uint32_t size = gl_description_size(record.description);
  uint32_t *all = calloc(record.count + size / 4 + 1, sizeof *all);
  if (!all)
    return false;
  record.words = memcpy(all, record.words, record.count * sizeof *all);
  record.count += (size + 3) / 4;
  for (uint32_t at = 0; at < size; at += 4)
    memcpy(&all[record.count - 1 - at / 4], record.description + at, GL_MIN(4, size - at));
  const bool written = write_packet(ring, credit, GL_NO_CELL, &record);
  free(all);
  return written;
}

gl_fate gl_host_ring_write(gl_ring *ring, uint32_t *credit, gl_host_record *record,
                           bool can_retry) {
  gl_control *control = ring->memory.control;
  const uint32_t cell = cell_of(ring, record->description);
  gl_u64 key;
  memcpy(&key, record->description + GL_KEY_AT, sizeof key);
  if (record->first != ~0ULL && add(&control->seen[gl_seen_index(cell, key)], 1) >= record->first) {
    add(&control->tallies.skipped[cell], 1);
    add(&control->totals.skipped.value, 1);
    return GL_COUNTED;
  }
  record->first = ~0ULL;
  const bool possible = record->words && record->count <= GL_MAX_PACKET / 4 - GL_HEADER_WORDS;
  if (possible && (cell == GL_NO_CELL ? write_described(ring, credit, *record)
                                      : write_packet(ring, credit, cell, record)))
    return GL_WRITTEN;
  if (possible && can_retry)
    return GL_RING_FULL;
  add(&control->tallies.lost[cell], 1);
  add(&control->totals.head[GL_REFUSED].value, gl_packet_size(GL_HEADER_WORDS + record->count));
  return GL_COUNTED;
}

gl_host_record gl_host_report(gl_buffer *memory, gpulog_level level, const char *text,
                              int cuda_error) {
  static const uint8_t types[] = {GPULOG_TYPE_STRING, GPULOG_TYPE_INT32};
  gl_description_write(memory, &(gl_description){GL_STYLE_REPORT, level, 0, 2, types, "", "", "%s",
                                                 "\"\", text, cuda_error", "", NULL});
  gl_buffer_append(memory, "\0\0\0", -memory->size % 4);
  const size_t words_at = memory->size;
  const uint32_t columns[] = {(uint32_t)strnlen(text, GL_MAX_SITE_TEXT), (uint32_t)cuda_error};
  gl_buffer_append(memory, columns, sizeof columns);
  gl_buffer_append(memory, text, columns[0]);
  gl_buffer_append(memory, "\0\0\0", 4 - columns[0] % 4);
  return memory->failed ? (gl_host_record){0}
                        : (gl_host_record){memory->data, (uint32_t *)(memory->data + words_at),
                                           (uint32_t)(memory->size - words_at) / 4, .first = ~0ULL,
                                           .time_ns = gl_now_ns()};
}
