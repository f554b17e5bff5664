/* What the hooks of gpulog-run ask of the session. With no gpulog_init they start an implicit one,
 * which gives way if that call comes after all. From within gpulog these do nothing. */
#ifndef GL_HOOKS_SESSION_H
#define GL_HOOKS_SESSION_H

#include "base/thread.h"
#include "cuda/machine.h"

/* Starts a session if there is none. Returns a number that no other session has, or 0. */
uint64_t gl_hooked_session(void);

/* Starts a session if there is none, and returns whether the device now has a ring. Within gpulog
 * it can only say yes: a session is running or starting. */
bool gl_hooked_give_ring(int ordinal, CUcontext context);

/* Runs the kernel that takes notes once, to no effect, if the context is the ring's. To load a
 * kernel waits for all that run, which the program's launch must not do. */
void gl_hooked_load_notes(int ordinal, CUcontext context);

/* Gives each ring the names of the kernels that have a number. A later ring starts with them. */
void gl_hooked_name_kernels(void);

/* Points a binding at the ring of its device; with `yields`, not if another copy of gpulog has.
 * False if the session can give it none. Unless it `insists`, only on a device that the settings
 * name. */
bool gl_hooked_bind(int ordinal, CUcontext context, CUdeviceptr binding, bool yields, bool insists);

/* Whether anything that the session writes can depend on a launch's number. */
bool gl_hooked_numbers_launches(void);

/* Whether the program may call a drain. */
bool gl_hooked_may_drain(void);

/* So that the log gets a report, though nothing has printed. */
void gl_hooked_open_log(void);

/* Delivers what a wait that gave `error` has finished. `idle`: it was for the whole context. */
void gl_hooked_deliver(const char *call, int error, bool idle);

/* Delivers what is finished, as gl_run_quiet_round does. */
void gl_hooked_poll(bool on_other_thread);

/* Delivers what the context's kernels logged, and lets go of it. */
void gl_hooked_leave(const char *call, CUcontext context);

#endif
