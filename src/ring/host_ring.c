#include "ring/host_ring.h"

#include "ring/packet.h"

#include <stdlib.h>

static void add(gl_u64 *counter, gl_u64 amount) {
  __atomic_store_n(counter, *counter + amount, __ATOMIC_RELEASE);
}

uint32_t gl_host_ring_cell(gl_ring *ring, const char *description) {
  gl_cell *cells = ring->memory.control->cells;
  uint32_t size = gl_description_size(description);
  uint32_t needed = (size + GL_CELL_BYTES - 1) / GL_CELL_BYTES;
  gl_u64 key;
  memcpy(&key, description + GL_KEY_AT, sizeof key);
  uint32_t home = gl_site_home(key);
  uint32_t first = home;
  for (uint32_t cell = home; cell < first + needed; cell++) {
    if (cell == home + GL_MAX_PROBES)
      return GL_NO_CELL;
    if (cells[cell].key == key &&
        memcmp(ring->memory.mailbox->descriptions + (size_t)cell * GL_CELL_BYTES, description,
               size) == 0)
      return cell;
    if (cells[cell].claims)
      first = cell + 1;
  }
  for (uint32_t i = 0; i < needed; i++)
    cells[first + i] = (gl_cell){.claims = key, .key = i ? 0 : key};
  /* Word by word, since the reader copies the neighbours of the cell that it wants. */
  gl_u64 *copy = (gl_u64 *)(ring->memory.mailbox->descriptions + (size_t)first * GL_CELL_BYTES);
  for (uint32_t at = 0; at < size; at += sizeof *copy) {
    gl_u64 word = 0;
    memcpy(&word, description + at, GL_MIN(sizeof word, size - at));
    __atomic_store_n(copy++, word, __ATOMIC_RELAXED);
  }
  return needed ? first : GL_NO_CELL;
}

static void store(gl_ring *ring, uint64_t position, const uint32_t *words, uint32_t count) {
  char *track = ring->memory.store + gl_track_offset(GL_MAIN_TRACK);
  const uint64_t at = position % ring->shape.capacity;
  const size_t size = count * sizeof *words;
  const size_t first = GL_MIN(size, ring->shape.capacity - at);
  if (first)
    memcpy(track + at, words, first);
  if (first < size)
    memcpy(track, (const char *)words + first, size - first);
}

static bool write_packet(gl_ring *ring, uint32_t cell, const uint32_t *words, uint32_t count,
                         uint32_t thread, int64_t time_ns) {
  gl_u64 *head = &ring->memory.control->totals.head[GL_MAIN_TRACK].value;
  uint32_t size = gl_packet_size(GL_HEADER_WORDS + count);
  if (size > GL_MAX_PACKET ||
      *head + size > gl_ring_delivered(ring, GL_MAIN_TRACK) + ring->shape.capacity)
    return false;
  uint32_t header[GL_HEADER_WORDS] = {[GL_WORDS_AND_SM] = GL_HEADER_WORDS + count,
                                      [GL_CELL_WARP_TAG] = cell | gl_packet_tag(*head)
                                                                      << GL_TAG_SHIFT,
                                      [GL_LANES] = 1,
                                      [GL_BLOCK_X] = thread,
                                      [GL_GRID_X] = 1,
                                      [GL_GRID_YZ] = 1 | 1 << 16,
                                      [GL_SHAPE] = (uint32_t)GL_MARK << GL_MARK_SHIFT,
                                      [GL_TIME_LOW] = (uint32_t)time_ns,
                                      [GL_TIME_HIGH] = (uint32_t)(time_ns >> 32)};
  header[GL_CHECKSUM] = gl_packet_checksum(header, words, *head);
  store(ring, *head, header, GL_HEADER_WORDS);
  store(ring, *head + sizeof header, words, count);
  /* Pairs with the acquire in gl_copy_live: the head moves only over whole packets. */
  add(head, size);
  return true;
}

bool gl_host_ring_write(gl_ring *ring, uint32_t cell, const char *description,
                        const uint32_t *words, uint32_t count, uint32_t thread, int64_t time_ns) {
  if (cell != GL_NO_CELL)
    return write_packet(ring, cell, words, count, thread, time_ns);
  const uint32_t size = gl_description_size(description);
  const uint32_t total = count + (size + 3) / 4;
  uint32_t *all = calloc(total, sizeof *all);
  if (all && count)
    memcpy(all, words, count * sizeof *all);
  for (uint32_t at = 0; all && at < size; at += 4)
    memcpy(&all[total - 1 - at / 4], description + at, GL_MIN(4, size - at));
  const bool written = all && write_packet(ring, cell, all, total, thread, time_ns);
  free(all);
  return written;
}

void gl_host_ring_report(gl_ring *ring, gpulog_level level, const char *text, int cuda_error,
                         uint32_t thread) {
  static const uint8_t types[] = {GPULOG_TYPE_STRING, GPULOG_TYPE_INT32};
  gl_buffer description = {0};
  gl_description_write(&description, &(gl_description){GL_STYLE_REPORT, level, 0, 2, types, "", "",
                                                       "%s", "\"\", text, cuda_error", "", NULL});
  uint32_t length = (uint32_t)strnlen(text, GL_MAX_SITE_TEXT);
  uint32_t count = 2 + gl_tail_words(GPULOG_TYPE_STRING, length);
  uint32_t *words = calloc(count, sizeof *words);
  if (words && !description.failed) {
    words[0] = length;
    words[1] = (uint32_t)cuda_error;
    memcpy(words + 2, text, length);
    uint32_t cell = gl_host_ring_cell(ring, description.data);
    if (!gl_host_ring_write(ring, cell, description.data, words, count, thread, gl_now_ns()))
      gl_host_ring_count_lost(ring, cell, count);
  }
  free(words);
  gl_buffer_free(&description);
}

void gl_host_ring_count_lost(gl_ring *ring, uint32_t cell, uint32_t word_count) {
  gl_control *control = ring->memory.control;
  add(&control->tallies.lost[cell], 1);
  add(&control->totals.head[GL_REFUSED].value, gl_packet_size(GL_HEADER_WORDS + word_count));
}

bool gl_host_ring_among_first(gl_ring *ring, uint32_t cell, uint64_t wanted) {
  gl_control *control = ring->memory.control;
  if (control->seen[cell]++ < wanted)
    return true;
  add(&control->tallies.skipped[cell], 1);
  add(&control->totals.skipped.value, 1);
  return false;
}
