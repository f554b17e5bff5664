#include "runtime/drain.h"

#include "cuda/errors.h"
#include "cuda/wait.h"
#include "runtime/coverage.h"
#include "runtime/history.h"
#include "runtime/modules.h"
#include "runtime/report.h"
#include "runtime/round.h"

static gl_round round_for(const gl_drain *drain, gl_sight sight) {
  return (gl_round){
      .sight = sight, .flags = GL_FLUSH_LINES, .text = drain->text, .print_ids = drain->print_ids};
}

/* Puts a report that has just been made into the log. The caller's failure stays the last error. */
static gpulog_status log_report(gl_session *session, gpulog_status status) {
  pthread_mutex_lock(&gl_delivery);
  const gl_output *output = &session->collector.output;
  bool sound = !output->file_state.error && !output->text_state.error;
  pthread_mutex_unlock(&gl_delivery);
  if (sound)
    gl_run_round(session, &(gl_round){.sight = GL_HOST_ONLY});
  return status;
}

static void add_indented(gl_buffer *out, gl_buffer *lines) {
  for (const char *line = lines->size ? gl_buffer_text(lines) : ""; *line;) {
    size_t length = strcspn(line, "\n");
    gl_buffer_printf(out, "\n  %.*s", (int)length, line);
    line += length + (line[length] != '\0');
  }
}

static const char *fate_of_records(const gl_session *session, const gl_station *station) {
  if (!station->trouble)
    return "every finished one has been delivered";
  if (station->ring.memory.store)
    return "every finished one has been delivered, but the count of lost ones cannot be read";
  return session->settings.rescue
             ? "those since the last delivery are lost, since gpulog-rescue could not read them"
             : "those since the last delivery are lost, since GPULOG_RESCUE is off";
}

gpulog_status gl_handle_fault(gl_session *session, int code, int ordinal, const gl_drain *drain) {
  if (!session || gl_in_callback)
    return gl_diagnose_fault(code, ordinal, drain->place, "", drain->closing);
  gl_buffer last = {0};
  gl_buffer assertion = {0};
  gl_buffer evidence = {0};
  gl_round round = round_for(drain, GL_THOROUGH);
  round.assertion = &assertion;
  round.last = code == CUDA_ERROR_LAUNCH_TIMEOUT ? &last : NULL;
  gl_run_round(session, &round);
  const gl_station *station = round.faulted ? round.faulted : session->stations[ordinal];
  if (assertion.size)
    gl_buffer_printf(&evidence, "\n  cause: gpulog_assert at %s", gl_buffer_text(&assertion));
  if (station && station->fault)
    gl_buffer_printf(&evidence, "\n  records: %s", fate_of_records(session, station));
  add_indented(&evidence, &last);
  gl_diagnose_fault(code, ordinal, drain->place, gl_buffer_text(&evidence), drain->closing);
  gl_buffer_free(&last);
  gl_buffer_free(&assertion);
  gl_buffer_free(&evidence);
  return log_report(session, GPULOG_ERROR_CUDA);
}

static gpulog_status handle_timeout(gl_session *session, int ordinal, const gl_drain *drain,
                                    int64_t limit_ns) {
  gl_buffer last = {0};
  gl_buffer evidence = {0};
  gl_round round = round_for(drain, GL_HUNG);
  round.last = &last;
  gl_buffer_printf(&evidence, "\n  records: %s",
                   gl_run_round(session, &round) == GPULOG_ERROR_CUDA
                       ? "some could not be read"
                       : "those that are finished have been delivered");
  add_indented(&evidence, &last);
  gl_diagnose_timeout(ordinal, drain->place, (double)limit_ns / 1e9, gl_buffer_text(&evidence));
  gl_buffer_free(&last);
  gl_buffer_free(&evidence);
  return log_report(session, GPULOG_ERROR_TIMEOUT);
}

static gpulog_status deliver(gl_session *session, gl_round *round, const gl_drain *drain) {
  gpulog_status status = gl_run_round(session, round);
  const gl_station *faulted = round->faulted;
  return faulted ? gl_handle_fault(session, faulted->fault, faulted->device.ordinal, drain)
                 : status;
}

gpulog_status gl_run_poll(gl_session *session, const char *call) {
  return deliver(session, &(gl_round){0}, &(gl_drain){.place.call = call});
}

/* What a drain waits for. */
typedef struct target {
  int ordinal;
  gl_station *station; /* NULL if the device is not covered */
  CUcontext context;   /* NULL if there is nothing to wait for */
} target;

static target find_target(gl_session *session, const gl_drain *drain) {
  target found = {.station = drain->station};
  if (!found.station) {
    gl_cu.CtxGetCurrent(&found.context);
    /* By the handle first, since a context that was reset or has failed may not tell its device. */
    for (int i = 0; found.context && i < GL_MAX_DEVICES && !found.station; i++) {
      gl_station *station = session->stations[i];
      found.station = station && station->device.context == found.context ? station : NULL;
    }
  }
  found.ordinal = found.station ? found.station->device.ordinal : gl_current_device();
  found.station = session->stations[found.ordinal % GL_MAX_DEVICES];
  if (found.station && !gl_ready(session, found.station, true) && !found.station->fault)
    found.context = NULL;
  else if (found.station && !found.context)
    found.context = found.station->device.context;
  return found;
}

