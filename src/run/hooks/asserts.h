/* Puts into words what run/writer/assert.cuh has left in a ring's mailbox. */
#ifndef GL_ASSERTS_H
#define GL_ASSERTS_H

#include "run/image/dump.h"
#include "session/session.h"

/* Appends details on each assert that has failed, with no CUDA call. The records must have been
 * delivered, and `dump` may be NULL. Returns whether it has named a kernel. */
bool gl_describe_asserts(const gl_session *session, const gl_dump *dump, gl_buffer *out);

/* The error that a call would have given, had the threads of a failed assert not waited. */
int gl_first_error(int error);

#endif
