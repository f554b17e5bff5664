/* The threads that deliver while the program does not: for GPULOG_FLUSH, and for
 * GPULOG_ON_FULL=wait. They are two, since a CUDA call can block the first and must never block the
 * second. */
#ifndef GL_BACKGROUND_H
#define GL_BACKGROUND_H

#include "runtime/session.h"

/* Returns 0 or an errno. */
int gl_background_start(gl_session *session);

/* Without `join` they are left to end by themselves, and the session must not be freed. */
void gl_background_stop(gl_session *session, bool join);

#endif
