/* What has been checked so far, which bounds what an error can be blamed on. */
#ifndef GL_HISTORY_H
#define GL_HISTORY_H

#include "base/buffer.h"

#include <gpulog/detail/private.h>

/* This thread had no error pending after that line. */
void gl_note_check(const char *file, int line);

void gl_note_launch(int ordinal, const gpulog_private_launch *launch);

/* A drain takes a mark before it synchronizes; launches below it are cleared if that succeeds. */
unsigned long long gl_launch_mark(int ordinal);
void gl_clear_launches(int ordinal, unsigned long long mark);

/* Each appends details. */
void gl_describe_last_check(gl_buffer *out);
void gl_describe_launches(gl_buffer *out, int ordinal, const char *device);

/* "scale<<<(2, 1, 1), (64, 1, 1), 0>>> at main.cu:12" */
void gl_name_launch(gl_buffer *out, const gpulog_private_launch *launch);

#endif
