/* The host's clocks. */
#ifndef GL_NOW_H
#define GL_NOW_H

#include <stdint.h>
#include <time.h>

#define GL_MILLISECOND 1000000LL
#define GL_SECOND 1000000000LL

int64_t gl_clock_ns(clockid_t clock);

/* Wall time that never steps back: the system's at the first call, then its steady clock. */
int64_t gl_now_ns(void);

/* One thread's last reading of that clock, with the processor's counter. It starts as zeros. */
typedef struct gl_quick_clock {
  int64_t read_ns, latest_ns;
  uint64_t read_ticks;
  uint64_t rate; /* nanoseconds in 2^32 ticks, or 0 */
} gl_quick_clock;

/* As gl_now_ns to within a microsecond, and faster if it is called often. It never steps back. */
int64_t gl_quick_now_ns(gl_quick_clock *clock);

static inline struct timespec gl_timespec(int64_t nanoseconds) {
  return (struct timespec){nanoseconds / GL_SECOND, nanoseconds % GL_SECOND};
}

void gl_sleep_ns(int64_t length_ns);

#endif
