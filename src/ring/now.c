#include "ring/now.h"

#include <pthread.h>

static int64_t steady_to_wall;

static int64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void find_offset(void) {
  steady_to_wall = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC);
}

int64_t gl_now_ns(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_offset);
  return read_clock(CLOCK_MONOTONIC) + steady_to_wall;
}

static struct timespec split(int64_t nanoseconds) {
  return (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
}

struct timespec gl_deadline(int64_t from_now_ns) {
  return split(read_clock(CLOCK_MONOTONIC) + from_now_ns);
}

void gl_sleep_ns(int64_t length_ns) {
  struct timespec length = split(length_ns);
  nanosleep(&length, NULL);
}
