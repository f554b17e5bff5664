/* gpulog_init, and the sessions that start without it. */
#include "session/start.h"

#include "base/now.h"
#include "cuda/loads.h"
#include "report/report.h"
#include "session/background.h"
#include "session/late.h"
#include "session/standby.h"
#include "session/stop.h"

#include <errno.h>
#include <stdlib.h>

typedef enum starter {
  BY_INIT,
  BY_DRAIN,
  BY_HOOKS,
  BY_HOST_RECORD,
  BY_EARLY_RECORDS,
  BY_LAUNCH,
  BY_TENSOR
} starter;

/* Until there first is a session that neither stands by nor is for host records alone. */
static atomic_bool is_before_start = true;

/* Once a launch has started no session, none tries again. GPULOG_DEVICES=none is one reason. */
static atomic_bool launches_gave_up, launches_are_unwanted;

/* All but the first may be NULL. */
typedef struct start_call {
  starter by;
  const char *programs;
  const gpulog_options *options;
  gl_init_request *request;
} start_call;

static gpulog_status attach_all(gl_session *session, uint64_t chosen) {
  gpulog_status status = GPULOG_OK;
  for (; chosen && !status; chosen &= chosen - 1)
    status = gl_devices_attach_gpu(session->devices, __builtin_ctzll(chosen));
  return status;
}

static void start_rescuer(gl_session *session, const char *programs) {
  const gl_settings *settings = &session->settings;
  const char *problem = NULL;
  if (settings->rescue)
    session->rescuer = gl_rescuer_start(settings->rescue_path, programs, &problem);
  if (problem)
    gl_warn("cannot start %s: %s. So records are lost if the program dies, and kernels log more "
            "slowly, to host memory. Put gpulog-rescue on PATH, or set GPULOG_RESCUE to its path "
            "or to off",
            settings->rescue_path ? settings->rescue_path : "gpulog-rescue", problem);
  gl_ring *host_ring = &session->sinks->host_ring;
  gl_rescuer_as_reader(session->rescuer).add(session->rescuer, host_ring, -1, 0);
  gl_memory_close_descriptor(&host_ring->memory);
  gl_log_sink *log = &session->sinks->collector.output.log;
  log->hold = gl_rescuer_hold;
  log->holder = session->rescuer;
}

static void tell_rescuer_of_sinks(const gl_session *session) {
  const gl_settings *settings = &session->settings;
  const gl_log_file *file = &session->sinks->file;
  if (file->regular)
    gl_rescuer_hold(session->rescuer, session->sinks->collector.output.log.writer.file.number);
  const char *pattern = settings->given[GL_SET_PATTERN];
  gl_rescuer_set_output(session->rescuer, settings->text, file->regular ? file->path.data : "",
                        pattern ? pattern : "", settings->prefix);
  gl_rescuer_configure(session->rescuer, gl_at_delivery_of(settings));
}

static gpulog_status open_session(gl_session *session, const char *programs) {
  const gl_settings *settings = &session->settings;
  gpulog_status status = gl_sinks_open(&session->sinks, settings);
  if (status)
    return status;
  start_rescuer(session, programs);
  if (settings->locate && !(gl_is_under_run() && getenv(gl_setting_variable(GL_SET_LOCATE))))
    gl_warn("GPULOG_LOCATE has no effect unless the program is started with gpulog-run --locate");
  session->devices = gl_devices_create(settings, &session->sinks->collector.sites, session->rescuer,
                                       !gl_session_has_hooks() ? GL_BY_CALLS
                                       : session->implicit     ? GL_BY_HOOKS
                                                               : GL_BY_BOTH,
                                       gl_background_keeper_hooks(session));
  gl_buffer from_before = {0};
  gl_modules_take_unseen(&from_before);
  gl_buffer_free(&from_before);
  return session->devices ? GPULOG_OK : gl_fail(GPULOG_ERROR_MEMORY, "out of memory");
}

