#include "session/drain.h"

#include "base/now.h"
#include "cuda/errors.h"
#include "cuda/explain.h"
#include "cuda/modules.h"
#include "cuda/wait.h"
#include "report/history.h"
#include "report/report.h"
#include "session/round.h"

static gl_round round_for(const gl_drain *drain, gl_reading reading) {
  return (gl_round){
      reading, .delivery = {GL_FLUSH_LINES, .text = drain->text, .print_ids = drain->print_ids}};
}

/* Puts a report that has just been made into the log. The caller's failure stays the last error. */
static gpulog_status log_report(const gl_session *session, gpulog_status status) {
  gl_sinks_deliver_host(session->sinks, (gl_delivery){.quiet = true});
  return status;
}

static void add_indented(gl_buffer *out, gl_buffer *lines) {
  for (const char *line = lines->size ? gl_buffer_text(lines) : ""; *line;) {
    size_t length = strcspn(line, "\n");
    gl_buffer_printf(out, "\n  %.*s", (int)length, line);
    line += length + (line[length] != '\0');
  }
}

/* For a ring that could not be read, after a fault or a timeout. */
static void add_unread(gl_buffer *out, const gl_session *session, gl_gpu *gpu) {
  const gl_gpu_state state = gl_gpu_state_of(gpu);
  gl_buffer_printf(out, "\n  records: ");
  if (gl_gpu_ring(gpu)->memory.store)
    gl_buffer_printf(out, "every finished one has been delivered, but the count of lost ones "
                          "cannot be read");
  else if (!state.shared)
    gl_buffer_printf(out, "those since the last delivery %s, since %s",
                     state.fault ? "are lost" : "could not be read",
                     session->settings.rescue ? "gpulog-rescue could not read them"
                                              : "GPULOG_RESCUE is off");
  else
    gl_buffer_printf(out, "those since the last delivery come %swhen the program has ended",
                     state.fault ? "" : "at a later drain, or ");
  if (!state.shared)
    return;
  gl_buffer_printf(out,
                   ". For now gpulog-rescue cannot read device %d: ", gl_gpu_device(gpu)->ordinal);
  if (state.unread == CUDA_ERROR_OUT_OF_MEMORY)
    gl_buffer_printf(out, "the GPU is full, and it needs some hundreds of MiB there");
  else
    gl_name_error(out, state.unread);
}

static void add_fate_of_records(gl_buffer *out, const gl_session *session, const char *if_read) {
  const size_t before = out->size;
  GL_EACH_GPU (gpu, session->devices)
    if (gl_gpu_state_of(gpu).unread)
      add_unread(out, session, gpu);
  if (out->size == before && if_read)
    gl_buffer_printf(out, "\n  records: %s", if_read);
}

bool (*gl_investigate)(const gl_session *session, gl_buffer *details);
void (*gl_before_timeout)(const char *call, int64_t limit_ns);

gpulog_status gl_handle_fault(const gl_session *session, int code, int ordinal,
                              const gl_drain *drain) {
  if (!session || gl_in_callback)
    return gl_diagnose_fault(code, ordinal, drain->place, (gl_evidence){"", false}, drain->closing);
  gl_buffer last = {0};
  gl_buffer assertion = {0};
  gl_buffer evidence = {0};
  gl_round round = round_for(drain, GL_READ_ALL);
  round.delivery.assertion = &assertion;
  round.delivery.last = code == CUDA_ERROR_LAUNCH_TIMEOUT ? &last : NULL;
  gl_run_round(session, &round);
  const gl_gpu *gpu = round.faulted ? round.faulted : gl_devices_gpu(session->devices, ordinal);
  if (assertion.size)
    gl_buffer_printf(&evidence, "\n  cause: gpulog_assert at %s", gl_buffer_text(&assertion));
  const bool names_kernel = gl_investigate && gl_investigate(session, &evidence);
  gpulog_stats stats = GPULOG_STATS_INIT;
  gpulog_get_stats(&stats);
  add_fate_of_records(&evidence, session,
                      !gpu || !gl_gpu_state_of(gpu).fault ? NULL
                      : stats.delivered || stats.lost || stats.skipped || stats.unreadable_bytes
                          ? "every finished one has been delivered; the last may show the cause"
                          : "there are none");
  add_indented(&evidence, &last);
  gl_diagnose_fault(code, ordinal, drain->place,
                    (gl_evidence){gl_buffer_text(&evidence), names_kernel}, drain->closing);
  gl_buffer_free(&last);
  gl_buffer_free(&assertion);
  gl_buffer_free(&evidence);
  return log_report(session, GPULOG_ERROR_CUDA);
}

gpulog_status gl_handle_timeout(const gl_session *session, int ordinal, const gl_drain *drain,
                                int64_t limit_ns) {
  if (gl_before_timeout && session->settings.timeout_ns)
    gl_before_timeout(drain->place.call, limit_ns);
  gl_buffer last = {0};
  gl_buffer evidence = {0};
  gl_round round = round_for(drain, GL_READ_HUNG);
  round.delivery.last = &last;
  gl_run_round(session, &round);
  add_fate_of_records(&evidence, session, "those that are finished have been delivered");
  add_indented(&evidence, &last);
  gl_diagnose_timeout(ordinal, drain->place, (double)limit_ns / 1e9, gl_buffer_text(&evidence));
  gl_buffer_free(&last);
  gl_buffer_free(&evidence);
  return log_report(session, GPULOG_ERROR_TIMEOUT);
}

