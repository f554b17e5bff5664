#include "cuda/gpu.h"

#include "base/thread.h"
#include "cuda/allocation.h"
#include "cuda/clock.h"
#include "cuda/errors.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* No writer with room takes this long over a packet. A hole that lasts was made by a stray store.
 */
#define HOLE_PATIENCE_NS (2 * GL_SECOND)

struct gl_gpu {
  gl_device device;
  gl_allocation allocation; /* the control, and at GL_STORE_AT any store */
  gl_ring ring;
  CUdeviceptr mailbox;     /* as kernels address it */
  gl_second_reader second; /* zeroed unless it has the allocation */
  atomic_int hung_rounds;  /* while there are any, reads go to the second reader */
  atomic_int fault, unread;
  atomic_int read_error; /* since the last round's end */
  atomic_bool finished;
  gl_clock_pair first_reading;

  pthread_mutex_t work; /* held across CUDA calls; for the three below */
  gl_clock clock;
  int64_t clock_read_ns;
  uint64_t posted[GL_TRACKS]; /* the tails that the control was last given */

  pthread_mutex_t state; /* never held across one; for all below */
  bool bell_trusted;
  uint64_t silencings;
  uint64_t known_to_kernels; /* posted[GL_MAIN_TRACK], once it has arrived */
  uint64_t aged_heads[GL_TRACKS], aging_heads[GL_TRACKS];
  int64_t aging_since_ns;
  unsigned waits; /* the ring's count at that time */
};

static bool fetch(void *context, uint64_t offset, void *out, size_t size) {
  gl_gpu *gpu = context;
  int error = gpu->fault;
  bool detour = gpu->second.read && gpu->hung_rounds;
  if (!error && !detour)
    error = gl_device_read(&gpu->device, out, gpu->allocation.address + offset, size);
  if (gl_is_fatal(error))
    gpu->fault = error;
  if (gpu->second.read && (detour || gpu->fault))
    error = gpu->second.read(gpu->second.context, gpu->device.ordinal, offset, out, size);
  if (error)
    gpu->read_error = error;
  return !error;
}

static int write_control(const gl_gpu *gpu, size_t offset, const void *from, size_t size) {
  return gl_device_write(&gpu->device, gpu->allocation.address + offset, from, size);
}

static int write_limits(const gl_gpu *gpu) {
  gl_u64 room_and_lag[2];
  gl_control_limits(gpu->ring.shape, room_and_lag);
  return write_control(gpu, offsetof(gl_control, room), room_and_lag, sizeof room_and_lag);
}

static gl_clock_pair read_clock(gl_gpu *gpu, int64_t age_ns) {
  gl_clock_pair reading = {0};
  if (pthread_mutex_trylock(&gpu->work))
    return reading;
  if (gpu->clock.kernel && gl_now_ns() - gpu->clock_read_ns >= age_ns) {
    GL_VISIT(gpu->device.context);
    reading = gl_clock_read(&gpu->clock, GL_MILLISECOND / 4);
    if (reading.wall_ns)
      gpu->clock_read_ns = reading.wall_ns;
  }
  pthread_mutex_unlock(&gpu->work);
  return reading;
}

/* ---- Its life ---- */

/* What a reset destroys, with the clock. */
static int map_mailbox(gl_gpu *gpu) {
  gl_memory *memory = &gpu->ring.memory;
  size_t size = memory->size - (size_t)((char *)memory->mailbox - (char *)memory->progress);
  GL_VISIT(gpu->device.context);
  return gl_map_host_memory(memory->mailbox, size, &gpu->mailbox);
}

static int open_clock(gl_gpu *gpu) {
  GL_VISIT(gpu->device.context);
  const int error = gl_clock_open(&gpu->clock, &gpu->ring.memory.mailbox->clock,
                                  gpu->mailbox + offsetof(gl_mailbox, clock));
  if (error)
    gl_clock_close(&gpu->clock);
  return error;
}

