#ifndef GL_START_H
#define GL_START_H

#include "session/session.h"

/* gpulog_init for the Python package. */
GPULOG_API gpulog_status gpulog_private_init(gl_init_request *request);

/* Whether there has been no session yet, but for host records. */
bool gl_is_before_start(void);

/* These start an implicit session, from the environment alone, unless there is a session. */

/* For gpulog-run, whose hooks then add the devices. False if it has failed, now or before: it does
 * not try again. */
bool gl_start_for_hooks(void);

/* As gpulog_init(NULL) would, if nothing has tried to start one yet. Without devices, the caller
 * can attach those that have early records. */
gpulog_status gl_start_if_untried(bool with_devices);
/* That with devices, and then gl_session_require. */
gpulog_status gl_require_or_start(gl_session **session, const char *call);
/* With no device, for a program that has logged nothing so far. It reports to no one.
 * Unless gpulog-rescue could write all that the sinks want, it fails and counts as untried. */
gpulog_status gl_start_quietly(void);

/* With no device, and after a shutdown too. That session delivers with no drain. */
GPULOG_API gpulog_status gpulog_private_start_for_tensors(void);

/* Until any other starts, and after a bequest, host records have a session of their own, with no
 * device. This gives it with the life lock, which keeps it from giving way meanwhile; or else NULL,
 * with no lock. */
gl_session *gl_lock_host_session(void);

#endif
