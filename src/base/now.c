#include "base/now.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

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

/* The counter only bridges some tens of microseconds between readings. So it does no harm if cores
 * disagree, or its rate changes. A reading that took long was interrupted, and gives no rate. */
int64_t gl_quick_now_ns(gl_quick_clock *clock) {
#ifdef __x86_64__
  enum { BRIDGE = 1 << 16, SHARP = 1 << 9 };
  const uint64_t ticks = __builtin_ia32_rdtsc();
  const uint64_t passed = ticks - clock->read_ticks;
  const bool bridges = passed < BRIDGE && clock->rate;
  const int64_t now =
      bridges ? clock->read_ns + (int64_t)(passed * clock->rate >> 32) : gl_now_ns();
  if (passed >= BRIDGE) {
    const bool is_sharp = __builtin_ia32_rdtsc() - ticks < SHARP;
    const int64_t length = now - clock->read_ns;
    clock->rate = is_sharp && length < GL_MILLISECOND ? ((uint64_t)length << 32) / passed : 0;
    clock->read_ns = is_sharp ? now : 0;
    clock->read_ticks = ticks;
  }
  return clock->latest_ns = now > clock->latest_ns ? now : clock->latest_ns;
#else
  return clock->latest_ns = gl_now_ns();
#endif
}

void gl_sleep_ns(int64_t length_ns) {
  const struct timespec end = gl_timespec(gl_clock_ns(CLOCK_MONOTONIC) + length_ns);
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
    continue;
}
