/* Everything between the first gpulog_init and the last gpulog_shutdown.
 *
 * Locks, outermost first: gl_life, binding, a station's work, gl_delivery, host_lock. With
 * GPULOG_ON_FULL=wait no CUDA call is made under the last two, so none can keep a kernel waiting.
 */
#ifndef GL_SESSION_H
#define GL_SESSION_H

#include "deliver/collector.h"
#include "runtime/log_file.h"
#include "runtime/station.h"

typedef struct gl_session {
  unsigned inits;       /* gl_life guards it */
  gl_settings settings; /* a change takes both binding and host_lock */
  gl_rescuer rescuer;
  const char *no_rescuer; /* why it could not be started */

  pthread_mutex_t binding;
  _Atomic(gl_station *) stations[GL_MAX_DEVICES]; /* by ordinal; none goes before the end */
  atomic_bool uses_cuda;
  bool told_of_host_store;

  /* gl_delivery guards these. */
  gl_collector collector;
  gl_log_file file;
  bool closed;
  struct gl_told {
    uint64_t lost, unreadable_bytes;
    bool text_error, file_error;
  } told;

  pthread_mutex_t host_lock; /* for writers of the host's ring */
  gl_ring host_ring;

  pthread_mutex_t sleep_lock;
  pthread_cond_t wake;
  bool stopping;
  pthread_t threads[2];
  unsigned thread_count;
} gl_session;

extern pthread_mutex_t gl_life, gl_delivery;

/* NULL if there is none. Otherwise it lasts until it is released. */
gl_session *gl_session_acquire(void);
void gl_session_release(void);

/* The same, but with no session it fails `call`, and says why. */
gpulog_status gl_session_require(gl_session **session, const char *call);

/* The rest need gl_life. */
gl_session *gl_session_current(void);
void gl_session_publish(gl_session *session);
void gl_session_withdraw(bool await_users);

/* Whether the exit handler has ended a session, so that a destructor's shutdown is no mistake. */
extern atomic_bool gl_exited;
/* Whether the last gpulog_shutdown has come, and no gpulog_init since. */
extern atomic_bool gl_shut_down;

/* Why gpulog cannot use CUDA in this process, or NULL. */
const char *gl_session_fork_problem(void);
void gl_session_after_fork(void);

#endif
