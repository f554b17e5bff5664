/* Changes what a running session keeps. */
#ifndef GL_CONFIGURE_H
#define GL_CONFIGURE_H

#include "session/session.h"

/* Puts the session's changed settings into force, with the life lock. With `wait`, kernels that
 * have been launched get some time to finish first. */
gpulog_status gl_apply_settings(gl_session *session, const gl_at_delivery *before, bool wait);

#endif
