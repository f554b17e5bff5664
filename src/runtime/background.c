#include "runtime/background.h"

#include "runtime/drain.h"
#include "runtime/round.h"

#define SHORTEST_PAUSE_NS (GL_MILLISECOND / 20)
#define LONGEST_PAUSE_NS (20 * GL_MILLISECOND)

/* False once the session is ending. */
static bool pause_for(gl_session *session, int64_t length_ns) {
  struct timespec deadline = gl_deadline(length_ns);
  pthread_mutex_lock(&session->sleep_lock);
  while (!session->stopping &&
         !pthread_cond_clockwait(&session->wake, &session->sleep_lock, CLOCK_MONOTONIC, &deadline))
    continue;
  bool going = !session->stopping;
  pthread_mutex_unlock(&session->sleep_lock);
  return going;
}

static void *flush(void *argument) {
  gl_session *session = argument;
  while (pause_for(session, GL_MAX(session->settings.flush_ns, SHORTEST_PAUSE_NS)))
    gl_run_poll(session, "the GPULOG_FLUSH thread");
  return NULL;
}

static uint64_t bytes_delivered(gl_session *session) {
  uint64_t total = 0;
  for (int i = 0; i < GL_MAX_DEVICES; i++) {
    const gl_station *station = session->stations[i];
    total += station ? gl_ring_delivered(&station->ring, GL_MAIN_TRACK) : 0;
  }
  return total;
}

/* It hurries only while rings fill up, since a larger round makes better chunks. */
static void *make_room(void *argument) {
  gl_session *session = argument;
  uint64_t before = 0;
  for (int64_t pause = SHORTEST_PAUSE_NS; pause_for(session, pause);) {
    gl_run_round(session, &(gl_round){.sight = GL_BLIND});
    uint64_t after = bytes_delivered(session);
    bool busy = after - before > GL_MIN(session->settings.ring / 8, 1U << 20);
    pause = busy ? SHORTEST_PAUSE_NS : GL_MIN(pause * 2, LONGEST_PAUSE_NS);
    before = after;
  }
  return NULL;
}

static int start(gl_session *session, void *(*run)(void *)) {
  int error = gl_start_thread(&session->threads[session->thread_count], run, session);
  session->thread_count += !error;
  return error;
}

int gl_background_start(gl_session *session) {
  int error = session->settings.on_full == GPULOG_ON_FULL_WAIT ? start(session, make_room) : 0;
  return !error && session->settings.flush_ns ? start(session, flush) : error;
}

void gl_background_stop(gl_session *session, bool join) {
  pthread_mutex_lock(&session->sleep_lock);
  session->stopping = true;
  pthread_cond_broadcast(&session->wake);
  pthread_mutex_unlock(&session->sleep_lock);
  for (; session->thread_count; session->thread_count--) {
    pthread_t thread = session->threads[session->thread_count - 1];
    if (join)
      pthread_join(thread, NULL);
    else
      pthread_detach(thread);
  }
}
