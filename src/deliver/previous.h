/* An earlier run's logs become previous-NAME, so that they neither are lost nor pass for new. */
#ifndef GL_PREVIOUS_H
#define GL_PREVIOUS_H

#include "base/buffer.h"
#include "settings/job.h"

#include <stdint.h>
#include <sys/types.h>

typedef enum gl_holder { GL_NOBODY, GL_THIS_PROCESS, GL_ANOTHER_PROCESS, GL_NOT_A_LOG } gl_holder;

/* Locks the file at that path if it can, and returns who may still want it. */
gl_holder gl_take_log(int descriptor, const char *path);

/* Moves a log that has been taken, with its parts and what was rescued. An empty file stays.
 * Returns 0 or an errno. */
int gl_set_aside(const char *path);

/* Empties a log that has been taken, and removes its older parts. Returns 0 or an errno. */
int gl_empty_log(int descriptor, const char *path);

/* Moves the logs of all processes that ran under this GPULOG_FILE, unless one of them still runs.
 * A rank sees to its own alone. With a limit, a log that can go on stays. Returns 0, or
 * why one could not be moved. */
int gl_set_aside_run(const char *name, gl_job job, uint64_t limit);

/* The most permissions for a new log: those of the log at `path`, or else of its predecessor. */
mode_t gl_mode_like(const char *path);

#endif
