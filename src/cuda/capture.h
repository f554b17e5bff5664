/* Knows when a wait would break a graph capture. */
#ifndef GL_CAPTURE_H
#define GL_CAPTURE_H

#include "cuda/driver.h"

bool gl_stream_is_capturing(CUstream stream);

/* `context` must be current. A capture on a non-blocking stream is seen only if
 * gpulog_private_follow_capture was given one of its streams. */
bool gl_context_is_capturing(CUcontext context);

#endif
