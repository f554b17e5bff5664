/* From GPULOG_FILE to the names of a job's logs. */
#ifndef GL_LOG_NAME_H
#define GL_LOG_NAME_H

#include "base/buffer.h"
#include "settings/job.h"

/* Replaces what `path` holds with the name of this rank's log, and returns whether that has had
 * ".rankN" added. `suffix` follows it. */
bool gl_name_log(gl_buffer *path, const char *name, gl_job job, const char *suffix);

/* The same as a pattern for fnmatch, where `rank` stands for %r. Only it and `suffix` are wild. */
void gl_name_pattern(gl_buffer *pattern, const char *name, const char *rank, const char *suffix);

/* A pattern for glob, with GLOB_BRACE, that fits the logs of every rank, process and host. */
void gl_name_any_log(gl_buffer *pattern, const char *name);

/* False for a pipe, a device or a descriptor's name. */
bool gl_is_regular(const char *path);

#endif