static int wait_for(const target *on, const gl_drain *drain, int64_t limit_ns) {
  if (!on->context)
    return 0;
  if (!drain->one_stream) {
    int error = gl_wait_for_context(on->context, limit_ns);
    return error == CUDA_ERROR_CONTEXT_IS_DESTROYED ? 0 : error;
  }
  gl_visit visit = gl_enter(on->context);
  int error = gl_wait_for_stream(drain->stream, limit_ns);
  gl_leave(visit);
  return error;
}

static gpulog_status refuse_during_capture(gl_place place) {
  gl_buffer name = {0};
  gl_name_place(&name, place);
  gl_fail(GPULOG_ERROR_USAGE,
          "%s was refused: a graph capture is under way, and waiting for the GPU would break it. "
          "The capture is untouched. End it first, or use gpulog_poll",
          gl_buffer_text(&name));
  gl_buffer_free(&name);
  return GPULOG_ERROR_USAGE;
}

/* Returns a fatal one, which is left for later. */
static int report_pending(const int *errors, size_t count, int ordinal, gl_place place) {
  int fatal = 0;
  for (size_t i = 0; i < count; i++) {
    if (gl_is_fatal(errors[i]))
      fatal = errors[i];
    else
      gl_diagnose_pending(errors[i], ordinal, place);
  }
  return fatal;
}

gpulog_status gl_run_drain(gl_session *session, const gl_drain *drain) {
  gl_round round = round_for(drain, GL_USUAL);
  if (!session->uses_cuda)
    return gl_run_round(session, &round);
  const target on = find_target(session, drain);
  const bool whole_device = !drain->one_stream && on.context;
  const int64_t limit =
      session->settings.timeout_ns ? session->settings.timeout_ns : drain->limit_ns;
  const unsigned long long mark = gl_launch_mark(on.ordinal);
  if (whole_device && on.station && on.context == on.station->device.context)
    round.silence = gl_station_silence(on.station);

  int waited = wait_for(&on, drain, limit);
  if (waited == GL_CAPTURING)
    return refuse_during_capture(drain->place);
  /* The wait goes through the driver, so a launch's error is still pending, apart from its own. */
  int pending[GL_MAX_PENDING];
  size_t pending_count = gl_take_pending_errors(drain->runtime, pending);

  gpulog_status status = GPULOG_OK;
  if (waited != GL_TIMED_OUT && !gl_is_fatal(waited)) {
    if (whole_device && !waited) {
      round.idle_ns = gl_now_ns();
      gl_clear_launches(on.ordinal, mark);
      gl_catch_up(session, on.ordinal);
    } else {
      round.silence.number = 0;
    }
    round.awaited = on.station;
    status = deliver(session, &round, drain);
  }
  int fatal = report_pending(pending, pending_count, on.ordinal, drain->place);
  gl_note_check(drain->place.file, drain->place.line);
  if (waited == GL_TIMED_OUT)
    return handle_timeout(session, on.ordinal, drain, limit);
  if (fatal || gl_is_fatal(waited))
    return gl_handle_fault(session, fatal ? fatal : waited, on.ordinal, drain);
  if (waited)
    gl_diagnose_call(waited, on.ordinal, drain->place);
  return waited || pending_count ? log_report(session, GPULOG_ERROR_CUDA) : status;
}

static gpulog_status drain_session(const gl_drain *drain) {
  gl_session *session = NULL;
  gpulog_status status = gl_session_require(&session, drain->place.call);
  if (status)
    return status;
  status = gl_run_drain(session, drain);
  gl_session_release();
  return status;
}

gpulog_status gpulog_drain_at(const char *file, int line, gpulog_runtime runtime) {
  return drain_session(&(gl_drain){.place = {"gpulog_drain", file, line}, .runtime = runtime});
}

gpulog_status gpulog_drain_stream_at(struct CUstream_st *stream, int per_thread, const char *file,
                                     int line, gpulog_runtime runtime) {
  return drain_session(
      &(gl_drain){.place = {"gpulog_drain_stream", file, line},
                  .runtime = runtime,
                  .one_stream = true,
                  .stream = !stream && per_thread ? CU_STREAM_PER_THREAD : stream});
}

gpulog_status(gpulog_drain)(void) {
  return gpulog_drain_at(NULL, 0, NULL);
}

gpulog_status(gpulog_drain_stream)(struct CUstream_st *stream) {
  return gpulog_drain_stream_at(stream, 0, NULL, 0, NULL);
}

gpulog_status gpulog_poll(void) {
  gl_session *session = NULL;
  gpulog_status status = gl_session_require(&session, "gpulog_poll");
  if (status)
    return status;
  status = gl_run_poll(session, "gpulog_poll");
  gl_session_release();
  return status;
}
