#include "session/background.h"

#include "session/control.h"
#include "session/drain.h"
#include "session/round.h"

#include <errno.h>

#define SHORTEST_PAUSE_NS (GL_MILLISECOND / 20)
#define LIVE_PAUSE_NS (25 * GL_MILLISECOND)

static void *flush(void *argument) {
  gl_session *session = argument;
  while (!gl_event_wait(&session->stop, GL_MAX(session->settings.flush_ns, SHORTEST_PAUSE_NS)))
    gl_run_poll(session, "the GPULOG_FLUSH thread");
  return NULL;
}

/* The built-in printf shows its lines while a kernel runs, whatever the program is doing. */
bool gl_background_shows_lines(const gl_settings *settings) {
  return gl_session_has_hooks() && !settings->given[GL_SET_FLUSH];
}

/* A ring that drops is on the GPU, so to read it takes CUDA calls. */
static void *show_live(void *argument) {
  gl_session *session = argument;
  while (!gl_event_wait(&session->stop, LIVE_PAUSE_NS))
    if (session->settings.on_full != GPULOG_ON_FULL_DROP)
      gl_run_quiet_round(session, true);
    else if (!gl_sinks_have_callbacks() && !session->awaits_display)
      gl_run_round(session, &(gl_round){.delivery.quiet = true});
  return NULL;
}

static void *watch(void *argument) {
  gl_session *session = argument;
  while (!gl_event_wait(&session->stop, 100 * GL_MILLISECOND))
    gl_control_poll(session->control);
  return NULL;
}

/* cudaPrintfDisplay says where the text goes, so until then it stays in the spool if it can. */
static void make_room(void *context, bool spool_is_full) {
  const gl_session *session = context;
  if (!session->awaits_display)
    gl_save_labels(session, GL_MARK_CHANNELS);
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

static int start(gl_session *session, void *(*run)(void *)) {
  int error = gl_start_thread(&session->threads[session->thread_count], run, session);
  session->thread_count += !error;
  return error;
}

int gl_background_start(gl_session *session) {
  int error = 0;
  gl_event_init(&session->stop);
  if (session->settings.control)
    error = (session->control = gl_control_open(session)) ? start(session, watch) : ENOMEM;
  if (!error && gl_background_shows_lines(&session->settings))
    error = start(session, show_live);
  return !error && session->settings.flush_ns ? start(session, flush) : error;
}

void gl_background_stop(gl_session *session, bool join) {
  gl_event_set(&session->stop);
  for (unsigned i = 0; i < session->thread_count; i++) {
    if (join)
      pthread_join(session->threads[i], NULL);
    else
      pthread_detach(session->threads[i]);
  }
  session->thread_count = 0;
  if (join) {
    gl_control_free(session->control);
    session->control = NULL;
  }
}