static gpulog_status publish(gl_session *session, uint64_t chosen) {
  if (session->settings.file_limit && !session->settings.file && !session->stands_by)
    gl_warn("GPULOG_FILE_LIMIT does nothing, since no log is written: set GPULOG_FILE");
  tell_rescuer_of_sinks(session);
  const int error = gl_background_start(session);
  if (error)
    return gl_fail(GPULOG_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
  gl_session_publish(session);
  return attach_all(session, chosen);
}

static gpulog_status end_if_failed(gl_session *session, gpulog_status status) {
  if (status)
    gl_end_session(session, GL_FAILED, false);
  else if (!session->is_for_host && !session->stands_by)
    is_before_start = false;
  return status;
}

/* Takes over the settings. */
static gpulog_status start(gl_settings *settings, uint64_t chosen, const start_call *call) {
  gl_session *session = malloc(sizeof *session);
  if (!session)
    return gl_fail(GPULOG_ERROR_MEMORY, "out of memory");
  *session = (gl_session){call->by == BY_INIT, call->by != BY_INIT, call->by == BY_HOST_RECORD,
                          call->by == BY_LAUNCH, .settings = *settings};
  *settings = (gl_settings){0};
  gl_event_init(&session->stop);
  const gpulog_status status = open_session(session, call->programs);
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it is published or freed. */
  return end_if_failed(session, status ? status : publish(session, chosen));
}

static void report_as_asked(const gpulog_options *options, const gl_settings *settings) {
  gl_report_to(options->handler, options->handler_context);
  gl_report_rank(settings->job.rank);
}

static void warn_once_of_misspelt_variables(void) {
  static bool told;
  gl_buffer text = {0};
  if (!told)
    gl_settings_find_misspelt(&text);
  told |= text.size > 0;
  gl_warn_of(&text);
}

/* Only gpulog_init may wait, as it does to attach a device. */
static gpulog_status adopt(gl_session *session, gl_settings *settings, uint64_t chosen,
                           const start_call *call) {
  const bool is_init = call->by == BY_INIT;
  const bool ends = is_init && gl_standby_must_end(session, settings);
  gpulog_status status =
      ends ? gl_standby_end(session, settings) : gl_standby_adopt(session, settings);
  if (status)
    return status;
  if (ends) {
    gl_release_reports(false); /* the new session meets any trouble with its set-up itself */
    report_as_asked(call->options, settings);
    return start(settings, chosen, call);
  }
  session->inits = is_init;
  session->implicit = !is_init;
  session->stands_by = false;
  gl_release_reports(true);
  const gl_filters *filters = &session->settings.filters;
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): at worst they are set again. */
  if (memcmp(filters, &settings->filters, sizeof *filters) != 0)
    status = gl_devices_set_filters(session->devices, filters, false);
  chosen &= is_init ? UINT64_MAX : ~gl_devices_attached(session->devices);
  return end_if_failed(session, status ? status : publish(session, chosen));
}

static gpulog_status join(gl_session *session, const gl_settings *settings, uint64_t chosen) {
  gl_buffer conflicts = {0};
  gl_settings_compare(&session->settings, settings, &conflicts);
  if (conflicts.size)
    gl_warn("gpulog_init was called again with other settings, but the first call's hold: %s",
            gl_buffer_text(&conflicts));
  gl_buffer_free(&conflicts);
  gpulog_status status = attach_all(session, chosen);
  session->inits += !status;
  return status;
}

