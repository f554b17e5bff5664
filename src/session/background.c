#include "session/background.h"

#include "base/now.h"
#include "base/thread.h"
#include "session/control.h"
#include "session/drain.h"
#include "session/round.h"

#include <errno.h>
#include <stdlib.h>

#define SHORTEST_PAUSE_NS (GL_MILLISECOND / 20)
#define LIVE_PAUSE_NS (25 * GL_MILLISECOND)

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

/* The built-in printf shows its lines while a kernel runs, whatever the program is doing. */
bool gl_background_shows_lines(const gl_settings *settings) {
  return gl_session_has_hooks() && !settings->given[GL_SET_FLUSH];
}

/* A ring that drops is on the GPU, so to read it takes CUDA calls. */
static void *show_live(void *argument) {
  gl_background *self = argument;
  while (!gl_event_wait(&self->stop, LIVE_PAUSE_NS))
    if (self->session->settings.on_full != GPULOG_ON_FULL_DROP)
      gl_run_quiet_round(self->session, true);
    else if (!gl_sinks_have_callbacks() && !self->session->awaits_display)
      gl_run_round(self->session, &(gl_round){.delivery.quiet = true});
  return NULL;
}

static void *watch(void *argument) {
  gl_background *self = argument;
  while (!gl_event_wait(&self->stop, 100 * GL_MILLISECOND))
    gl_control_poll(self->control);
  return NULL;
}

/* cudaPrintfDisplay says where the text goes, so until then it stays in the spool if it can. */
static void make_room(void *context, bool spool_is_full) {
  const gl_session *session = context;
  for (uint32_t channel = 0; channel < GPULOG_MAX_MARKS && !session->awaits_display; channel++)
    gl_save_labels(session, channel);
  if (spool_is_full || !session->awaits_display)
    gl_run_round(session,
                 &(gl_round){GL_READ_WITHOUT_CUDA, .delivery = {GL_MAKING_ROOM, .quiet = true}});
}

static void share_spool(void *context, const gl_ring *ring, int spool) {
  gl_rescuer_add_spool(((const gl_session *)context)->rescuer, ring, spool);
}

gl_keeper_hooks gl_background_keeper_hooks(gl_session *session) {
  return (gl_keeper_hooks){make_room, share_spool, session};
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
  if (!error && gl_background_shows_lines(&session->settings))
    error = start(self, show_live);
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
