/* Records from host code. */
#ifndef GL_HOST_H
#define GL_HOST_H

#include <gpulog/gpulog.h>

/* Keeps what gpulog told the user in the log, if there is a session. */
void gl_host_report(gpulog_level level, const char *text, int cuda_error);

#endif
