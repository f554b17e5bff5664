/* The host's clock. */
#ifndef GL_NOW_H
#define GL_NOW_H

#include <stdint.h>
#include <time.h>

#define GL_MILLISECOND 1000000LL
#define GL_SECOND 1000000000LL

/* Wall time that never steps back: the system's at the first call, then its steady clock. */
int64_t gl_now_ns(void);

/* On CLOCK_MONOTONIC. */
struct timespec gl_deadline(int64_t from_now_ns);

/* A signal may cut it short. */
void gl_sleep_ns(int64_t length_ns);

#endif
