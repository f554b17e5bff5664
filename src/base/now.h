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

static inline struct timespec gl_timespec(int64_t nanoseconds) {
  return (struct timespec){nanoseconds / GL_SECOND, nanoseconds % GL_SECOND};
}

void gl_sleep_ns(int64_t length_ns);

#endif
