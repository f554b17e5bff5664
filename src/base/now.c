#include "base/now.h"

#include <errno.h>
#include <pthread.h>

static int64_t steady_to_wall;

int64_t gl_clock_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * GL_SECOND + time.tv_nsec;
}

static void find_offset(void) {
  steady_to_wall = gl_clock_ns(CLOCK_REALTIME) - gl_clock_ns(CLOCK_MONOTONIC);
}

int64_t gl_now_ns(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_offset);
  return gl_clock_ns(CLOCK_MONOTONIC) + steady_to_wall;
}

void gl_sleep_ns(int64_t length_ns) {
  const struct timespec end = gl_timespec(gl_clock_ns(CLOCK_MONOTONIC) + length_ns);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
    continue;
}