static gpulog_status deliver(const gl_session *session, gl_round *round, const gl_drain *drain) {
  gpulog_status status = gl_run_round(session, round);
  const gl_gpu *faulted = round->faulted;
  return faulted ? gl_handle_fault(session, gl_gpu_state_of(faulted).fault,
                                   gl_gpu_device(faulted)->ordinal, drain)
                 : status;
}

gpulog_status gl_run_poll(const gl_session *session, const char *call) {
  return deliver(session, &(gl_round){0}, &(gl_drain){.place.call = call});
}

/* What a drain waits for. */
typedef struct target {
  int ordinal;
  gl_gpu *gpu;       /* NULL if the device is not attached */
  CUcontext context; /* NULL if there is nothing to wait for */
} target;

static target current_target(const gl_devices *devices) {
  CUcontext context = gl_current_context();
  /* By the handle first, since a context that was reset or has failed may not tell its device. */
  GL_EACH_GPU (gpu, devices)
    if (gl_gpu_device(gpu)->context == context)
      return (target){gl_gpu_device(gpu)->ordinal, gpu, context};
  const int ordinal = gl_current_device();
  return (target){ordinal, gl_devices_gpu(devices, ordinal), context};
}

static target find_target(gl_devices *devices, const gl_drain *drain) {
  target found = drain->gpu ? (target){gl_gpu_device(drain->gpu)->ordinal, drain->gpu, NULL}
                            : current_target(devices);
  if (found.gpu && !gl_devices_ready(devices, found.gpu, true) && !gl_gpu_state_of(found.gpu).fault)
    found.context = NULL;
  else if (found.gpu && !found.context)
    found.context = gl_gpu_device(found.gpu)->context;
  return found;
}

static int wait_for(gl_devices *devices, const target *on, const gl_drain *drain,
                    int64_t limit_ns) {
  if (!on->context)
    return 0;
  int error = drain->one_stream ? gl_wait_for_stream(on->context, drain->stream, limit_ns)
                                : gl_wait_for_context(on->context, limit_ns);
  if (drain->gpu && !error)
    error = gl_devices_wait_for_own_contexts(devices, on->ordinal, limit_ns);
  if (on->gpu)
    gl_device_test_error(gl_gpu_device(on->gpu), error);
  return !drain->one_stream && error == CUDA_ERROR_CONTEXT_IS_DESTROYED ? 0 : error;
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

gpulog_status gl_run_drain(const gl_session *session, const gl_drain *drain) {
  gl_round round = round_for(drain, GL_READ_NEWS);
  if (!gl_devices_attached(session->devices))
    return gl_run_round(session, &round);
  const target on = find_target(session->devices, drain);
  const bool whole_device = !drain->one_stream && on.context;
  const int64_t limit =
      session->settings.timeout_ns ? session->settings.timeout_ns : drain->limit_ns;
  const uint64_t launches = gl_history_count();
  if (whole_device && on.gpu && on.context == gl_gpu_device(on.gpu)->context)
    round.silence = gl_gpu_silence(on.gpu);

  if (limit && on.gpu)
    gl_gpu_ring(on.gpu)->is_timed = true;

  int waited = wait_for(session->devices, &on, drain, limit);
  if (waited == GL_CAPTURING)
    return refuse_during_capture(drain->place);
  /* The wait goes through the driver, so a launch's error is still pending, apart from its own. */
  int pending[GL_MAX_PENDING];
  size_t pending_count = gl_take_pending_errors(drain->runtime, pending);

  gpulog_status status = GPULOG_OK;
  if (waited != GL_TIMED_OUT && !gl_is_fatal(waited)) {
    if (whole_device && !waited) {
      round.delivery.idle_ns = gl_now_ns();
      gl_history_clear(on.ordinal, NULL, launches);
    } else {
      round.silence.number = 0;
    }
    if (on.context && !waited)
      status = gl_devices_catch_up(session->devices, on.ordinal,
                                   whole_device ? GL_WAITED_FOR_DEVICE : GL_WAITED_FOR_STREAM);
    round.awaited = on.gpu;
    gpulog_status delivered = deliver(session, &round, drain);
    status = delivered ? delivered : status;
  }
  int fatal = report_pending(pending, pending_count, on.ordinal, drain->place);
  gl_remember_check(drain->place.file, drain->place.line);
  if (waited == GL_TIMED_OUT)
    return drain->may_time_out ? GPULOG_ERROR_TIMEOUT
                               : gl_handle_timeout(session, on.ordinal, drain, limit);
  if (fatal || gl_is_fatal(waited))
    return gl_handle_fault(session, fatal ? fatal : waited, on.ordinal, drain);
  if (waited)
    gl_diagnose_call(waited, on.ordinal, drain->place);
  return waited || pending_count ? log_report(session, GPULOG_ERROR_CUDA) : status;
}