static gpulog_status init(gl_session *session, const start_call *call, gl_settings *settings,
                          gl_buffer *problem) {
  const gpulog_options *options = call->options;
  const bool is_first = !session || session->stands_by;
  if (!session && call->by != BY_HOST_RECORD) {
    gl_session_withdraw(GL_FAILED, false); /* until one is published */
    gl_release_reports(false);
  }
  if (options->size != sizeof *options)
    return gl_fail(GPULOG_ERROR_USAGE,
                   "gpulog_options.size is %zu, not %zu: start from GPULOG_OPTIONS_INIT, and "
                   "compile with the headers of the library that the program loads",
                   options->size, sizeof *options);
  if (is_first)
    gl_report_to(options->handler, options->handler_context);
  if (call->request ? !gl_settings_read_request(settings, call->request, problem)
                    : !gl_settings_read(settings, options, problem))
    return gl_report(problem->failed ? GPULOG_ERROR_MEMORY : GPULOG_ERROR_SETTING, 0,
                     gl_buffer_text(problem));
  if (call->by == BY_LAUNCH && gl_wants_no_device(settings)) {
    launches_are_unwanted = true;
    return GPULOG_ERROR_USAGE;
  }
  if (call->request) {
    call->request->is_live |= gl_background_shows_lines(settings);
    /* A capture holds only what is logged within it. */
    settings->filters.since_ns = gl_now_ns();
  }
  /* Such a session delivers each record at once. */
  settings->rescue &= call->by != BY_HOST_RECORD;
  /* A program that only logs tensors may never drain. Its callbacks expect its own threads. */
  if (call->by == BY_TENSOR && !settings->given[GL_SET_FLUSH] && !gl_sinks_have_callbacks() &&
      settings->on_full != GPULOG_ON_FULL_OVERWRITE)
    settings->flush_ns = 50 * GL_MILLISECOND;
  if (is_first)
    report_as_asked(options, settings);
  /* Before the devices are chosen, which a misspelt GPULOG_DEVICES can make fail. */
  warn_once_of_misspelt_variables();
  uint64_t chosen = 0;
  const bool uses_gpus = call->by == BY_INIT || call->by == BY_DRAIN;
  gpulog_status status = uses_gpus ? gl_choose_devices(settings, &chosen) : GPULOG_OK;
  if (status)
    return status;
  if (chosen)
    chosen |= gl_loads_devices();
  gl_watch_process();
  return !session   ? start(settings, chosen, call)
         : is_first ? adopt(session, settings, chosen, call)
                    : join(session, settings, chosen);
}

/* It needs the life lock. */
static gpulog_status init_locked(gl_session *running, start_call call) {
  gl_settings settings = {0};
  gl_buffer problem = {0};
  const gpulog_options defaults = GPULOG_OPTIONS_INIT;
  call.options = call.options ? call.options : &defaults;
  const bool is_first = !running || running->stands_by;
  gpulog_status status = init(running, &call, &settings, &problem);
  if (status && is_first) {
    gl_report_to(NULL, NULL);
    gl_report_rank(-1);
  }
  gl_settings_free(&settings);
  gl_buffer_free(&problem);
  return status;
}

/* With the life lock. Gives the session, unless that is for host records alone and so ends. */
static gl_session *unless_for_host(gl_session *running) {
  if (!running || !running->is_for_host)
    return running;
  gl_end_session(running, gl_session_phase(), false);
  return NULL;
}

static gl_session *lock_for_start(void) {
  gl_session *running = NULL;
  gl_life_lock(&running, 0);
  return unless_for_host(running);
}

static gpulog_status init_for_program(start_call call) {
  if (gl_refuse_nested("gpulog_init"))
    return GPULOG_ERROR_USAGE;
  gl_session *running = lock_for_start();
  /* The log that gpulog-run is writing holds more than earlier captures, so it stays. */
  if (call.request && running && running->settings.file)
    call.request->afresh = false;
  /* The program's options must hold, as they would with no session before. A capture adopts none,
   * since it holds only what is logged within it. */
  if (running && running->implicit && (!running->stands_by || call.request) &&
      gl_end_implicit(running, "gpulog_init"))
    running = NULL;
  gpulog_status status = GPULOG_OK;
  if (call.request && call.request->sink) {
    status = gl_sinks_add_callback(
        (gl_callback){call.request->sink, NULL, true, call.request->last, call.request->prints});
    call.request->sink = NULL;
  }
  status = status ? status : init_locked(running, call);
  gl_life_unlock();
  return status;
}

gpulog_status gpulog_init_at(const char *programs, const gpulog_options *options) {
  return init_for_program((start_call){BY_INIT, programs, options, NULL});
}

gpulog_status gpulog_private_init(gl_init_request *request) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.handler = request->handler;
  return init_for_program((start_call){BY_INIT, NULL, &options, request});
}

gpulog_status gpulog_init(const gpulog_options *options) {
  return gpulog_init_at(NULL, options);
}

