#include "simulated/reader.h"

#include "deliver/collector.h"
#include "support/check.h"

#include <gpulog/detail/private.h>

struct reader {
  gl_collector collector;
  gl_buffer callbacks;
  gl_ring ring;
  char *device; /* the control, and at GL_STORE_AT any store */
  size_t device_size;
};

static bool fetch(void *context, uint64_t offset, void *out, size_t size) {
  const reader *self = context;
  CHECK(offset + size <= self->device_size);
  gl_copy_live(out, self->device + offset, size);
  return true;
}

static void post_limits(reader *self) {
  gl_control *control = (gl_control *)self->device;
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    __atomic_store_n(&control->limit[i],
                     gl_ring_delivered(&self->ring, i) + gl_track_room(self->ring.shape, i),
                     __ATOMIC_RELEASE);
}

reader *reader_open(uint64_t capacity, uint32_t flags, gpulog_sink *sink, void *context) {
  reader *self = calloc(1, sizeof *self);
  CHECK(self);
  capacity += flags & GL_OVERDRAWS ? GL_OVERDRAFT : 0;
  self->device_size = GL_STORE_AT + (flags & GL_HOST_STORE ? 0 : gl_store_size(capacity));
  self->device = calloc(1, self->device_size);
  CHECK(self->device);
  gl_shape shape = {.capacity = capacity, .flags = flags};
  CHECK_EQUAL(gl_ring_open(&self->ring, shape, -1, &self->collector.sites), 0);
  self->ring.fetch = fetch;
  self->ring.context = self;
  gl_buffer_append(&self->callbacks, &(gl_callback){sink, context, 0}, sizeof(gl_callback));
  self->collector.output.callbacks = &self->callbacks;
  post_limits(self);
  return self;
}

void reader_close(reader *self) {
  gl_ring_close(&self->ring);
  gl_collector_free(&self->collector);
  gl_buffer_free(&self->callbacks);
  free(self->device);
  free(self);
}

gl_binding reader_binding(const reader *self) {
  const gl_ring *ring = &self->ring;
  return (gl_binding){.control = (gl_control *)self->device,
                      .mailbox = ring->memory.mailbox,
                      .store = ring->memory.store ? ring->memory.store : self->device + GL_STORE_AT,
                      .capacity = ring->shape.capacity,
                      .reciprocal = UINT64_MAX / ring->shape.capacity,
                      .flags = ring->shape.flags | GL_BOUND};
}

void reader_read(reader *self, reader_round round) {
  gl_source source = {.ring = &self->ring};
  if (round != READER_BLIND)
    CHECK(gl_ring_look(&self->ring, &source.look));
  if (round == READER_SETTLED)
    gl_look_settle(&source.look);
  gl_collect(&self->collector, &source, 1, round == READER_SETTLED ? GL_LAST_ROUND : 0);
  free(source.look.tallies);
  CHECK(!self->ring.failed && !self->collector.out_of_memory);
  if (!self->ring.memory.store)
    post_limits(self);
}

gpulog_stats reader_stats(const reader *self) {
  return self->collector.stats;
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
