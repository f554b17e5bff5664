/* A session that stands by has rings, but has yet to learn the program's settings. */
#ifndef GL_STANDBY_H
#define GL_STANDBY_H

#include "session/session.h"

/* Whether the session has to end for these settings to hold, and can. During a graph capture it
 * cannot, and this warns. */
bool gl_standby_must_end(const gl_session *session, const gl_settings *settings);

/* Gives it these sinks, and ends it. */
gpulog_status gl_standby_end(gl_session *session, const gl_settings *settings);

/* Withdraws it and stops its threads, and then it swaps its settings for these. Its rings go on as
 * they are, with the records in them. A failure changes nothing. */
gpulog_status gl_standby_adopt(gl_session *session, gl_settings *settings);

/* Delivers and ends a session that stands by on this device alone, unless a kernel keeps it busy.
 * So the program gets its whole GPU back, and the next launch starts afresh. */
void gl_standby_before_reset(int ordinal);

#endif
