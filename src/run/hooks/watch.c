/* GPULOG_TIMEOUT for the program's own calls: those that wait, and those that poll. */
#include "base/map.h"
#include "base/now.h"
#include "report/history.h"
#include "run/hooks/call.h"
#include "run/hooks/session.h"
#include "session/drain.h"

#include <stdlib.h>

typedef struct watch {
  const char *call;
  int ordinal;
  int64_t limit_ns, late_ns;
  struct watch *next;
} watch;

/* It is held during a report, so that the call does not return before that. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static watch *calls;

static bool report(const char *call, int ordinal, int64_t limit_ns) {
  GL_WITH_SESSION;
  if (session)
    gl_handle_timeout(session, ordinal, &(gl_drain){.place.call = call}, limit_ns);
  return session;
}

static void *report_late_calls(void *unused) {
  for (;; gl_sleep_ns(20 * GL_MILLISECOND)) {
    pthread_mutex_lock(&lock);
    for (watch *one = calls; one; one = one->next) {
      if (one->late_ns < gl_now_ns() && report(one->call, one->ordinal, one->limit_ns))
        one->late_ns = INT64_MAX;
    }
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

static void start_watcher(void) {
  pthread_t watcher;
  if (!gl_start_thread(&watcher, report_late_calls, NULL))
    pthread_detach(watcher);
}

static int64_t timeout_ns(void) {
  /* A program that never prints gets the report too. */
  if (!gl_session_number() && getenv(gl_setting_variable(GL_SET_TIMEOUT)))
    gl_session_demand();
  GL_WITH_SESSION;
  return session ? session->settings.timeout_ns : 0;
}

int gl_call_with_watch(const gl_call *call) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  const int64_t limit_ns = timeout_ns();
  if (!limit_ns)
    return gl_call_driver(call);
  pthread_once(&once, start_watcher);
  watch own = {call->symbol, gl_current_device(), limit_ns, gl_now_ns() + limit_ns, NULL};
  gl_lock(&lock);
  own.next = calls;
  calls = &own;
  gl_unlock(&lock);
  const int error = gl_call_driver(call);
  gl_lock(&lock);
  watch **link = &calls;
  while (*link != &own)
    link = &(*link)->next;
  *link = own.next;
  gl_unlock(&lock);
  return error; /* NOLINT(clang-analyzer-core.StackAddressEscape): it has just left the list. */
}

/* ---- Polls ---- */

typedef struct stall {
  int64_t asked_ns, length_ns;
} stall;

static pthread_mutex_t stalls_lock = PTHREAD_MUTEX_INITIALIZER;
static gl_map stalls; /* by stream or event */
static uint64_t launches_before_stalls;

/* Work that is new is no hang, so a launch starts all counts again. A long pause between two polls
 * counts for little, since the program may have added other work in it. */
static bool has_become_late(const void *handle, bool is_busy, int64_t limit_ns) {
  const int64_t now = gl_now_ns();
  gl_lock(&stalls_lock);
  if (launches_before_stalls != gl_history_count())
    gl_map_free(&stalls);
  launches_before_stalls = gl_history_count();
  stall *one = gl_map_put(&stalls, GL_KEY(handle), sizeof *one);
  const bool is_counting = one && is_busy && one->length_ns <= limit_ns;
  if (is_counting)
    *one = (stall){now,
                   one->asked_ns ? one->length_ns + GL_MIN(now - one->asked_ns, limit_ns / 4) : 0};
  const bool is_late = is_counting && one->length_ns > limit_ns;
  if (one && !is_busy)
    gl_map_remove(&stalls, one);
  gl_unlock(&stalls_lock);
  return is_late;
}

/* The first argument is the stream or the event. The built-in printf has printed when one is idle.
 */
int gl_on_query(const gl_call *call, gl_unused *first) {
  const int error = gl_call_driver(call);
  const int64_t limit_ns = timeout_ns();
  if (limit_ns && has_become_late(*first, error == CUDA_ERROR_NOT_READY, limit_ns))
    report(call->symbol, gl_current_device(), limit_ns);
  if (!error)
    gl_hooked_poll(false);
  else if (error != CUDA_ERROR_NOT_READY)
    gl_hooked_deliver(call->symbol, error, false);
  return error;
}
