/* Which devices and code a session covers. These take the binding lock, and report failures. */
#ifndef GL_COVERAGE_H
#define GL_COVERAGE_H

#include "runtime/binding.h"
#include "runtime/session.h"

/* Starts CUDA if the settings name any device, and gives a bit for each. */
gpulog_status gl_choose_devices(const gl_settings *settings, uint64_t *devices);

/* Makes the device's station if there is none, and binds what is new. */
gpulog_status gl_cover(gl_session *session, int ordinal, gl_lapse lapse);

/* Whether the station can be used. After cudaDeviceReset it is revived first; but without
 * `may_create`, only once the program has made a context again. */
bool gl_ready(gl_session *session, gl_station *station, bool may_create);

/* Binds code that has been loaded since, or with no station, warns if kernels logged there. */
void gl_catch_up(gl_session *session, int ordinal);

/* Gives the default stream a bounded time to finish what was launched before. */
void gl_let_launches_finish(const gl_station *station, int64_t limit_ns);

#endif
