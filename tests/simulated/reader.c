#include "simulated/reader.h"

#include "deliver/collector.h"
#include "ring/keeper.h"
#include "support/check.h"

#include <gpulog/detail/private.h>

struct reader {
  gl_collector collector;
  gl_callbacks callbacks;
  gl_ring ring;
  gl_keeper *keeper;
  pthread_mutex_t lock; /* for the collector */
  atomic_uint spools;
  char *device; /* the control, and at GL_STORE_AT any store */
  size_t device_size;
};

static bool fetch(void *context, uint64_t offset, void *out, size_t size) {
  const reader *self = context;
  CHECK(offset + size <= self->device_size);
  gl_copy_live(out, self->device + offset, size);
  return true;
}

static void deliver(void *context, bool spool_is_full) {
  (void)spool_is_full;
  reader_read(context, READER_WITHOUT_CUDA);
}

static void share(void *context, const gl_ring *ring, int spool) {
  reader *self = context;
  CHECK(ring == &self->ring && spool >= 0);
  self->spools++;
}

reader *reader_open(uint64_t room, uint64_t overdraft, uint32_t flags, gpulog_sink *sink,
                    void *context) {
  reader *self = calloc(1, sizeof *self);
  CHECK(self);
  const gl_shape shape = {room + overdraft, room, .flags = flags};
  self->device_size = GL_STORE_AT + (flags & GL_HOST_STORE ? 0 : gl_store_size(shape.capacity));
  self->device = calloc(1, self->device_size);
  CHECK(self->device);
  CHECK_EQUAL(gl_ring_open(&self->ring, shape, -1, &self->collector.sites), 0);
  self->ring.fetch = fetch;
  self->ring.context = self;
  CHECK(gl_push(&self->callbacks, (gl_callback){.sink = sink, .context = context}));
  self->collector.output.callbacks = &self->callbacks;
  gl_control_limits(shape, (gl_u64 *)(self->device + offsetof(gl_control, room)));
  pthread_mutex_init(&self->lock, NULL);
  if (gl_writers_wait(shape))
    CHECK_EQUAL(
        gl_keeper_start(&self->keeper, &self->ring, (gl_keeper_hooks){deliver, share, self}), 0);
  return self;
}

void reader_close(reader *self) {
  gl_keeper_stop(self->keeper, true);
  gl_ring_close(&self->ring);
  gl_collector_free(&self->collector);
  gl_vector_free(&self->callbacks);
  free(self->device);
  free(self);
}

gl_binding reader_binding(const reader *self) {
  return gl_binding_for(self->ring.shape, (gl_control *)self->device, self->ring.memory.mailbox,
                        self->device + GL_STORE_AT);
}

void reader_read(reader *self, reader_round round) {
  gl_source source = {&self->ring, .snapshot.without_cuda = round == READER_WITHOUT_CUDA};
  if (!source.snapshot.without_cuda)
    CHECK(gl_ring_take_snapshot(&self->ring, &source.snapshot));
  if (round == READER_SETTLED)
    gl_snapshot_settle(&source.snapshot);
  pthread_mutex_lock(&self->lock);
  gl_collect(&self->collector, &source, 1, round == READER_SETTLED ? GL_LAST_ROUND : 0);
  free(source.snapshot.tallies);
  CHECK(!self->ring.failed && !self->collector.out_of_memory);
  pthread_mutex_unlock(&self->lock);
  gl_control *control = (gl_control *)self->device;
  for (uint32_t i = 0; !source.snapshot.without_cuda && i < GL_TRACKS; i++)
    __atomic_store_n(&control->tail[i], gl_ring_delivered(&self->ring, i), __ATOMIC_RELEASE);
}

gpulog_stats reader_stats(reader *self) {
  pthread_mutex_lock(&self->lock);
  const gpulog_stats stats = self->collector.counts.stats;
  pthread_mutex_unlock(&self->lock);
  return stats;
}

unsigned reader_spools(const reader *self) {
  return self->spools;
}

uint64_t reader_laps(const reader *self) {
  return gl_ring_delivered(&self->ring, GL_MAIN_TRACK) / self->ring.shape.capacity;
}

/* Each call also has a host side, which must link, but which no kernel may take. */
#define NO_HOST() FAIL("a logging call ran as host code")

int gpulog_private_wanted(gpulog_level level, const char *file, unsigned line) {
  FAIL("the call of level %d at %s:%u ran as host code", level, file, line);
}

int gpulog_private_write(const void *description, const unsigned *words, unsigned count,
                         unsigned long long first, unsigned long long time) {
  (void)description, (void)words, (void)count, (void)first, (void)time;
  NO_HOST();
}

unsigned long long gpulog_private_now(void) {
  NO_HOST();
}

void gpulog_private_flush(void) {
  NO_HOST();
}
