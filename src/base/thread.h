/* Threads, locks and waits. docs/architecture.md has the order of the locks. */
#ifndef GL_THREAD_H
#define GL_THREAD_H

#include "base/now.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* pthread_create with signals blocked, so that they keep going to the program's own threads. */
int gl_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* In one variable, since a shared library pays a call to find each. */
typedef struct gl_thread {
  volatile unsigned held;
  volatile bool is_logging;
  uint32_t number_plus_one; /* 0 until its first host record */
  gl_quick_clock clock;
} gl_thread;

static inline gl_thread *gl_this_thread(void) {
  extern _Thread_local gl_thread gl_own_thread;
  gl_thread *self = &gl_own_thread;
  /* gcc would otherwise make that call again for each member. */
  __asm__("" : "+r"(self));
  return self;
}

/* How many locks and sessions this thread holds. If the program's code finds it above 0, it is a
 * callback or a signal handler, and must wait for none of them. */
#define gl_held (gl_this_thread()->held)

static inline void gl_lock(pthread_mutex_t *lock) {
  gl_held++;
  pthread_mutex_lock(lock);
}

/* False if `limit_ns`, unless that is 0, has passed first. */
bool gl_lock_within(pthread_mutex_t *lock, int64_t limit_ns);

static inline void gl_unlock(pthread_mutex_t *lock) {
  pthread_mutex_unlock(lock);
  gl_held--;
}

/* Happens once. Its waits go by the steady clock, and no signal cuts them short. */
typedef struct gl_event {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  bool happened;
} gl_event;

void gl_event_init(gl_event *event);
void gl_event_set(gl_event *event);
/* Whether it has happened. */
bool gl_event_wait(gl_event *event, int64_t limit_ns);

#endif
