/* The launches that may still be running, and what has been checked so far. These bound what an
 * error can be blamed on. */
#ifndef GL_HISTORY_H
#define GL_HISTORY_H

#include "report/kernels.h"

#include <gpulog/detail/private.h>

/* A launch by gpulog_launch. */
void gl_history_add_checked(int ordinal, const gpulog_private_launch *launch);
/* One that gpulog-run has seen. A `kernel` of NULL is a graph. */
void gl_history_add_kernel(int ordinal, gl_kernel *kernel, const void *stream);

/* A wait takes the count of launches first. If it succeeds, those launches have ended: in one
 * stream, or in all of the device's if that is NULL. */
uint64_t gl_history_count(void);
void gl_history_clear(int ordinal, const void *stream, uint64_t count);

/* This thread had no error pending after that line. */
void gl_remember_check(const char *file, int line);

/* Each appends details. */
void gl_describe_last_check(gl_buffer *out);
void gl_describe_launches(gl_buffer *out, int ordinal, const char *device);

/* "scale<<<(2, 1, 1), (64, 1, 1), 0>>> at main.cu:12" */
void gl_name_launch(gl_buffer *out, const gpulog_private_launch *launch);

#endif
