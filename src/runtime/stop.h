/* The ends of a session: gpulog_shutdown and the program's exit. */
#ifndef GL_STOP_H
#define GL_STOP_H

#include "runtime/session.h"

typedef enum gl_ending {
  GL_RELEASE_ALL,
  GL_AT_EXIT,   /* the program's other threads may be in a call, so nothing is freed */
  GL_WHILE_BUSY /* nor now, since a kernel still runs; and CUDA calls may block */
} gl_ending;

/* Delivers the rest and closes the log. It needs gl_life, and copes with a half-made session. */
gpulog_status gl_end_session(gl_session *session, gl_ending ending);

/* The exit handler. If it cannot have the session, it leaves the rest to gpulog-rescue. */
void gl_end_at_exit(void);

#endif
