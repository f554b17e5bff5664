#ifndef GL_TIMESTAMP_H
#define GL_TIMESTAMP_H

#include <stdint.h>

/* Writes a time in UTC, as 2026-12-25T17:07:07.123456789Z, with a final NUL. */
enum { GL_TIME_LENGTH = 30 };
void gl_format_time(char text[GL_TIME_LENGTH + 1], int64_t time_ns);

#endif
