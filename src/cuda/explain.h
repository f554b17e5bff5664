/* Puts a CUDA error into words, with the facts of this machine that bear on it. Each function
 * appends to `out`; a detail is a newline and an indented line. */
#ifndef GL_EXPLAIN_H
#define GL_EXPLAIN_H

#include "base/buffer.h"

#include <gpulog/detail/private.h>

/* "cudaErrorIllegalAddress (700): an illegal memory access was encountered" */
void gl_name_error(gl_buffer *out, int code);

/* "device 0 (NVIDIA H100, sm_90)" */
void gl_name_device(gl_buffer *out, int ordinal);

/* Details: what it means and what to do. */
void gl_explain_error(gl_buffer *out, int code, int ordinal);

/* Details: the flags that build for this device. */
void gl_explain_flags(gl_buffer *out, int ordinal);

/* Details: each limit that a refused launch broke. False if it broke none. */
bool gl_explain_limits(gl_buffer *out, const gpulog_private_launch *launch, int ordinal);

#endif
