#include "session/session.h"

#include "base/now.h"
#include "base/thread.h"
#include "cuda/modules.h"
#include "report/host_log.h"
#include "report/report.h"

static pthread_mutex_t life = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(gl_phase) phase;
static atomic_bool lacks_rescue;
static atomic_uint_least64_t number;
static bool (*start_for_hooks)(void);

static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unused = PTHREAD_COND_INITIALIZER;
static gl_session *current;
static unsigned users;
static gl_map told_missing; /* calls, since the last start */

_Atomic(const gl_settings *) gl_bequest;

gl_session *gl_session_acquire(void) {
  gl_lock(&lock);
  gl_session *session = current;
  users += session != NULL;
  gl_held += session != NULL;
  gl_unlock(&lock);
  return session;
}

gl_session *gl_session_acquire_from_outside(void) {
  return number && !gl_is_nested() ? gl_session_acquire() : NULL;
}

void gl_session_release(void) {
  gl_lock(&lock);
  gl_held--;
  if (!--users && !current)
    pthread_cond_broadcast(&unused);
  gl_unlock(&lock);
}

uint64_t gl_session_number(void) {
  return number;
}

void gl_session_start_for_hooks(bool (*start)(void)) {
  start_for_hooks = start;
}

bool gl_session_has_hooks(void) {
  return start_for_hooks;
}

void gl_session_demand(void) {
  if (start_for_hooks && !number && !gl_is_nested())
    start_for_hooks();
}

gpulog_status gl_session_require(gl_session **session, const char *call) {
  gl_session_demand();
  gpulog_status status = gl_refuse_nested(call);
  if (status ||
      ((*session = gl_session_acquire()) && !(*session)->is_for_host && !(*session)->stands_by))
    return status;
  if (*session)
    gl_session_release();
  return gl_session_missing(call);
}

gpulog_status gl_session_missing(const char *call) {
  char text[200];
  snprintf(text, sizeof text, "%s: gpulog is not started%s", call,
           phase == GL_SHUT_DOWN ? " any more: each gpulog_init has already had its gpulog_shutdown"
           : phase == GL_FORKED  ? ": this process is a fork, and gpulog_init was its parent's"
           : phase == GL_FAILED  ? ": its start has failed, and only gpulog_init tries again"
                                 : ": call gpulog_init first");
  gl_lock(&lock);
  const bool is_told = gl_map_find(&told_missing, gl_text_key(text));
  gl_map_put(&told_missing, gl_text_key(text), 0);
  gl_unlock(&lock);
  return (is_told ? gl_remember : gl_report)(GPULOG_ERROR_USAGE, 0, text);
}

bool gl_life_lock(gl_session **session, int64_t limit_ns) {
  if (!gl_lock_within(&life, limit_ns))
    return false;
  *session = current;
  return true;
}

void gl_life_unlock(void) {
  gl_unlock(&life);
}

bool gl_session_begin_launch(uint64_t bound_to) {
  pthread_rwlock_rdlock(&gate);
  if (number == bound_to)
    return true;
  pthread_rwlock_unlock(&gate);
  return false;
}

bool gl_session_hold_launches(int64_t limit_ns) {
  const struct timespec deadline = gl_timespec(gl_clock_ns(CLOCK_REALTIME) + limit_ns);
  return !pthread_rwlock_timedwrlock(&gate, &deadline);
}

void gl_session_leave_gate(void) {
  pthread_rwlock_unlock(&gate);
}

void gl_session_publish(gl_session *session) {
  static uint64_t published;
  gl_lock(&lock);
  current = session;
  number = ++published;
  lacks_rescue = !session->rescuer;
  if (session->stands_by)
    phase = GL_NOT_STARTED; /* as far as the program's calls go */
  if (!session->is_for_host) {
    gl_bequest = NULL;
    gl_map_free(&told_missing);
  }
  gl_unlock(&lock);
}

void gl_session_withdraw(gl_phase why, bool await_users) {
  gl_lock(&lock);
  current = NULL;
  number = 0;
  phase = why;
  lacks_rescue = false;
  while (await_users && users)
    pthread_cond_wait(&unused, &lock);
  gl_unlock(&lock);
}

void gl_session_bequeath(const gl_session *session) {
  const FILE *text = session ? session->settings.text : NULL;
  if (session && !gl_bequest &&
      (text ? text == stdout || text == stderr : !!session->settings.file))
    gl_bequest = &session->settings;
  if (gl_bequest)
    gl_host_log_set_filters(&gl_bequest->filters);
}

gl_phase gl_session_phase(void) {
  return phase;
}

bool gl_session_lacks_rescue(void) {
  return atomic_exchange(&lacks_rescue, false);
}

void gl_session_after_fork(void) {
  static gl_session *volatile parents; /* so that it does not count as a leak */
  pthread_mutex_init(&life, NULL);
  gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  pthread_mutex_init(&lock, NULL);
  pthread_cond_init(&unused, NULL);
  gl_sinks_after_fork(current ? current->sinks : NULL);
  gl_devices_after_fork(current ? current->devices : NULL);
  if (current) {
    gl_rescuer_after_fork(current->rescuer);
    parents = current;
    phase = current->is_for_host ? (gl_phase)phase : GL_FORKED;
  }
  (void)parents;
  number = 0;
  users = 0;
  lacks_rescue = false;
  gl_modules_after_fork();
  gl_report_after_fork();
  gl_session_bequeath(current);
  current = NULL;
}