static int allocate(gl_gpu *gpu, gl_shape shape, bool exported) {
  size_t size = GL_STORE_AT + (shape.flags & GL_HOST_STORE ? 0 : gl_store_size(shape.capacity));
  GL_VISIT(gpu->device.context);
  int error = gl_allocation_create(&gpu->allocation, shape.device, size, exported);
  /* The store too, since it may hold sound packets from an earlier ring. */
  return error ? error : gl_device_clear(&gpu->device, gpu->allocation.address, size);
}

static int allocate_for_rescue(gl_gpu *gpu, gl_shape *shape) {
  if (gl_admits_another_process(shape->device)) {
    int error = allocate(gpu, *shape, true);
    if (!error || error == CUDA_ERROR_OUT_OF_MEMORY || gpu->allocation.address)
      return error;
  }
  shape->flags |= GL_HOST_STORE;
  return allocate(gpu, *shape, false);
}

int gl_gpu_open(gl_gpu **made, gl_shape shape, CUcontext borrowed, bool rescued,
                gl_site_table *sites) {
  gl_gpu *gpu = *made = malloc(sizeof *gpu);
  if (!gpu)
    return -ENOMEM;
  *gpu = (gl_gpu){.allocation.descriptor = -1,
                  .work = PTHREAD_MUTEX_INITIALIZER,
                  .state = PTHREAD_MUTEX_INITIALIZER};
  int error = gl_device_open(&gpu->device, shape.device, borrowed);
  if (!error)
    error = rescued ? allocate_for_rescue(gpu, &shape) : allocate(gpu, shape, false);
  if (!error)
    error = -gl_ring_open(&gpu->ring, shape, -1, sites);
  if (error || (error = write_limits(gpu)) || (error = map_mailbox(gpu)))
    return error;
  gpu->ring.fetch = fetch;
  gpu->ring.context = gpu;
  return 0;
}

int gl_gpu_start_clock(gl_gpu *gpu, gl_clock_pair *reading) {
  gl_lock(&gpu->work);
  const int error = open_clock(gpu);
  if (!error) {
    GL_VISIT(gpu->device.context);
    gpu->first_reading = gl_clock_read(&gpu->clock, GL_SECOND);
    gpu->clock_read_ns = gpu->first_reading.wall_ns;
  }
  gl_unlock(&gpu->work);
  *reading = gpu->first_reading;
  return error;
}

void gl_gpu_share(gl_gpu *gpu, gl_second_reader reader) {
  gl_allocation *allocation = &gpu->allocation;
  bool added = reader.add(reader.context, &gpu->ring, allocation->descriptor, allocation->size);
  gl_memory_close_descriptor(&gpu->ring.memory);
  if (allocation->descriptor < 0)
    return;
  if (added)
    gpu->second = reader;
  close(allocation->descriptor);
  allocation->descriptor = -1;
}

int gl_gpu_revive(gl_gpu *gpu) {
  gl_lock(&gpu->work);
  const bool had_clock = gpu->clock.kernel;
  gpu->clock = (gl_clock){0};
  int error =
      gpu->allocation.durable ? gl_device_reopen(&gpu->device) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  if (!error && !(error = map_mailbox(gpu)) && had_clock)
    error = open_clock(gpu);
  gl_unlock(&gpu->work);
  if (error) {
    gpu->unread = error;
    gpu->finished = true;
  }
  return error;
}

void gl_gpu_close(gl_gpu *gpu) {
  if (!gpu)
    return;
  if (gpu->device.context) {
    bool was_reset = gl_device_was_reset(&gpu->device);
    GL_VISIT(gpu->device.context);
    if (!was_reset)
      gl_clock_close(&gpu->clock);
    if (!was_reset && gpu->mailbox)
      gl_cu.MemHostUnregister(gpu->ring.memory.mailbox);
    if (!was_reset || gpu->allocation.durable)
      gl_allocation_free(&gpu->allocation);
  }
  gl_device_close(&gpu->device);
  gl_ring_close(&gpu->ring);
  free(gpu);
}

