#include "ring/early.h"

#include "base/thread.h"

bool gl_ring_add_early(gl_ring *ring, const gl_entry *entries, size_t count, uint64_t lost,
                       uint64_t skipped) {
  gl_early_queue *queue = &ring->early;
  gl_lock(&ring->lock);
  const bool has_room = gl_reserve(&queue->added, queue->added.count + count);
  for (size_t i = 0; has_room && i < count; i++)
    queue->added.at[queue->added.count++] = entries[i];
  gl_unlock(&ring->lock);
  queue->lost += lost;
  queue->skipped += skipped;
  queue->has_news = true;
  __atomic_store_n(&ring->memory.mailbox->bell, 1, __ATOMIC_RELEASE);
  return has_room;
}

/* `end` keeps the sort stable. */
static int by_order(const void *left, const void *right) {
  const gl_entry *a = left;
  const gl_entry *b = right;
  return a->order != b->order ? GL_ORDER(a->order, b->order) : GL_ORDER(a->end, b->end);
}

static void free_entries(gl_entries *entries) {
  GL_EACH (entry, entries)
    free((void *)entry->group.words);
  gl_vector_free(entries);
}

void gl_early_begin(gl_ring *ring) {
  gl_early_queue *queue = &ring->early;
  if (queue->taken < queue->entries.count || !atomic_exchange(&queue->has_news, false))
    return;
  free_entries(&queue->entries);
  queue->taken = 0;
  gl_lock(&ring->lock);
  queue->entries = queue->added;
  queue->added = (gl_entries){0};
  gl_unlock(&ring->lock);
  GL_EACH (entry, &queue->entries) {
    entry->end = (uint64_t)(entry - queue->entries.at);
    entry->group.time_ns = gl_wall_time(&ring->memory.progress->timeline, entry->group.time_ns);
  }
  gl_sort(&queue->entries, by_order);
}

gl_entry *gl_early_before(gl_ring *ring, gl_entry *next) {
  gl_early_queue *queue = &ring->early;
  gl_entry *early = queue->taken < queue->entries.count ? &queue->entries.at[queue->taken] : NULL;
  if (!early || (next && next->group.time_ns < early->group.time_ns))
    return next;
  if (early->labelled)
    return early;
  const gl_site *site = gl_site_intern(ring->sites, &early->group.site->is);
  if (!site) {
    ring->out_of_memory = true;
    return next;
  }
  early->group.site = site;
  /* It holds no space in the ring, and stands where the reader is. */
  early->track = GL_MAIN_TRACK;
  early->end = GL_MAX(ring->tracks[GL_MAIN_TRACK].taken_to, gl_ring_delivered(ring, GL_MAIN_TRACK));
  gl_progress *progress = ring->memory.progress;
  gl_label(&ring->labeller, &progress->launches, &early->group,
           (gl_provenance){.track = early->track, .end = early->end}, progress->timeline.idle_ns);
  /* That has numbered its launch. But marks go by the position, which is only a guess. */
  early->group.labels = NULL;
  memset(early->group.marks, 0, sizeof early->group.marks);
  early->labelled = true;
  return early;
}

void gl_early_free(gl_early_queue *queue) {
  free_entries(&queue->added);
  free_entries(&queue->entries);
  gl_site_table_free(&queue->sites);
}
