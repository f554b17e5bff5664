#include "report/host_log.h"

#include "base/thread.h"

#include <sched.h>

/* For the marks, and for changing the ring. Records do not take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(gl_ring *) ring;
static atomic_bool sealed;
static atomic_uint_least64_t refused;

/* A thread holds its slot while it writes a record. Few threads share one, so that costs little. */
static struct slot {
  _Alignas(128) atomic_bool is_held;
  uint32_t credit;
} slots[64];

static void await_free(const struct slot *slot) {
  /* In the end it sleeps, since the holder may have a lower priority. */
  for (int tries = 0; slot->is_held; tries++)
    tries < 100 ? (void)sched_yield() : gl_sleep_ns(GL_MILLISECOND / 20);
}

/* Returns once every record that had been begun is whole. */
static void await_writers(void) {
  for (size_t i = 0; i < GL_COUNT(slots); i++)
    await_free(&slots[i]);
}

static _Atomic(gpulog_level) least_level = GPULOG_LEVEL_INFO;
static _Atomic(const gl_site_list *) only_sites;

void gl_host_log_set_filters(const gl_filters *filters) {
  /* A reader with no lock may be at any list, so each different one is kept for good. */
  static gl_map all;
  const void *kept = filters->sites.count ? gl_map_put(&all, GL_KEY(filters->sites), 0) : NULL;
  /* With no memory, too much is logged rather than too little. */
  only_sites = kept ? gl_map_key(kept) : NULL;
  least_level = filters->level;
}

bool gl_host_log_wants(gpulog_level level, const char *file, unsigned line) {
  const gl_site_list *sites = only_sites;
  return level >= least_level &&
         (!sites ||
          gl_sites_match(sites, &(gl_site){.is.line = line, .base_name = basename(file)}));
}

void gl_host_log_set_ring(gl_ring *next, bool seal) {
  gl_lock(&lock);
  /* While there is no ring, no writer touches its credit. */
  for (size_t i = 0; next && i < GL_COUNT(slots); i++)
    slots[i].credit = 0;
  sealed = seal;
  ring = next;
  gl_unlock(&lock);
  await_writers();
}

uint64_t gl_host_log_close(void) {
  least_level = GPULOG_LEVEL_INFO;
  only_sites = NULL;
  gl_host_log_set_ring(NULL, false);
  return atomic_exchange(&refused, 0);
}

void gl_host_log_after_fork(void) {
  pthread_mutex_init(&lock, NULL);
  for (size_t i = 0; i < GL_COUNT(slots); i++)
    slots[i].is_held = false;
  gl_host_log_close();
}

void gl_host_log_take_snapshot(gl_source *source) {
  gl_ring_take_snapshot(source->ring, &source->snapshot);
  await_writers();
}

gl_fate gl_host_log_write(gl_host_record *record, bool can_retry) {
  static atomic_uint threads;
  gl_thread *const self = gl_this_thread();
  /* This is a signal handler, and its thread may hold the slot. */
  if (self->is_logging) {
    refused++;
    return GL_COUNTED;
  }
  self->held++;
  self->is_logging = true;
  if (!self->number_plus_one)
    self->number_plus_one = ++threads;
  record->thread = self->number_plus_one - 1;
  if (!record->time_ns)
    record->time_ns = gl_quick_now_ns(&self->clock);
  struct slot *slot = &slots[record->thread % GL_COUNT(slots)];
  while (atomic_exchange(&slot->is_held, true))
    await_free(slot);
  /* Only now, so that a change of ring either waits for this thread or is seen by it. */
  gl_ring *into = ring;
  gl_fate fate = GL_NO_RING;
  if (into) {
    fate = gl_host_ring_write(into, &slot->credit, record, can_retry);
  } else if (sealed && !can_retry) {
    fate = GL_COUNTED;
    refused++;
  }
  atomic_store_explicit(&slot->is_held, false, memory_order_release);
  atomic_signal_fence(memory_order_seq_cst);
  self->is_logging = false;
  self->held--;
  return fate;
}

int gl_host_log_name_mark(const char *name, gl_buffer *taken) {
  gl_lock(&lock);
  gl_journal *journal = ring ? ring->memory.journal : NULL;
  uint32_t at = 0;
  while (journal && at < GPULOG_MAX_MARKS && journal->used >> at & 1 &&
         strcmp(journal->names[at].text, name) != 0)
    at++;
  if (journal && at < GPULOG_MAX_MARKS)
    gl_journal_name_mark(journal, at, name, NULL);
  for (uint32_t i = 0; at == GPULOG_MAX_MARKS && i < at; i++)
    gl_buffer_printf(taken, "%s%s", i ? ", " : "", journal->names[i].text);
  gl_unlock(&lock);
  return at < GPULOG_MAX_MARKS ? (int)at : -1;
}

void gl_host_log_mark(uint32_t channel, int64_t value) {
  gl_lock(&lock);
  if (ring)
    gl_journal_mark(
        ring->memory.journal, channel,
        __atomic_load_n(&ring->memory.control->totals.head[GL_MAIN_TRACK].value, __ATOMIC_RELAXED),
        value);
  gl_unlock(&lock);
}

void gl_host_log_hand_marks(gl_journal *to) {
  gl_lock(&lock);
  const gl_journal *own = ring ? ring->memory.journal : NULL;
  for (uint32_t i = 0; own && i < GPULOG_MAX_MARKS && own->used >> i & 1; i++)
    if (own->marks[i].count)
      gl_journal_name_mark(to, i, own->names[i].text,
                           &(int64_t){(int64_t)gl_journal_value(own, i, own->marks[i].count - 1)});
  gl_unlock(&lock);
}

void gl_host_log_report(gpulog_level level, const char *text, int cuda_error) {
  gl_buffer memory = {0};
  gl_host_record record = gl_host_report(&memory, level, text, cuda_error);
  if (record.words && ring && !gl_this_thread()->is_logging)
    gl_host_log_write(&record, false);
  gl_buffer_free(&memory);
}
