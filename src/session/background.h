/* What is done while the program does not call: for GPULOG_FLUSH, for GPULOG_CONTROL, and for a
 * ring that is full. */
#ifndef GL_BACKGROUND_H
#define GL_BACKGROUND_H

#include "session/session.h"

/* It needs the life lock. Returns 0 or an errno. Stop it in any case. */
int gl_background_start(gl_session *session);

gl_keeper_hooks gl_background_keeper_hooks(gl_session *session);

/* Without `join` the threads are left to end by themselves, and nothing may be freed. */
void gl_background_stop(gl_session *session, bool join);

/* Whether a session with these settings delivers while kernels run, as gpulog-run does. */
bool gl_background_shows_lines(const gl_settings *settings);

#endif
