#include "session/stop.h"

#include "base/now.h"
#include "base/vector.h"
#include "cuda/modules.h"
#include "report/report.h"
#include "session/background.h"
#include "session/drain.h"
#include "session/late.h"
#include "session/round.h"

#include <stdlib.h>
#include <unistd.h>

/* Returns whether gpulog-rescue has a ring that could not be read to its end. */
static bool read_the_rest(gl_session *session, bool hung, gpulog_status *status) {
  gl_round last = {hung ? GL_READ_HUNG : GL_READ_ALL, .delivery.flags = GL_LAST_ROUND};
  *status = gl_run_round(session, &last);
  if (last.faulted)
    *status = gl_handle_fault(session, gl_gpu_state_of(last.faulted).fault,
                              gl_gpu_device(last.faulted)->ordinal,
                              &(gl_drain){.place.call = "gpulog_shutdown", .closing = true});
  bool left = false;
  GL_EACH_GPU (gpu, session->devices)
    left |= gl_gpu_state_of(gpu).unread && gl_gpu_state_of(gpu).shared;
  return left;
}

gpulog_status gl_end_session(gl_session *session, gl_phase why, bool hung) {
  static GL_VECTOR(gl_session *) kept; /* so that they do not count as leaks */
  const bool tidy = why != GL_EXITED && !hung;
  const bool unbound = tidy && gl_devices_unbind(session->devices);
  gl_background_stop(session, !hung);
  gl_session_withdraw(why, tidy);
  gpulog_status status = GPULOG_OK;
  const bool left = session->devices && read_the_rest(session, hung, &status);
  gl_devices_stop_keepers(session->devices, !hung);
  gpulog_status closed = gl_sinks_close(session->sinks, !left);
  /* Under gpulog-run a later launch starts another session. */
  if (why == GL_EXITED && !left && !hung && gl_devices_attached(session->devices) &&
      !gl_session_has_hooks())
    gl_late_watch(session);
  else if (!gl_rescuer_dismiss(session->rescuer, left ? GL_FINISH_LATER : GL_GOODBYE) && left)
    gl_warn("gpulog-rescue has gone, so the records that were left to it are lost");
  if (why == GL_EXITED || session->settings.is_inherited)
    gl_session_bequeath(session);
  if (unbound) {
    gl_devices_free(session->devices);
    free(session->rescuer);
    gl_sinks_free(session->sinks);
    gl_settings_free(&session->settings);
    free(session);
  } else {
    (void)gl_push(&kept, session);
  }
  gl_report_to(NULL, NULL);
  gl_report_rank(-1);
  return status ? status : closed ? closed : tidy && !unbound ? GPULOG_ERROR_CUDA : GPULOG_OK;
}

void gl_end_frozen(gl_session *session) {
  bool left = false;
  GL_EACH_GPU (gpu, session->devices)
    left |= !gl_gpu_ring(gpu)->memory.store;
  gl_sinks_close(session->sinks, !left);
  gl_rescuer_dismiss(session->rescuer, left ? GL_FINISH_LATER : GL_GOODBYE);
}

static void check_attachment(gl_devices *devices) {
  for (int i = 0; i < gl_device_count(); i++)
    if (!gl_devices_gpu(devices, i))
      gl_devices_catch_up(devices, i, GL_WAITED_FOR_DEVICE);
  gl_buffer unseen = {0};
  gl_modules_take_unseen(&unseen);
  if (unseen.size)
    gl_warn("the library with %s was loaded and unloaded between two drains, so whatever its "
            "kernels logged is lost: drain before unloading it, or call gpulog_attach after "
            "loading it",
            basename(gl_buffer_text(&unseen)));
  gl_buffer_free(&unseen);
}

static bool saw_no_record(gl_session *session) {
  gpulog_stats stats = GPULOG_STATS_INIT;
  /* With no device, nothing has drained the host's ring. The last round repeats any failure. */
  gl_sinks_deliver_host(session->sinks, (gl_delivery){0});
  gpulog_get_stats(&stats);
  return !stats.delivered && !stats.lost && !stats.skipped && !stats.unreadable_bytes;
}

/* Only the end can tell a mistyped filter from one whose records are yet to come. */
static void check_filters(gl_session *session) {
  const gl_filters *filters = &session->settings.filters;
  gl_buffer names = {0};
  if (filters->level != GPULOG_LEVEL_OFF)
    gl_settings_name_filters(&session->settings, &names);
  if (names.size && saw_no_record(session))
    gl_warn("nothing was logged, perhaps because nothing matches %s%s", gl_buffer_text(&names),
            filters->sites.count ? ". A site is a source file's name, alone or with the line of a "
                                   "logging call, such as attn.cu:88"
                                 : "");
  gl_buffer_free(&names);
}

/* A timeout or a capture leaves kernels that may yet run. That wins over any other failure. */
static bool leaves_kernels(gpulog_status status) {
  return status == GPULOG_ERROR_TIMEOUT || status == GPULOG_ERROR_USAGE;
}

static gpulog_status drain_gpus(gl_session *session, gl_drain drain) {
  gpulog_status status = GPULOG_OK;
  uint64_t rest = gl_devices_attached(session->devices);
  while ((drain.gpu = gl_devices_next(session->devices, &rest))) {
    gpulog_status one = gl_run_drain(session, &drain);
    if (leaves_kernels(one))
      return one;
    status = status ? status : one;
  }
  return status;
}

