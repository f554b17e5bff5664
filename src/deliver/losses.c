#include "deliver/losses.h"

#include "base/thread.h"

typedef struct notice {
  gpulog_kind kind;
  const char *format; /* takes the count, a place, the ring's name and, if it wants, `detail` */
  uint64_t count;
  const gl_site *about; /* or NULL */
  const char *detail;
} notice;

static void queue_notice(gl_losses *out, int32_t device, notice what) {
  const gl_site *about = what.about;
  char format[256];
  const char *plural = what.count == 1 ? strstr(what.format, "records") : NULL;
  snprintf(format, sizeof format, "%.*s%s", plural ? (int)(plural + 6 - what.format) : 0,
           what.format, plural ? plural + 7 : what.format);
  gl_site_definition site = {
      .kind = what.kind,
      .level = GPULOG_LEVEL_WARN,
      .line = about ? about->is.line : 0,
      .file = about ? about->is.file : "",
      .function = about ? about->is.function : "",
      .format = format,
      .argument_count = what.detail ? 4 : 3,
      .types = {GPULOG_TYPE_UINT64, GPULOG_TYPE_STRING, GPULOG_TYPE_STRING, GPULOG_TYPE_STRING},
      .names = {"count", "site", "ring", "detail"}};
  char place[300] = "unknown sites";
  char name[32] = "the host";
  /* A site of the built-in printf is known by its format alone. */
  if (about && !*about->is.file)
    snprintf(place, sizeof place, "\"%.*s\"", (int)GL_MIN(strcspn(about->is.format, "\n"), 100),
             about->is.format);
  else if (about)
    snprintf(place, sizeof place, "%s:%u", about->base_name, about->is.line);
  if (device != GPULOG_HOST)
    snprintf(name, sizeof name, "device %d", device);
  gpulog_argument arguments[] = {
      {.type = GPULOG_TYPE_UINT64, .value.u = what.count},
      gl_string_argument(place, strlen(place)),
      gl_string_argument(name, strlen(name)),
      gl_string_argument(what.detail, what.detail ? strlen(what.detail) : 0)};
  gl_group model = {.lanes = 1,
                    .selected = 1,
                    .time_ns = gl_now_ns(),
                    .rank = out->rank,
                    .device = device,
                    .grid_size = {1, 1, 1},
                    .block_size = {1, 1, 1}};
  gl_make_group(&out->maker, model, &site, arguments);
}

/* A little over, because warps need not split into the same packets next time. */
static uint64_t ring_needed(const gl_source *source, char text[32]) {
  const gl_ring *ring = source->ring;
  uint64_t reported = ring->memory.progress->lost_bytes;
  uint64_t bytes = GL_MAX(ring->backlog, ring->shape.room) +
                   (GL_MAX(source->snapshot.lost_bytes, reported) - reported);
  bytes += bytes / 32;
  int shift = bytes > 4 << 20 ? 20 : 10;
  unsigned long long units = (bytes >> shift) + 1;
  snprintf(text, 32, "%llu%s", units, shift == 20 ? "MiB" : "KiB");
  return units << shift;
}

#define LOST "gpulog: lost %llu records from %s on %s: "

static notice loss_notice(const gl_ring *ring, uint64_t needed, const char *size) {
  notice what = {.kind = GPULOG_KIND_LOSS};
  if (ring->shape.device == GPULOG_HOST) {
    what.format = LOST "they were over 1 MiB, or a sink or a signal handler found the ring full";
  } else if (gl_writers_wait(ring->shape)) {
    what.format =
        LOST "a record must be under 1 MiB, and a warp's must fit in GPULOG_RING together";
  } else {
    what.detail = size;
    what.format = needed > GL_MAX_CAPACITY ? LOST
                      "no ring can hold their %s; GPULOG_ON_FULL=wait keeps them"
                  : ring->shape.flags & GL_OVERWRITE
                      ? LOST "newer ones overwrote them; GPULOG_RING=%s would have held them"
                      : LOST "the ring was full; GPULOG_RING=%s would have held them";
  }
  return what;
}

static void tell_of_loss(gl_losses *out, gl_ring *ring, uint32_t cell, notice what) {
  what.about = gl_ring_site(ring, cell);
  queue_notice(out, ring->shape.device, what);
  ring->memory.progress->lost_since_drain = true;
  out->stats.lost += what.count;
}

/* What the keeper had to drop. */
static void queue_unspooled(gl_losses *out, gl_ring *ring) {
  gl_spooled *spooled = &ring->memory.progress->spooled;
  if (!__atomic_load_n(&spooled->has_news, __ATOMIC_ACQUIRE))
    return;
  gl_lock(&ring->lock);
  char cause[300];
  snprintf(cause, sizeof cause, "%s (TMPDIR): %s", gl_temporary_folder(), strerror(spooled->error));
  for (uint32_t cell = 0; cell <= GL_NO_CELL; cell++) {
    if (!spooled->dropped[cell])
      continue;
    tell_of_loss(out, ring, cell,
                 (notice){GPULOG_KIND_LOSS,
                          LOST "a sink stood still, and they could not be kept in %s",
                          spooled->dropped[cell], NULL, cause});
    spooled->dropped[cell] = 0;
  }
  ring->unreadable += spooled->unreadable;
  spooled->unreadable = 0;
  spooled->has_news = false;
  gl_unlock(&ring->lock);
}

