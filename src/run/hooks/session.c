#include "run/hooks/session.h"

#include "base/now.h"
#include "cuda/errors.h"
#include "cuda/wait.h"
#include "report/kernels.h"
#include "report/report.h"
#include "session/drain.h"
#include "session/round.h"
#include "session/start.h"
#include "session/stop.h"

#include <stdlib.h>

/* Before a program's own constructors, which may log. */
__attribute__((constructor)) static void offer_sessions(void) {
  if (gl_is_under_run())
    gl_session_start_for_hooks(gl_start_for_hooks);
}

/* Another thread may end a session as soon as it is there. */
uint64_t gl_hooked_session(void) {
  uint64_t number = gl_session_number();
  while (!number && !gl_is_nested() && gl_start_for_hooks())
    number = gl_session_number();
  return number;
}

static bool give_ring(gl_session *session, int ordinal, CUcontext context, bool insists) {
  const gl_settings *settings = &session->settings;
  gl_watch_process();
  return ordinal < GL_MAX_DEVICES &&
         (insists || settings->which_devices != GL_LISTED_DEVICES ||
          settings->devices >> ordinal & 1) &&
         gl_devices_give_ring(session->devices, ordinal, context);
}

bool gl_hooked_give_ring(int ordinal, CUcontext context) {
  if (gl_is_nested())
    return true;
  while (gl_hooked_session()) {
    GL_WITH_SESSION;
    if (session)
      return give_ring(session, ordinal, context, false);
  }
  return false;
}

void gl_hooked_name_kernels(void) {
  GL_WITH_SESSION;
  if (session)
    GL_EACH_GPU (gpu, session->devices)
      gl_kernels_tell(gl_gpu_ring(gpu)->memory.journal);
}

bool gl_hooked_bind(int ordinal, CUcontext context, CUdeviceptr binding, bool yields,
                    bool insists) {
  GL_WITH_SESSION;
  const bool has_ring = session && give_ring(session, ordinal, context, insists);
  if (has_ring)
    gl_devices_bind(session->devices, ordinal, binding, yields);
  return has_ring || !session;
}

bool gl_hooked_numbers_launches(void) {
  GL_WITH_SESSION;
  const gl_settings *settings = session ? &session->settings : NULL;
  return session && (!session->implicit || settings->file || settings->given[GL_SET_PATTERN] ||
                     settings->join || settings->timeout_ns || gl_sinks_have_callbacks());
}

void gl_hooked_open_log(void) {
  if (getenv(gl_setting_variable(GL_SET_FILE)))
    gl_session_demand();
}

void gl_hooked_deliver(const char *call, int error, bool idle) {
  if (gl_is_fatal(error))
    gl_hooked_open_log();
  GL_WITH_SESSION;
  if (gl_is_fatal(error) && (session ? session->implicit : !gl_is_nested())) {
    gl_handle_fault(session, error, gl_current_device(),
                    &(gl_drain){.place.call = call, .closing = true});
  } else if (session && (gl_is_fatal(error) || (!error && gl_may_have_news(session, true)))) {
    /* A time long past says that all is delivered, but not that launches have ended. */
    gl_round round = {.delivery = {GL_FLUSH_LINES, .quiet = true,
                                   .idle_ns = error  ? 0
                                              : idle ? gl_now_ns()
                                                     : 1},
                      .awaited = gl_devices_gpu(session->devices, gl_current_device())};
    gl_run_round(session, &round);
  }
}

void gl_hooked_poll(bool on_other_thread) {
  GL_WITH_SESSION;
  /* A log alone has no order with the program's own output to keep, and small chunks are large. */
  if (session && (session->settings.text || gl_sinks_have_callbacks()))
    gl_run_quiet_round(session, on_other_thread);
}

void gl_hooked_leave(const char *call, CUcontext context) {
  if (!gl_session_number() || gl_is_nested())
    return;
  const int error = gl_wait_for_context(context, GL_IMPLICIT_PATIENCE_NS);
  gl_hooked_deliver(call, GL_MAX(error, 0), false);
  gl_session *session = NULL;
  gl_life_lock(&session, 0);
  bool is_needed = false;
  if (session && session->implicit)
    GL_EACH_GPU (gpu, session->devices)
      is_needed |= gl_gpu_device(gpu)->context == context;
  if (is_needed)
    gl_end_implicit(session, call);
  gl_life_unlock();
}
