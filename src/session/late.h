/* Kernels that are launched after the drain at exit, as by the destructor of a global object. No
 * handler of gpulog's can run between those and the driver's own. So they stay bound to the ring,
 * and gpulog-rescue reads it once the program has ended. */
#ifndef GL_LATE_H
#define GL_LATE_H

#include "base/now.h"
#include "session/session.h"

/* Without gpulog, exit would end a running kernel at once. So waits for one have a bound. */
#define GL_EXIT_PATIENCE_NS (10 * GL_SECOND)

/* Takes over the rescuer of a session that has ended and is never freed. It needs the life lock. */
void gl_late_watch(const gl_session *session);

/* Leaves that session's rings to gpulog-rescue, if kernels have logged. */
void gl_late_end(void);

/* Whether there is such a session, and no gpulog_init has come since. */
bool gl_is_late(void);

/* Warns if that session has no ring on the device. */
void gl_late_check(int ordinal);

void gl_late_after_fork(void);

/* All that a drain can do then. */
gpulog_status gl_late_wait(void);

#endif