gl_ring *gl_gpu_ring(gl_gpu *gpu) {
  return &gpu->ring;
}

const gl_device *gl_gpu_device(const gl_gpu *gpu) {
  return &gpu->device;
}

int64_t gl_gpu_rough_wall_time(const gl_gpu *gpu, int64_t device_ns) {
  return device_ns - gpu->first_reading.device_ns + gpu->first_reading.wall_ns;
}

bool gl_gpu_has_watchdog(const gl_gpu *gpu) {
  return gl_device_attribute(gpu->device.ordinal, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
}

gl_gpu_state gl_gpu_state_of(const gl_gpu *gpu) {
  return (gl_gpu_state){gpu->fault, gpu->unread, gpu->finished, gpu->second.read};
}

gl_binding gl_gpu_binding(const gl_gpu *gpu) {
  /* NOLINTBEGIN(performance-no-int-to-ptr): they are the device's addresses. */
  return gl_binding_for(gpu->ring.shape, (gl_control *)gpu->allocation.address,
                        (gl_mailbox *)gpu->mailbox,
                        (char *)(gpu->allocation.address + GL_STORE_AT));
  /* NOLINTEND(performance-no-int-to-ptr) */
}

void gl_gpu_lift_restriction(const gl_gpu *gpu) {
  if (!gpu->finished)
    write_control(gpu, offsetof(gl_control, only_thread), (gl_u64[2]){0}, 2 * sizeof(gl_u64));
}

/* ---- Rounds ---- */

static void settle_old_holes(gl_gpu *gpu, gl_snapshot *snapshot) {
  int64_t now = gl_now_ns();
  gl_lock(&gpu->state);
  /* A writer that waits has its position, and may keep it for any time. */
  const bool has_waited = gpu->waits != gpu->ring.waits;
  if (has_waited || now - gpu->aging_since_ns > HOLE_PATIENCE_NS) {
    if (!has_waited)
      memcpy(gpu->aged_heads, gpu->aging_heads, sizeof gpu->aged_heads);
    gpu->waits = gpu->ring.waits;
    memcpy(gpu->aging_heads, snapshot->head, sizeof gpu->aging_heads);
    gpu->aging_since_ns = now;
  }
  memcpy(snapshot->settled, gpu->aged_heads, sizeof snapshot->settled);
  gl_unlock(&gpu->state);
}

/* A profiler puts device memory back before each replay of a kernel. If the host read the first
 * pass as it ran, a shorter last one leaves the head below it, where later records would go unread.
 */
static void mend_head(gl_gpu *gpu, gl_u64 delivered) {
  write_control(gpu, offsetof(gl_control, totals.head), &delivered, sizeof delivered);
  gl_warn(
      "the ring of device %d has gone back, as when a profiler replays a kernel, so the records "
      "since the last drain may be incomplete",
      gpu->device.ordinal);
}

void gl_gpu_begin_round(gl_gpu *gpu, gl_snapshot *snapshot, int64_t clock_age_ns, bool hung) {
  const uint64_t delivered = gl_ring_delivered(&gpu->ring, GL_MAIN_TRACK);
  gpu->hung_rounds += hung;
  bool dead = gpu->fault;
  gl_ring_take_snapshot(&gpu->ring, snapshot);
  /* A snapshot that met the fault is partly from before it. */
  if (!dead && gpu->fault) {
    free(snapshot->tallies);
    gl_ring_take_snapshot(&gpu->ring, snapshot);
    dead = true;
  }
  if (dead) {
    gl_snapshot_settle(snapshot);
    /* Nothing will read the device's memory again, but the spool and the mirror are not there. */
    snapshot->without_cuda = !gpu->second.read;
  } else if (snapshot->has_counters && gl_ring_is_behind(&gpu->ring, snapshot->head)) {
    settle_old_holes(gpu, snapshot);
    if (!hung)
      snapshot->clock = read_clock(gpu, clock_age_ns);
  } else if (snapshot->has_counters && !hung && gl_writers_wait(gpu->ring.shape) &&
             snapshot->head[GL_MAIN_TRACK] < delivered) {
    mend_head(gpu, delivered);
  }
}

static void post_tails(gl_gpu *gpu) {
  gl_lock(&gpu->work);
  uint64_t delivered[GL_TRACKS];
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    delivered[i] = gl_ring_delivered(&gpu->ring, i);
  /* Such a ring has no use for the bell, and its writers fetch the tail when they need it. */
  if (gpu->ring.memory.store && gl_writers_wait(gpu->ring.shape))
    delivered[GL_MAIN_TRACK] = 0;
  if (memcmp(delivered, gpu->posted, sizeof delivered) != 0 &&
      !write_control(gpu, offsetof(gl_control, tail), delivered, sizeof delivered)) {
    memcpy(gpu->posted, delivered, sizeof delivered);
    gl_lock(&gpu->state);
    gpu->known_to_kernels = delivered[GL_MAIN_TRACK];
    gl_unlock(&gpu->state);
  }
  gl_unlock(&gpu->work);
}

bool gl_gpu_end_round(gl_gpu *gpu, const gl_snapshot *snapshot, bool hung) {
  gpu->hung_rounds -= hung;
  if (!hung && !gpu->fault)
    post_tails(gpu);
  /* After a fault rounds may overlap, and none may clear what another found. */
  gpu->unread = gpu->fault ? gpu->read_error : atomic_exchange(&gpu->read_error, 0);
  return gl_snapshot_is_settled(snapshot) && !atomic_exchange(&gpu->finished, true);
}

/* ---- The bell ---- */

static bool quiet(gl_gpu *gpu) {
  if (__atomic_load_n(&gpu->ring.memory.mailbox->bell, __ATOMIC_ACQUIRE))
    gpu->bell_trusted = false;
  return gpu->bell_trusted;
}

bool gl_gpu_is_quiet(gl_gpu *gpu) {
  gl_lock(&gpu->state);
  bool is_quiet = quiet(gpu);
  gl_unlock(&gpu->state);
  return is_quiet;
}

gl_silence gl_gpu_silence(gl_gpu *gpu) {
  gl_silence silence = {0};
  gl_lock(&gpu->state);
  if (!(gpu->ring.shape.flags & (GL_HOST_STORE | GL_OVERWRITE)) && !quiet(gpu)) {
    gl_gpu_listen(gpu);
    silence = (gl_silence){++gpu->silencings, gpu->known_to_kernels};
  }
  gl_unlock(&gpu->state);
  return silence;
}

void gl_gpu_trust_bell(gl_gpu *gpu, gl_silence silence, const gl_snapshot *snapshot) {
  if (!silence.number || snapshot->skipped || snapshot->head[GL_MAIN_TRACK] != silence.head)
    return;
  gl_lock(&gpu->state);
  /* A later silencing may have hidden a ring that came after this snapshot. */
  gpu->bell_trusted = silence.number == gpu->silencings;
  gl_unlock(&gpu->state);
}

void gl_gpu_listen(gl_gpu *gpu) {
  __atomic_store_n(&gpu->ring.memory.mailbox->bell, 0, __ATOMIC_SEQ_CST);
}

bool gl_gpu_has_logged(gl_gpu *gpu) {
  const gl_ring *ring = &gpu->ring;
  return !gpu->finished &&
         (ring->memory.store && gl_writers_wait(ring->shape)
              ? gl_ring_may_have_news(ring, false)
              : __atomic_load_n(&ring->memory.mailbox->bell, __ATOMIC_ACQUIRE) != 0);
}
