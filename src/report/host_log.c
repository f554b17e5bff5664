#include "report/host_log.h"

#include "base/thread.h"
#include "ring/host_ring.h"

#include <stdatomic.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_ring *ring;
static bool sealed;
static atomic_uint_least64_t refused;
/* A signal handler that finds it set must not take the lock. */
static _Thread_local volatile bool inside;

static void enter(void) {
  inside = true;
  gl_lock(&lock);
}

static void leave(void) {
  gl_unlock(&lock);
  inside = false;
}

/* A reader with no lock may be at any list, so each different one is kept for good. */
typedef struct kept_sites {
  gl_site_list list;
  struct kept_sites *next;
} kept_sites;

static _Atomic(gpulog_level) least_level = GPULOG_LEVEL_INFO;
static _Atomic(const kept_sites *) only_sites;

void gl_host_log_set_filters(const gl_filters *filters) {
  static kept_sites *all;
  kept_sites *kept = filters->sites.count ? all : NULL;
  while (kept && memcmp(&kept->list, &filters->sites, sizeof kept->list) != 0)
    kept = kept->next;
  /* With no memory, too much is logged rather than too little. */
  if (filters->sites.count && !kept && (kept = malloc(sizeof *kept))) {
    *kept = (kept_sites){filters->sites, all};
    all = kept;
  }
  only_sites = kept;
  least_level = filters->level;
}

bool gl_host_log_wants(gpulog_level level, const char *file, unsigned line) {
  const kept_sites *sites = only_sites;
  return level >= least_level &&
         (!sites ||
          gl_sites_match(&sites->list, &(gl_site){.is.line = line, .base_name = basename(file)}));
}

static void close_ring(bool seal) {
  enter();
  ring = NULL;
  sealed = seal;
  leave();
}

void gl_host_log_seal(void) {
  close_ring(true);
}

uint64_t gl_host_log_close(void) {
  least_level = GPULOG_LEVEL_INFO;
  only_sites = NULL;
  close_ring(false);
  return atomic_exchange(&refused, 0);
}

void gl_host_log_after_fork(void) {
  pthread_mutex_init(&lock, NULL);
  gl_host_log_close();
}

static uint32_t thread_number(void) {
  static atomic_uint threads;
  static _Thread_local uint32_t plus_one;
  if (!plus_one)
    plus_one = ++threads;
  return plus_one - 1;
}

static gl_fate write_locked(gl_host_record *record, bool can_retry) {
  uint32_t cell = gl_host_ring_cell(ring, record->description);
  if (record->first != ~0ULL && !gl_host_ring_among_first(ring, cell, record->first))
    return GL_COUNTED;
  record->first = ~0ULL;
  bool possible = record->words && record->count <= GL_MAX_PACKET / 4 - GL_HEADER_WORDS;
  if (possible && gl_host_ring_write(ring, cell, record->description, record->words, record->count,
                                     thread_number(), record->time_ns))
    return GL_WRITTEN;
  if (possible && can_retry)
    return GL_RING_FULL;
  gl_host_ring_count_lost(ring, cell, record->count);
  return GL_COUNTED;
}

void gl_host_log_open(gl_ring *host_ring) {
  enter();
  ring = host_ring;
  sealed = false;
  leave();
}

gl_fate gl_host_log_write(gl_host_record *record, bool can_retry) {
  if (inside) {
    refused++;
    return GL_COUNTED;
  }
  enter();
  const gl_fate fate = ring ? write_locked(record, can_retry) : sealed ? GL_COUNTED : GL_NO_RING;
  if (sealed)
    refused++;
  leave();
  return fate;
}

int gl_host_log_name_mark(const char *name, gl_buffer *taken) {
  enter();
  gl_journal *journal = ring ? ring->memory.journal : NULL;
  uint32_t at = 0;
  while (journal && at < GPULOG_MAX_MARKS && journal->used >> at & 1 &&
         strcmp(journal->names[at].text, name) != 0)
    at++;
  if (journal && at < GPULOG_MAX_MARKS)
    gl_journal_name_mark(journal, at, name, NULL);
  for (uint32_t i = 0; at == GPULOG_MAX_MARKS && i < at; i++)
    gl_buffer_printf(taken, "%s%s", i ? ", " : "", journal->names[i].text);
  leave();
  return at < GPULOG_MAX_MARKS ? (int)at : -1;
}

void gl_host_log_mark(uint32_t channel, int64_t value) {
  enter();
  if (ring)
    gl_journal_mark(ring->memory.journal, channel,
                    ring->memory.control->totals.head[GL_MAIN_TRACK].value, value);
  leave();
}

void gl_host_log_hand_marks(gl_journal *to) {
  enter();
  const gl_journal *own = ring ? ring->memory.journal : NULL;
  for (uint32_t i = 0; own && i < GPULOG_MAX_MARKS && own->used >> i & 1; i++)
    if (own->marks[i].count)
      gl_journal_name_mark(to, i, own->names[i].text,
                           &(int64_t){(int64_t)gl_journal_value(own, i, own->marks[i].count - 1)});
  leave();
}

void gl_host_log_report(gpulog_level level, const char *text, int cuda_error) {
  if (inside)
    return;
  enter();
  if (ring)
    gl_host_ring_report(ring, level, text, cuda_error, thread_number());
  leave();
}
