#include "runtime/stop.h"

#include "cuda/wait.h"
#include "runtime/background.h"
#include "runtime/coverage.h"
#include "runtime/drain.h"
#include "runtime/modules.h"
#include "runtime/report.h"
#include "runtime/round.h"

#include <stdlib.h>

/* Without gpulog, exit would end a running kernel at once. So this wait has a bound. */
#define EXIT_PATIENCE_NS (10 * GL_SECOND)

/* Sessions that could not be freed are no leaks. */
static gl_buffer abandoned;

static void unbind_all(gl_session *session) {
  for (int i = 0; i < GL_MAX_DEVICES; i++) {
    gl_station *station = session->stations[i];
    if (!station || !gl_ready(session, station, false))
      continue;
    pthread_mutex_lock(&session->binding);
    gl_unbind(station, &session->settings.filters);
    pthread_mutex_unlock(&session->binding);
    /* For what another thread has launched since the drain. */
    gl_wait_for_context(station->device.context, 0);
  }
}

static void free_session(gl_session *session) {
  for (int i = 0; i < GL_MAX_DEVICES; i++) {
    if (session->stations[i])
      gl_station_close(session->stations[i]);
    free(session->stations[i]);
  }
  gl_ring_close(&session->host_ring);
  gl_collector_free(&session->collector);
  gl_buffer_free(&session->file.path);
  gl_settings_free(&session->settings);
  free(session);
}

static gpulog_status close_outputs(gl_session *session) {
  gl_output *output = &session->collector.output;
  pthread_mutex_lock(&gl_delivery);
  session->closed = true;
  int error = output->has_file ? gl_log_file_close(&output->writer, !output->file_state.error) : 0;
  pthread_mutex_unlock(&gl_delivery);
  gl_rescuer_dismiss(&session->rescuer);
  return error ? gl_fail(GPULOG_ERROR_IO, "cannot finish the log file %s: %s",
                         session->file.path.data, strerror(error))
               : GPULOG_OK;
}

gpulog_status gl_end_session(gl_session *session, gl_ending ending) {
  bool was_running = gl_session_current() == session;
  if (ending == GL_RELEASE_ALL)
    unbind_all(session);
  gl_background_stop(session, ending != GL_WHILE_BUSY);
  gl_session_withdraw(ending == GL_RELEASE_ALL);
  gl_round last = {.sight = ending == GL_WHILE_BUSY ? GL_HUNG : GL_THOROUGH,
                   .flags = GL_LAST_ROUND};
  gpulog_status status = was_running ? gl_run_round(session, &last) : GPULOG_OK;
  if (last.faulted)
    status = gl_diagnose_fault(last.faulted->fault, last.faulted->device.ordinal,
                               (gl_place){"gpulog_shutdown", NULL, 0}, "", true);
  gpulog_status closed = close_outputs(session);
  if (ending == GL_RELEASE_ALL)
    free_session(session);
  else
    gl_buffer_append(&abandoned, &session, sizeof(void *));
  gl_report_to(NULL, NULL);
  gl_report_rank(-1);
  return status ? status : closed;
}

static void check_coverage(gl_session *session) {
  for (int i = 0; i < GL_MIN(gl_device_count(), GL_MAX_DEVICES); i++)
    if (!session->stations[i])
      gl_catch_up(session, i);
  gl_buffer unseen = {0};
  gl_modules_seen(0, &unseen);
  if (unseen.size)
    gl_warn("the library with %s came after gpulog_init and was never covered, so whatever its "
            "kernels logged is lost: call gpulog_attach after loading it",
            basename(gl_buffer_text(&unseen)));
  gl_buffer_free(&unseen);
}

static bool saw_no_record(gl_session *session) {
  /* With no device, nothing has drained the host's ring. The last round repeats any failure. */
  gl_run_round(session, &(gl_round){.sight = GL_HOST_ONLY});
  pthread_mutex_lock(&gl_delivery);
  gpulog_stats stats = session->collector.stats;
  pthread_mutex_unlock(&gl_delivery);
  return !stats.delivered && !stats.lost && !stats.skipped && !stats.unreadable_bytes;
}

/* Only the end can tell a mistyped filter from one whose records are yet to come. */
static void check_filters(gl_session *session) {
  gl_buffer names = {0};
  pthread_mutex_lock(&session->host_lock);
  const gl_filters *filters = &session->settings.filters;
  bool has_sites = filters->sites.count;
  if (filters->level != GPULOG_LEVEL_OFF)
    gl_filters_name(filters, &names);
  pthread_mutex_unlock(&session->host_lock);
  if (names.size && saw_no_record(session))
    gl_warn("nothing was logged, perhaps because nothing matches %s%s", gl_buffer_text(&names),
            has_sites ? ". A site is a source file's name, alone or with the line of a logging "
                        "call, such as attn.cu:88"
                      : "");
  gl_buffer_free(&names);
}

/* A timeout or a capture, which leave kernels that may yet run, win over any other failure. */
static gpulog_status drain_all(gl_session *session, gl_drain drain) {
  gpulog_status status = GPULOG_OK;
  for (int i = 0; i < GL_MAX_DEVICES; i++) {
    gpulog_status one =
        (drain.station = session->stations[i]) ? gl_run_drain(session, &drain) : GPULOG_OK;
    if (one == GPULOG_ERROR_TIMEOUT || one == GPULOG_ERROR_USAGE)
      return one;
    status = status ? status : one;
  }
  if (session->uses_cuda)
    check_coverage(session);
  if (!status)
    check_filters(session);
  return status;
}

static gpulog_status shut_down(gl_session *session, const gl_drain *drain) {
  if (session->inits > 1) {
    gpulog_status status = gl_run_drain(session, drain);
    session->inits -= status != GPULOG_ERROR_USAGE;
    return status;
  }
  gpulog_status status = drain_all(session, *drain);
  if (status == GPULOG_ERROR_USAGE)
    return status;
  gl_shut_down = true;
  gpulog_status ended =
      gl_end_session(session, status == GPULOG_ERROR_TIMEOUT ? GL_WHILE_BUSY : GL_RELEASE_ALL);
  return status ? status : ended;
}

gpulog_status gpulog_shutdown_at(const char *file, int line, gpulog_runtime runtime) {
  if (gl_refuse_in_callback("gpulog_shutdown"))
    return GPULOG_ERROR_USAGE;
  gl_drain drain = {.place = {"gpulog_shutdown", file, line}, .runtime = runtime, .closing = true};
  pthread_mutex_lock(&gl_life);
  gl_session *session = gl_session_current();
  gpulog_status status = session     ? shut_down(session, &drain)
                         : gl_exited ? GPULOG_OK
                                     : gl_session_require(&session, "gpulog_shutdown");
  pthread_mutex_unlock(&gl_life);
  return status;
}

gpulog_status(gpulog_shutdown)(void) {
  return gpulog_shutdown_at(NULL, 0, NULL);
}

void gl_end_at_exit(void) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += EXIT_PATIENCE_NS / GL_SECOND;
  if (gl_in_callback || pthread_mutex_timedlock(&gl_life, &deadline))
    return;
  gl_session *session = gl_session_current();
  if (session) {
    gpulog_status status = drain_all(session, (gl_drain){.place.call = "the drain at exit",
                                                         .limit_ns = EXIT_PATIENCE_NS,
                                                         .closing = true});
    gl_end_session(session, status == GPULOG_ERROR_TIMEOUT ? GL_WHILE_BUSY : GL_AT_EXIT);
    gl_exited = true;
  }
  pthread_mutex_unlock(&gl_life);
}