static atomic_bool hooks_gave_up;

static gpulog_status start_implicit(starter by) {
  gl_session *running = lock_for_start();
  const gl_phase phase = gl_session_phase();
  const bool is_wanted =
      running          ? running->stands_by
      : by == BY_HOOKS ? !hooks_gave_up
                       : phase == GL_NOT_STARTED || (by == BY_TENSOR && phase == GL_SHUT_DOWN);
  const gpulog_status status = is_wanted ? init_locked(running, (start_call){.by = by}) : GPULOG_OK;
  if (status && by == BY_HOOKS) {
    hooks_gave_up = true;
    gl_warn("so printf stays the built-in one, and gpulog's own calls record nothing");
  } else if (status && by == BY_EARLY_RECORDS) {
    gl_warn("so what kernels have logged is lost");
  }
  gl_life_unlock();
  return status;
}

bool gl_start_for_hooks(void) {
  if (!hooks_gave_up)
    start_implicit(BY_HOOKS);
  return !hooks_gave_up;
}

static bool may_start(void) {
  return (is_before_start || gl_bequest) && !gl_session_has_hooks() && !gl_is_nested();
}

gpulog_status gl_start_if_untried(bool with_devices) {
  return may_start() ? start_implicit(with_devices ? BY_DRAIN : BY_EARLY_RECORDS) : GPULOG_OK;
}

/* While another thread is starting a session, the phase is that of a failure. */
bool gl_may_stand_by(void) {
  const gl_phase phase = gl_session_phase();
  return is_before_start && !launches_gave_up && !gl_is_late() && phase != GL_FORKED &&
         phase != GL_SHUT_DOWN;
}

bool gl_stand_by(const char *programs, int64_t limit_ns) {
  gl_session *running = NULL;
  if (!may_start() || !gl_may_stand_by())
    return true;
  if (!gl_life_lock(&running, limit_ns))
    return false;
  const gl_phase phase = gl_session_phase();
  if (gl_may_stand_by() && phase != GL_FAILED && !unless_for_host(running)) {
    warn_once_of_misspelt_variables();
    gl_holds_reports = true;
    launches_gave_up =
        init_locked(NULL, (start_call){BY_LAUNCH, .programs = programs}) != GPULOG_OK;
    gl_holds_reports = false;
    if (launches_gave_up)
      gl_session_withdraw(phase, false);
  }
  gl_life_unlock();
  return true;
}

bool gl_kernels_are_unwanted(void) {
  return is_before_start && launches_are_unwanted;
}

gpulog_status gl_require_or_start(gl_session **session, const char *call) {
  const gpulog_status status = gl_start_if_untried(true);
  return status ? status : gl_session_require(session, call);
}

gpulog_status gpulog_private_start_for_tensors(void) {
  const bool has_session = gl_session_number() && !is_before_start;
  if (has_session || gl_session_has_hooks() || gl_is_nested())
    return GPULOG_OK;
  /* First, so that the session's exit handler comes before the driver's. */
  gl_driver_load();
  return start_implicit(BY_TENSOR);
}

static gpulog_status start_for_host_record(void) {
  const start_call call = {.by = BY_HOST_RECORD};
  if (!gl_bequest)
    return init_locked(NULL, call);
  gl_settings settings = *gl_bequest;
  memset(settings.changed, 0, sizeof settings.changed);
  settings.is_inherited = true;
  settings.rescue = settings.afresh = settings.locate = false;
  settings.control = NULL;
  settings.flush_ns = 0;
  return start(&settings, 0, &call);
}

gl_session *gl_lock_host_session(void) {
  static bool gave_up;
  gl_session *session = NULL;
  if (!may_start())
    return NULL;
  gl_life_lock(&session, 0);
  if (!session && !gave_up &&
      (gl_bequest || (is_before_start && gl_session_phase() != GL_EXITED))) {
    gave_up = start_for_host_record() != GPULOG_OK;
    if ((session = gl_session_acquire()))
      gl_session_release();
  }
  if (session && (session->is_for_host || session->stands_by))
    return session;
  gl_life_unlock();
  return NULL;
}
