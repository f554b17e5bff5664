/* The ends of a session: gpulog_shutdown, a failed init and the program's exit. */
#ifndef GL_STOP_H
#define GL_STOP_H

#include "base/now.h"
#include "session/drain.h"

/* Delivers the rest and closes the log. It needs the life lock, and copes with a half-made session.
 * Nothing is freed at exit, when other threads may be in a call, nor if a kernel is `hung`. */
gpulog_status gl_end_session(gl_session *session, gl_phase why, bool hung);

/* Drains, and ends the session unless an earlier gpulog_init still holds it. It needs that lock
 * too. */
gpulog_status gl_shut_down(gl_session *session, const gl_drain *drain);

/* A program that never asked for gpulog is kept waiting for its kernels no longer than this. */
#define GL_IMPLICIT_PATIENCE_NS (2 * GL_SECOND)

/* Drains and ends an implicit session, with the life lock. False if it must stay for now. */
bool gl_end_implicit(gl_session *session, const char *call);

/* Closes the log with no CUDA call, just before the process ends. A ring in device memory is left
 * to gpulog-rescue. */
void gl_end_frozen(gl_session *session);

/* Arranges for exit, fork and closed standard streams. Call it again once CUDA has started. */
void gl_watch_process(void);

#endif