static gpulog_status drain_all(gl_session *session, gl_drain drain) {
  const gpulog_status status = drain_gpus(session, drain);
  if (leaves_kernels(status))
    return status;
  if (gl_devices_attached(session->devices) && !gl_session_has_hooks())
    check_attachment(session->devices);
  if (!status && !session->settings.is_inherited)
    check_filters(session);
  return status;
}

/* Closes the gate, and drains what other threads have launched since the last drain began. One of
 * their kernels may be waiting for a launch, so the gate opens again, at ever longer intervals.
 * False if the drain's own limit has passed, and the gate is open. */
static bool hold_launches(gl_session *session, gl_drain drain, gpulog_status *status) {
  const int64_t limit_ns =
      drain.limit_ns ? GL_MAX(drain.limit_ns, GL_EXIT_PATIENCE_NS) : INT64_MAX / 2;
  drain.may_time_out = true;
  for (drain.limit_ns = GL_SECOND; drain.limit_ns < limit_ns; drain.limit_ns *= 2) {
    if (!gl_session_hold_launches(drain.limit_ns))
      continue;
    if ((*status = drain_gpus(session, drain)) != GPULOG_ERROR_TIMEOUT)
      return true;
    gl_session_leave_gate();
    if (session->settings.timeout_ns)
      break;
  }
  *status = GPULOG_OK;
  gl_warn("another thread keeps the GPU busy during %s, so its kernels may lose lines",
          drain.place.call);
  return false;
}

gpulog_status gl_shut_down(gl_session *session, const gl_drain *drain) {
  if (session->inits > 1) {
    gpulog_status status = gl_run_drain(session, drain);
    session->inits -= status != GPULOG_ERROR_USAGE;
    return status;
  }
  gpulog_status status = drain_all(session, *drain);
  const bool holds = !status && gl_session_has_hooks() && hold_launches(session, *drain, &status);
  const gpulog_status ended =
      status == GPULOG_ERROR_USAGE
          ? GPULOG_OK
          : gl_end_session(session, GL_SHUT_DOWN, status == GPULOG_ERROR_TIMEOUT);
  if (holds)
    gl_session_leave_gate();
  return status ? status : ended;
}

bool gl_end_implicit(gl_session *session, const char *call) {
  const gl_drain drain = {.place.call = call,
                          .limit_ns = session->stands_by ? 0 : GL_IMPLICIT_PATIENCE_NS,
                          .closing = true};
  return !session->inits && gl_shut_down(session, &drain) != GPULOG_ERROR_USAGE;
}

static bool has_unread_ring(const gl_session *session) {
  bool any = false;
  GL_EACH_GPU (gpu, session->devices)
    any |= gl_gpu_state_of(gpu).unread != 0;
  return any;
}

static atomic_bool watching, watching_since_cuda;

/* A callback or a signal handler may call exit, and this thread's own locks never come free. */
static void end_at_exit(void) {
  gl_session *session = NULL;
  if (gl_is_nested() || !gl_life_lock(&session, GL_EXIT_PATIENCE_NS)) {
    static const char lost[] = "gpulog: exit was called within gpulog, and no gpulog-rescue is "
                               "running, so undelivered records are lost\n";
    if (gl_session_lacks_rescue())
      gl_write_all(STDERR_FILENO, (struct iovec[]){{(char *)lost, sizeof lost - 1}, {0}});
    return;
  }
  if (session) {
    const bool is_unasked = session->stands_by || (session->implicit && gl_session_has_hooks());
    gl_holds_reports = session->stands_by;
    const gpulog_status status = drain_all(
        session, (gl_drain){.place.call = "the drain at exit",
                            .limit_ns = is_unasked ? GL_IMPLICIT_PATIENCE_NS : GL_EXIT_PATIENCE_NS,
                            .closing = true});
    gl_holds_reports = false;
    if (session->stands_by)
      gl_release_reports(!saw_no_record(session) || has_unread_ring(session));
    gl_end_session(session, GL_EXITED, status == GPULOG_ERROR_TIMEOUT);
  }
  /* A later handler's launch may start another session. */
  watching_since_cuda = false;
  gl_life_unlock();
}

/* With this priority it comes after the program's exit handlers and destructors. */
__attribute__((destructor(101))) static void end_at_last(void) {
  gl_late_end();
  gl_session *session = NULL;
  if (!gl_bequest || gl_is_nested() || !gl_life_lock(&session, GL_EXIT_PATIENCE_NS))
    return;
  if (session)
    gl_end_session(session, GL_EXITED, false);
  gl_bequest = NULL;
  gl_life_unlock();
}

void gl_watch_process(void) {
  gl_plug_closed_streams();
  bool first = !atomic_exchange(&watching, true);
  if (first) {
    pthread_atfork(NULL, NULL, gl_session_after_fork);
    pthread_atfork(NULL, NULL, gl_late_after_fork);
  }
  /* Handlers run last to first, and this one must come before the driver's. */
  if ((gl_driver_loaded() && !atomic_exchange(&watching_since_cuda, true)) || first)
    atexit(end_at_exit);
}
