#include "base/thread.h"

#include <signal.h>

_Thread_local gl_thread gl_own_thread;

int gl_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  int error = pthread_create(thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return error;
}

bool gl_lock_within(pthread_mutex_t *lock, int64_t limit_ns) {
  const struct timespec deadline = gl_timespec(gl_clock_ns(CLOCK_REALTIME) + limit_ns);
  gl_held++;
  const int error = limit_ns ? pthread_mutex_timedlock(lock, &deadline) : pthread_mutex_lock(lock);
  gl_held -= error != 0;
  return !error;
}

void gl_event_init(gl_event *event) {
  pthread_condattr_t steady;
  pthread_condattr_init(&steady);
  pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
  *event = (gl_event){.lock = PTHREAD_MUTEX_INITIALIZER};
  pthread_cond_init(&event->changed, &steady);
}

void gl_event_set(gl_event *event) {
  gl_lock(&event->lock);
  event->happened = true;
  pthread_cond_broadcast(&event->changed);
  gl_unlock(&event->lock);
}

bool gl_event_wait(gl_event *event, int64_t limit_ns) {
  const struct timespec deadline = gl_timespec(gl_clock_ns(CLOCK_MONOTONIC) + limit_ns);
  gl_lock(&event->lock);
  while (!event->happened && !pthread_cond_timedwait(&event->changed, &event->lock, &deadline))
    continue;
  bool happened = event->happened;
  gl_unlock(&event->lock);
  return happened;
}
