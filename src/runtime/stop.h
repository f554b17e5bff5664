/* The ends of a session: gpulog_shutdown, a failed init and the program's exit. */
#ifndef GL_STOP_H
#define GL_STOP_H

#include "runtime/session.h"

/* Delivers the rest and closes the log. It needs the life lock, and copes with a half-made session.
 * Nothing is freed at exit, when other threads may be in a call, nor if a kernel is `hung`. */
gpulog_status gl_end_session(gl_session *session, gl_phase why, bool hung);

/* Arranges for exit, fork and closed standard streams. Call it again once CUDA has started. */
void gl_watch_process(void);

#endif
