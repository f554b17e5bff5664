#ifndef GL_START_H
#define GL_START_H

#include "session/session.h"

/* gpulog_init for the Python package. */
GPULOG_API gpulog_status gpulog_private_init(gl_init_request *request);

/* These start an implicit session, from the environment alone, unless there is a session. They
 * adopt one that stands by. */

/* For gpulog-run, whose hooks then add the devices. False if it has failed, now or before: it does
 * not try again. */
bool gl_start_for_hooks(void);

/* As gpulog_init(NULL) would, if nothing has tried to start one yet. Without devices, the caller
 * can attach those that have early records. */
gpulog_status gl_start_if_untried(bool with_devices);
/* That with devices, and then gl_session_require. */
gpulog_status gl_require_or_start(gl_session **session, const char *call);

/* With no device, before a launch or after a load: see standby.h. It holds its reports back. It
 * does not try again after a failure, which counts as untried. False if the life lock was not free
 * within the limit. */
bool gl_stand_by(const char *programs, int64_t limit_ns);
/* False if that would do nothing. It takes no lock. */
bool gl_may_stand_by(void);
/* Whether gl_stand_by has found GPULOG_DEVICES=none. */
bool gl_kernels_are_unwanted(void);

/* With no device, and after a shutdown too. That session delivers with no drain. */
GPULOG_API gpulog_status gpulog_private_start_for_tensors(void);

/* Until any other starts, and after a bequest, host records have a session of their own, with no
 * device. This gives it, or one that stands by, with the life lock, which keeps it from giving way
 * meanwhile; or else NULL, with no lock. */
gl_session *gl_lock_host_session(void);

#endif
