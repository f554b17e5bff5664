/* What the hooks of gpulog-run ask of the session. With no gpulog_init they start an implicit one,
 * which gives way if that call comes after all. From within gpulog these do nothing. */
#ifndef GL_HOOKS_SESSION_H
#define GL_HOOKS_SESSION_H

#include "base/thread.h"
#include "session/session.h"

static inline void gl_session_leave_block(gl_session *const *held) {
  if (*held)
    gl_session_release();
}

/* Declares `session`, which may be NULL, and lasts to the end of the block. */
#define GL_WITH_SESSION                                                                            \
  gl_session *const session __attribute__((cleanup(gl_session_leave_block))) =                     \
      gl_session_acquire_from_outside()

/* Starts a session if there is none. Returns a number that no other session has, or 0. */
uint64_t gl_hooked_session(void);

/* Starts a session if there is none, and returns whether the device now has a ring. Within gpulog
 * it can only say yes: a session is running or starting. */
bool gl_hooked_give_ring(int ordinal, CUcontext context);

/* Gives each ring the names of the kernels that have a number. A later ring starts with them. */
void gl_hooked_name_kernels(void);

/* Points a binding at the ring of its device; with `yields`, not if another copy of gpulog has.
 * False if the session can give it none. Unless it `insists`, only on a device that the settings
 * name. */
bool gl_hooked_bind(int ordinal, CUcontext context, CUdeviceptr binding, bool yields, bool insists);

/* Whether anything that the session writes can depend on a launch's number. */
bool gl_hooked_numbers_launches(void);

/* So that the log gets a report, though nothing has printed. */
void gl_hooked_open_log(void);

/* Delivers what a wait that gave `error` has finished. `idle`: it was for the whole context. */
void gl_hooked_deliver(const char *call, int error, bool idle);

/* Delivers what is finished, as gl_run_quiet_round does. */
void gl_hooked_poll(bool on_other_thread);

/* Delivers what the context's kernels logged, and lets go of it. */
void gl_hooked_leave(const char *call, CUcontext context);

#endif
