#include "runtime/station.h"

#include "cuda/errors.h"

#include <stdlib.h>

/* No live writer takes this long over a packet. A hole that lasts was made by a stray store. */
#define HOLE_PATIENCE_NS (2 * GL_SECOND)

static bool fetch(void *context, uint64_t offset, void *out, size_t size) {
  gl_station *station = context;
  int error = station->fault;
  bool detour = station->rescuer && station->detours;
  if (!error && !detour)
    error = gl_device_read(&station->device, out, station->allocation.address + offset, size);
  if (gl_is_fatal(error))
    station->fault = error;
  if (station->rescuer && (detour || station->fault))
    error = gl_rescuer_read(station->rescuer, station->device.ordinal, offset, out, size);
  if (error)
    station->trouble = error;
  return !error;
}

static int write_limits(gl_station *station, const uint64_t delivered[GL_TRACKS]) {
  gl_u64 limits[GL_TRACKS];
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    limits[i] = delivered[i] + gl_track_room(station->ring.shape, i);
  return gl_device_write(&station->device,
                         station->allocation.address + offsetof(gl_control, limit), limits,
                         sizeof limits);
}

/* Sets up what belongs to the context. */
static int furnish(gl_station *station) {
  gl_memory *memory = &station->ring.memory;
  size_t size = memory->size - (size_t)((char *)memory->mailbox - (char *)memory->progress);
  station->clock = (gl_clock){0};
  gl_visit visit = gl_enter(station->device.context);
  int error = (int)gl_cu.MemHostRegister(
      memory->mailbox, size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
  if (!error)
    error = (int)gl_cu.MemHostGetDevicePointer(&station->mailbox, memory->mailbox, 0);
  if (!error)
    error = gl_clock_open(&station->clock, &memory->mailbox->clock,
                          station->mailbox + offsetof(gl_mailbox, clock));
  gl_leave(visit);
  return error;
}

static int allocate(gl_station *station, gl_shape shape, bool exported) {
  size_t size = GL_STORE_AT + (shape.flags & GL_HOST_STORE ? 0 : gl_store_size(shape.capacity));
  gl_visit visit = gl_enter(station->device.context);
  int error = gl_allocation_create(&station->allocation, shape.device, size, exported);
  gl_leave(visit);
  /* The store too, since it may hold sound packets from an earlier ring. */
  return error ? error : gl_device_clear(&station->device, station->allocation.address, size);
}

/* The helper needs a context of its own, which other compute modes forbid. */
static int allocate_for_rescue(gl_station *station, gl_shape *shape, gl_rescuer *rescuer) {
  if (rescuer->area && gl_device_attribute(shape->device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) ==
                           CU_COMPUTEMODE_DEFAULT) {
    int error = allocate(station, *shape, true);
    if (!error || error == CUDA_ERROR_OUT_OF_MEMORY || station->allocation.address)
      return error;
  }
  shape->flags |= GL_HOST_STORE;
  return allocate(station, *shape, false);
}

static gl_clock_pair read_clock(gl_station *station, int64_t age_ns, int64_t patience_ns) {
  gl_clock_pair reading = {0};
  if (pthread_mutex_trylock(&station->work))
    return reading;
  if (gl_now_ns() - station->clock_read_ns >= age_ns) {
    gl_visit visit = gl_enter(station->device.context);
    reading = gl_clock_read(&station->clock, patience_ns);
    gl_leave(visit);
    if (reading.wall_ns)
      station->clock_read_ns = reading.wall_ns;
  }
  pthread_mutex_unlock(&station->work);
  return reading;
}

int gl_station_open(gl_station *station, gl_shape shape, gl_rescuer *rescuer,
                    gl_site_table *sites) {
  *station = (gl_station){.allocation.descriptor = -1,
                          .work = PTHREAD_MUTEX_INITIALIZER,
                          .state = PTHREAD_MUTEX_INITIALIZER};
  int error = gl_device_open(&station->device, shape.device);
  if (!error)
    error =
        rescuer ? allocate_for_rescue(station, &shape, rescuer) : allocate(station, shape, false);
  if (!error)
    error = -gl_ring_open(&station->ring, shape, -1, sites);
  if (error || (error = write_limits(station, station->posted)) || (error = furnish(station)))
    return error;
  station->ring.fetch = fetch;
  station->ring.context = station;
  gl_timeline_calibrate(&station->ring.memory.progress->timeline,
                        read_clock(station, 0, GL_SECOND));
  if (rescuer && gl_rescuer_add_ring(rescuer, &station->ring, &station->allocation) &&
      station->allocation.descriptor >= 0)
    station->rescuer = rescuer;
  return 0;
}

int gl_station_revive(gl_station *station) {
  if (!station->allocation.durable)
    return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  pthread_mutex_lock(&station->work);
  int error = gl_device_reopen(&station->device);
  if (!error)
    error = furnish(station);
  pthread_mutex_unlock(&station->work);
  return error;
}

void gl_station_close(gl_station *station) {
  if (station->device.context) {
    bool was_reset = gl_device_was_reset(&station->device);
    gl_visit visit = gl_enter(station->device.context);
    if (!was_reset)
      gl_clock_close(&station->clock);
    if (!was_reset && station->mailbox)
      gl_cu.MemHostUnregister(station->ring.memory.mailbox);
    if (!was_reset || station->allocation.durable)
      gl_allocation_free(&station->allocation);
    gl_leave(visit);
  }
  gl_device_close(&station->device);
  gl_ring_close(&station->ring);
  gl_buffer_free(&station->slots);
}

static void settle_old_holes(gl_station *station, gl_look *look) {
  struct gl_old_heads *heads = &station->old_heads;
  int64_t now = gl_now_ns();
  pthread_mutex_lock(&station->state);
  if (now - heads->since_ns > HOLE_PATIENCE_NS) {
    memcpy(heads->aged, heads->aging, sizeof heads->aged);
    memcpy(heads->aging, look->head, sizeof heads->aging);
    heads->since_ns = now;
  }
  memcpy(look->settled, heads->aged, sizeof look->settled);
  pthread_mutex_unlock(&station->state);
}

static bool shows_news(const gl_station *station, const gl_look *look) {
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    if (look->head[i] > gl_ring_delivered(&station->ring, i))
      return true;
  return false;
}

void gl_station_look(gl_station *station, gl_look *look, int64_t clock_age_ns) {
  bool dead = station->fault;
  gl_ring_look(&station->ring, look);
  /* A look that met the fault is partly from before it. */
  if (!dead && station->fault) {
    free(look->tallies);
    gl_ring_look(&station->ring, look);
    dead = true;
  }
  if (dead) {
    gl_look_settle(look);
  } else if (look->sighted && shows_news(station, look)) {
    settle_old_holes(station, look);
    if (clock_age_ns)
      look->clock = read_clock(station, clock_age_ns, GL_MILLISECOND / 4);
  }
}

void gl_station_post_limits(gl_station *station) {
  /* Kernels take the limits of a store in host memory from the mailbox. */
  if (station->ring.shape.flags & GL_HOST_STORE || station->fault)
    return;
  pthread_mutex_lock(&station->work);
  uint64_t delivered[GL_TRACKS];
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    delivered[i] = gl_ring_delivered(&station->ring, i);
  if (memcmp(delivered, station->posted, sizeof delivered) != 0 &&
      !write_limits(station, delivered)) {
    memcpy(station->posted, delivered, sizeof delivered);
    pthread_mutex_lock(&station->state);
    station->known_to_kernels = delivered[GL_MAIN_TRACK];
    pthread_mutex_unlock(&station->state);
  }
  pthread_mutex_unlock(&station->work);
}

static bool quiet(gl_station *station) {
  if (__atomic_load_n(&station->ring.memory.mailbox->bell, __ATOMIC_ACQUIRE))
    station->bell_trusted = false;
  return station->bell_trusted;
}

bool gl_station_is_quiet(gl_station *station) {
  pthread_mutex_lock(&station->state);
  bool is_quiet = quiet(station);
  pthread_mutex_unlock(&station->state);
  return is_quiet;
}

gl_silence gl_station_silence(gl_station *station) {
  gl_silence silence = {0};
  pthread_mutex_lock(&station->state);
  if (!station->ring.shape.flags && !quiet(station)) {
    __atomic_store_n(&station->ring.memory.mailbox->bell, 0, __ATOMIC_SEQ_CST);
    silence = (gl_silence){++station->silencings, station->known_to_kernels};
  }
  pthread_mutex_unlock(&station->state);
  return silence;
}

void gl_station_offer_look(gl_station *station, gl_silence silence, const gl_look *look) {
  if (!silence.number || !look->sighted || look->skipped || shows_news(station, look) ||
      look->head[GL_MAIN_TRACK] != silence.head)
    return;
  pthread_mutex_lock(&station->state);
  /* A later silencing may have hidden a ring that came after this look. */
  station->bell_trusted = silence.number == station->silencings;
  pthread_mutex_unlock(&station->state);
}
