/* Waits for the GPU, with or without a limit. */
#ifndef GL_WAIT_H
#define GL_WAIT_H

#include "cuda/machine.h"

#include <stdint.h>

/* Beside CUDA's codes: the time ran out; or a graph capture is under way, and is left intact. */
enum { GL_TIMED_OUT = -1, GL_CAPTURING = -2 };

/* A limit of 0 is none. */
int gl_wait_for_stream(CUcontext context, CUstream stream, int64_t limit_ns);
int gl_wait_for_context(CUcontext context, int64_t limit_ns);

#endif
