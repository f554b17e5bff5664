/* Changes a running session: gpulog_configure, and GPULOG_CONTROL, a file of such calls. */
#ifndef GL_CONTROL_H
#define GL_CONTROL_H

#include "session/session.h"

typedef struct gl_control_file gl_control_file;

/* Applies what the file has now, and needs the life lock. NULL if memory ran out. */
gl_control_file *gl_control_open(gl_session *session);

/* Applies an edit that the call before has seen too, so that no half-written file counts. It gives
 * up on the life lock, whose holder may be waiting for this thread. */
void gl_control_poll(gl_control_file *control);
void gl_control_free(gl_control_file *control);

#endif