static void queue_lost(gl_losses *out, const gl_source *source) {
  gl_ring *ring = source->ring;
  gl_progress *progress = ring->memory.progress;
  /* Counted records that are yet to be read must not be taken for lost. */
  if (ring->shape.flags & GL_OVERWRITE && gl_ring_is_behind(ring, source->snapshot.head))
    return;
  char size[32];
  uint64_t needed = ring_needed(source, size);
  for (uint32_t cell = 0; cell <= GL_NO_CELL; cell++) {
    uint64_t counted = source->snapshot.tallies->lost[cell];
    if (!counted || counted <= progress->reported.lost[cell] + progress->received[cell])
      continue;
    notice what = loss_notice(ring, needed, size);
    what.count = counted - progress->reported.lost[cell] - progress->received[cell];
    tell_of_loss(out, ring, cell, what);
    progress->reported.lost[cell] += what.count;
    if (what.detail)
      out->stats.ring_needed = GL_MAX(out->stats.ring_needed, needed);
  }
  progress->lost_bytes = GL_MAX(progress->lost_bytes, source->snapshot.lost_bytes);
}

/* A line at every drain would defeat gpulog_first, so a count waits until it has grown tenfold. */
static void queue_skipped(gl_losses *out, const gl_source *source, bool last_round) {
  gl_ring *ring = source->ring;
  gl_u64 *reported = ring->memory.progress->reported.skipped;
  uint64_t total = 0;
  for (uint32_t cell = 0; cell <= GL_NO_CELL; cell++) {
    uint64_t counted = source->snapshot.tallies->skipped[cell];
    total += counted;
    if (!counted || counted <= reported[cell] || (!last_round && counted / 10 < reported[cell]))
      continue;
    queue_notice(out, ring->shape.device,
                 (notice){GPULOG_KIND_SKIPPED, "gpulog: skipped %llu more records from %s on %s",
                          counted - reported[cell], gl_ring_site(ring, cell), NULL});
    reported[cell] = counted;
  }
  uint64_t *known = &out->skipped[ring->shape.device + 1];
  out->stats.skipped += GL_MAX(total, *known) - *known;
  *known = GL_MAX(total, *known);
}

/* What early buffers had no room for, and what gpulog_first skipped there. */
static void queue_early(gl_losses *out, gl_ring *ring) {
  const uint64_t lost = ring->early.lost ? atomic_exchange(&ring->early.lost, 0) : 0;
  const uint64_t skipped = ring->early.skipped ? atomic_exchange(&ring->early.skipped, 0) : 0;
  if (lost)
    tell_of_loss(out, ring, GL_NO_CELL,
                 (notice){GPULOG_KIND_LOSS,
                          "gpulog: lost %llu records%.0s on %s: their file's early buffer was "
                          "full; call gpulog_init or gpulog_attach before the launch",
                          lost, NULL, NULL});
  if (skipped)
    queue_notice(out, ring->shape.device,
                 (notice){GPULOG_KIND_SKIPPED,
                          "gpulog: skipped %llu more records%.0s of gpulog_first on %s", skipped,
                          NULL, NULL});
  out->stats.skipped += skipped;
}

void gl_queue_lost_lines(gl_losses *out, uint64_t count) {
  queue_notice(out, GPULOG_HOST,
               (notice){GPULOG_KIND_LOSS,
                        "gpulog: lost %llu unfinished gpulog_printf lines from %s, which were "
                        "waiting on %s for their ends",
                        count, NULL, NULL});
  out->stats.lost += count;
}

void gl_queue_over_rate(gl_losses *out, int32_t device, const gl_site *site, uint64_t count) {
  /* A site's count is of all devices together. */
  queue_notice(out, device,
               (notice){GPULOG_KIND_SKIPPED,
                        "gpulog: skipped %llu more records from %s%.0s, over GPULOG_RATE", count,
                        site, NULL});
}

void gl_queue_losses(gl_losses *out, const gl_source *source, bool last_round) {
  gl_ring *ring = source->ring;
  if (source->snapshot.tallies) {
    queue_lost(out, source);
    queue_skipped(out, source, last_round);
  }
  queue_unspooled(out, ring);
  queue_early(out, ring);
  if (source->snapshot.damaged && !ring->memory.progress->damage_reported) {
    queue_notice(out, ring->shape.device,
                 (notice){GPULOG_KIND_LOSS,
                          "gpulog: %.0llurecords from %s on %s may be lost in unknown number: a "
                          "stray store has overwritten the ring's counters",
                          0, NULL, NULL});
    ring->memory.progress->damage_reported = true;
  }
  ring->memory.progress->lost_since_drain |= source->snapshot.damaged;
  if (!ring->unreadable)
    return;
  char bytes[32];
  snprintf(bytes, sizeof bytes, "%llu", (unsigned long long)ring->unreadable);
  queue_notice(out, ring->shape.device,
               (notice){GPULOG_KIND_LOSS,
                        "gpulog: %.0llurecords from %s on %s were never finished or were damaged: "
                        "%s bytes are unreadable, so the count of lost records is a lower bound",
                        0, NULL, bytes});
  ring->memory.progress->lost_since_drain = true;
  out->stats.unreadable_bytes += ring->unreadable;
}
