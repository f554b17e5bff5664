#ifndef GL_START_H
#define GL_START_H

#include "settings/settings.h"

/* gpulog_init for the Python package. */
GPULOG_API gpulog_status gpulog_private_init(gl_init_request *request);

/* Starts a session from the environment alone, unless there is one. It covers no device yet. After
 * a failure it does not try again. */
void gl_start_implicit(void);

#endif
