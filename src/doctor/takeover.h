/* Tries gpulog-run on the doctor itself, in a child process, which may then crash harmlessly. */
#ifndef GL_DOCTOR_TAKEOVER_H
#define GL_DOCTOR_TAKEOVER_H

#include "base/buffer.h"

/* The child's first argument. Its second is the device. */
#define GL_PRINT_FLAG "--print-from"

/* Appends the verdict. In exclusive mode it must come before this process has a context. */
void gl_try_takeover(gl_buffer *out, int ordinal);

#endif
