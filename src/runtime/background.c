#include "runtime/background.h"

#include "base/now.h"
#include "base/thread.h"
#include "runtime/control.h"
#include "runtime/drain.h"
#include "runtime/round.h"

#include <errno.h>
#include <stdlib.h>

#define SHORTEST_PAUSE_NS (GL_MILLISECOND / 20)
#define LONGEST_PAUSE_NS (20 * GL_MILLISECOND)

struct gl_background {
  const gl_session *session;
  gl_event stop;
  gl_control_file *control; /* or NULL */
  pthread_t threads[3];
  unsigned count;
};

static void *flush(void *argument) {
  gl_background *self = argument;
  while (!gl_event_wait(&self->stop, GL_MAX(self->session->settings.flush_ns, SHORTEST_PAUSE_NS)))
    gl_run_poll(self->session, "the GPULOG_FLUSH thread");
  return NULL;
}

static void *watch(void *argument) {
  gl_background *self = argument;
  while (!gl_event_wait(&self->stop, 100 * GL_MILLISECOND))
    gl_control_poll(self->control);
  return NULL;
}

static uint64_t bytes_delivered(const gl_devices *devices) {
  uint64_t total = 0;
  uint64_t rest = gl_devices_covered(devices);
  for (gl_gpu *gpu; (gpu = gl_devices_next(devices, &rest));)
    total += gl_ring_delivered(gl_gpu_ring(gpu), GL_MAIN_TRACK);
  return total;
}

static bool a_writer_has_waited(const gl_devices *devices) {
  bool any = false;
  uint64_t rest = gl_devices_covered(devices);
  for (gl_gpu *gpu; (gpu = gl_devices_next(devices, &rest));)
    any |= __atomic_load_n(&gl_gpu_ring(gpu)->memory.mailbox->waiting, __ATOMIC_RELAXED) != 0;
  return any;
}

/* It hurries only while rings fill up, since a larger round makes better chunks.
 *
 * The built-in printf's text comes when the program waits, and so after what the host has printed
 * meanwhile. Under gpulog-run that order holds until a ring has once been filled. */
static void *make_room(void *argument) {
  gl_background *self = argument;
  const gl_devices *devices = self->session->devices;
  const bool holds_back = gl_session_comes_on_demand();
  const int64_t longest = LONGEST_PAUSE_NS / (holds_back ? 4 : 1);
  for (int64_t pause = longest; !gl_event_wait(&self->stop, pause);) {
    if (holds_back && !a_writer_has_waited(devices))
      continue;
    const uint64_t before = bytes_delivered(devices);
    gl_run_round(self->session, &(gl_round){.reading = GL_READ_WITHOUT_CUDA});
    bool busy =
        bytes_delivered(devices) - before > GL_MIN(self->session->settings.ring / 8, 1U << 20);
    pause = busy ? SHORTEST_PAUSE_NS : GL_MIN(pause * 2, longest);
  }
  return NULL;
}

static int start(gl_background *self, void *(*run)(void *)) {
  int error = gl_start_thread(&self->threads[self->count], run, self);
  self->count += !error;
  return error;
}

int gl_background_start(gl_background **background, gl_session *session) {
  gl_background *self = *background = calloc(1, sizeof *self);
  if (!self)
    return ENOMEM;
  self->session = session;
  gl_event_init(&self->stop);
  int error = 0;
  if (session->settings.control)
    error = (self->control = gl_control_open(session)) ? start(self, watch) : ENOMEM;
  if (!error && session->settings.on_full == GPULOG_ON_FULL_WAIT)
    error = start(self, make_room);
  return !error && session->settings.flush_ns ? start(self, flush) : error;
}

void gl_background_stop(gl_background *self, bool join) {
  if (!self)
    return;
  gl_event_set(&self->stop);
  for (unsigned i = 0; i < self->count; i++) {
    if (join)
      pthread_join(self->threads[i], NULL);
    else
      pthread_detach(self->threads[i]);
  }
  if (join) {
    gl_control_free(self->control);
    free(self);
  }
}
