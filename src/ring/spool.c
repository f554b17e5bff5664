#include "ring/spool.h"

#include "ring/packet.h"

#include <errno.h>
#include <unistd.h>

static gl_spooled *state_of(const gl_ring *ring) {
  return &ring->memory.progress->spooled;
}

/* The file has no gaps, so after a drop it takes no more until the reader has passed that. */
static bool has_dropped(const gl_ring *ring) {
  return state_of(ring)->dropped_to > gl_ring_delivered(ring, GL_MAIN_TRACK);
}

static void start_if_empty(gl_ring *ring, uint64_t tail) {
  if (!gl_spool_size(ring))
    state_of(ring)->from = tail;
}

int gl_spool_append(gl_ring *ring, uint64_t tail, const char *packets, size_t size) {
  gl_spooled *spooled = state_of(ring);
  if (has_dropped(ring))
    return spooled->error;
  if (ring->spool.number < 0) {
    const int made = gl_temporary_file();
    if (made < 0)
      return errno;
    ring->spool = gl_keep(made);
  }
  start_if_empty(ring, tail);
  const int file = gl_kept_number(ring->spool);
  const int error = lseek(file, (off_t)(tail - spooled->from), SEEK_SET) < 0
                        ? errno
                        : gl_write_all(file, (struct iovec[]){{(char *)packets, size}, {0}});
  if (!error)
    __atomic_store_n(&spooled->to, tail + size, __ATOMIC_RELEASE);
  return error;
}

static void drop_up_to(gl_ring *ring, uint64_t end) {
  __atomic_store_n(&state_of(ring)->dropped_to, end, __ATOMIC_RELEASE);
  __atomic_store_n(&state_of(ring)->has_news, true, __ATOMIC_RELEASE);
}

void gl_spool_drop(gl_ring *ring, uint64_t tail, const char *packets, size_t size, int error) {
  gl_spooled *spooled = state_of(ring);
  spooled->error = error;
  for (size_t at = 0; at < size;) {
    const uint32_t *packet = (const uint32_t *)(packets + at);
    /* What the reader has copied already will still be delivered. */
    if (tail + at >= ring->read_to)
      spooled->dropped[gl_packet_cell(packet)] += gl_count_lanes(packet[GL_LANES]);
    at += gl_packet_size(gl_packet_words(packet));
  }
  drop_up_to(ring, tail + size);
}

/* The file reads as zeros there, and the reader steps over them as over any hole. */
void gl_spool_give_up(gl_ring *ring, uint64_t tail, uint64_t end) {
  if (has_dropped(ring)) {
    state_of(ring)->unreadable += end - tail;
    drop_up_to(ring, end);
  } else {
    start_if_empty(ring, tail);
    __atomic_store_n(&state_of(ring)->to, end, __ATOMIC_RELEASE);
  }
}

uint64_t gl_spool_size(gl_ring *ring) {
  gl_spooled *spooled = state_of(ring);
  if (spooled->from < spooled->to && spooled->to <= gl_ring_delivered(ring, GL_MAIN_TRACK)) {
    spooled->from = spooled->to;
    (void)!ftruncate(gl_kept_number(ring->spool), 0);
  }
  return spooled->to - GL_MIN(spooled->from, spooled->to);
}

void gl_spool_read(const gl_ring *ring, uint64_t position, char *out, size_t size) {
  const ssize_t got =
      pread(gl_kept_number(ring->spool), out, size, (off_t)(position - state_of(ring)->from));
  const size_t good = (size_t)GL_MAX(got, 0);
  memset(out + good, 0, size - good);
}
