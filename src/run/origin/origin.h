/* Which host code made a launch. An answer is right or absent. */
#ifndef GL_ORIGIN_H
#define GL_ORIGIN_H

#include "base/buffer.h"

/* The same place gives the same pointer, which lasts for good. */
typedef struct gl_caller gl_caller;

/* This thread's Python frames if it has any, otherwise its native ones from `return_address`
 * outwards, which is that of the program's call into the driver. It needs no GIL, and takes a lock
 * only for a place that is new. NULL if nothing is known, as for a new place once 64 MiB are used.
 */
const gl_caller *gl_caller_now(const void *return_address);

/* Appends "train.py:12 in step, from train.py:40 in <module>", or nothing for NULL. Any thread may
 * call it at any time. For native frames it runs addr2line, so it is for reports only. */
void gl_caller_describe(gl_buffer *out, const gl_caller *caller);

#endif
