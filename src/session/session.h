/* The parts that exist between the first gpulog_init and the last gpulog_shutdown. Each has its own
 * state and lock; docs/architecture.md gives their order. */
#ifndef GL_SESSION_H
#define GL_SESSION_H

#include "base/thread.h"
#include "deliver/sinks.h"
#include "session/devices.h"

/* Once it is published, its inits, filters and rank change only under the life lock. */
typedef struct gl_session {
  unsigned inits;
  bool implicit;    /* it was started with no gpulog_init, and gives way to one */
  bool is_for_host; /* a host record has started it, and it gives way to any other */
  bool stands_by;   /* a launch or a load has started it, and any other start adopts it */
  gl_settings settings;
  gl_sinks *sinks;
  gl_rescuer *rescuer; /* or NULL */
  gl_devices *devices;
  atomic_bool awaits_display; /* cudaPrintfInit has started it */

  /* These belong to background.c. */
  gl_event stop;
  struct gl_control_file *control; /* or NULL */
  pthread_t threads[3];
  unsigned thread_count;
} gl_session;

/* NULL if there is none. Otherwise it lasts until it is released. */
gl_session *gl_session_acquire(void);
void gl_session_release(void);
/* As gl_session_acquire, but NULL from within gpulog. With no session it takes no lock. */
gl_session *gl_session_acquire_from_outside(void);

/* One that no earlier session had; 0 if there is none. It takes no lock. */
uint64_t gl_session_number(void);

/* Under gpulog-run a session starts when one is needed. */
void gl_session_start_for_hooks(bool (*start)(void));
bool gl_session_has_hooks(void);
void gl_session_demand(void);

/* As gl_session_acquire, but with no session, or from within gpulog, it fails `call`. Each call
 * says why just once, since it may be in a loop. */
gpulog_status gl_session_require(gl_session **session, const char *call);
gpulog_status gl_session_missing(const char *call);

/* The life lock lets one init, configure or shutdown run at a time. False if `limit_ns`, unless
 * that is 0, has passed first. `session` gets the current one, or NULL. */
bool gl_life_lock(gl_session **session, int64_t limit_ns);
void gl_life_unlock(void);

/* Under gpulog-run a launch passes a gate, which a session closes as it ends. So no kernel starts
 * between that session's last drain and the binding of its code to the next. The first call fails
 * if the session of that number has ended, and the second after `limit_ns`. After a success of
 * either, leave the gate. */
bool gl_session_begin_launch(uint64_t bound_to);
bool gl_session_hold_launches(int64_t limit_ns);
void gl_session_leave_gate(void);

typedef enum gl_phase { GL_NOT_STARTED, GL_FAILED, GL_SHUT_DOWN, GL_EXITED, GL_FORKED } gl_phase;

/* These two need that lock. */
void gl_session_publish(gl_session *session);
void gl_session_withdraw(gl_phase why, bool await_users);

/* Host code may still log in a forked child, and in destructors that run after gpulog's exit
 * handler. Those records go where the session's went, but not to a callback or a stream of the
 * program's, which may be gone. `session` must last, and may be NULL. It needs the life lock. */
void gl_session_bequeath(const gl_session *session);
extern _Atomic(const gl_settings *) gl_bequest; /* or NULL */

/* Why there is no session. */
gl_phase gl_session_phase(void);

/* Whether there is one with no gpulog-rescue. It says so once, and takes no lock. */
bool gl_session_lacks_rescue(void);

void gl_session_after_fork(void);

#endif
