/* gpulog_init, and the session that gpulog-run starts without it. */
#include "runtime/start.h"

#include "cuda/modules.h"
#include "report/report.h"
#include "runtime/background.h"
#include "runtime/stop.h"

#include <errno.h>
#include <stdlib.h>

static gpulog_status cover_all(gl_session *session, uint64_t chosen, gl_unbound when) {
  gpulog_status status = GPULOG_OK;
  for (; chosen && !status; chosen &= chosen - 1)
    status = gl_devices_cover(session->devices, __builtin_ctzll(chosen), when);
  return status;
}

/* Returns why it could not be started, or NULL. */
static const char *start_rescuer(gl_session *session, const char *programs) {
  const gl_settings *settings = &session->settings;
  const char *problem = NULL;
  if (settings->rescue)
    session->rescuer = gl_rescuer_start(settings->rescue_path, programs, &problem);
  gl_ring *host_ring = gl_sinks_host_ring(session->sinks);
  gl_rescuer_as_reader(session->rescuer).add(session->rescuer, host_ring, -1, 0);
  gl_memory_close_descriptor(&host_ring->memory);
  const char *log = gl_sinks_share_log(session->sinks, gl_rescuer_hold, session->rescuer);
  const char *pattern = settings->given[GL_SET_PATTERN];
  gl_rescuer_set_output(session->rescuer, settings->text, log, pattern ? pattern : "",
                        settings->prefix);
  const gl_at_delivery at_delivery = gl_at_delivery_of(settings);
  gl_rescuer_configure(session->rescuer, &at_delivery);
  return problem;
}

static gpulog_status open_session(gl_session *session, uint64_t chosen, const char *programs) {
  const gl_settings *settings = &session->settings;
  gpulog_status status = gl_sinks_open(&session->sinks, settings);
  if (status)
    return status;
  const char *no_rescuer = start_rescuer(session, programs);
  if (no_rescuer && !chosen)
    gl_warn("cannot start %s: %s. So records are lost if the program dies. Put gpulog-rescue on "
            "PATH, or set GPULOG_RESCUE to its path or to off",
            settings->rescue_path ? settings->rescue_path : "gpulog-rescue", no_rescuer);
  session->devices =
      gl_devices_create(settings, gl_sinks_sites(session->sinks), session->rescuer, no_rescuer,
                        session->implicit              ? GL_BY_HOOKS
                        : gl_session_comes_on_demand() ? GL_BY_BOTH
                                                       : GL_BY_CALLS,
                        gl_background_keeper_hooks(session));
  int error = session->devices ? gl_background_start(&session->background, session) : ENOMEM;
  if (error)
    return gl_fail(GPULOG_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
  gl_session_publish(session);
  gl_buffer from_before = {0};
  gl_modules_seen(0, &from_before);
  gl_buffer_free(&from_before);
  return cover_all(session, chosen, GL_BEFORE_INIT);
}

/* Takes over the settings. */
static gpulog_status start(gl_settings *settings, uint64_t chosen, const char *programs,
                           bool implicit) {
  gl_session *session = malloc(sizeof *session);
  if (!session)
    return gl_fail(GPULOG_ERROR_MEMORY, "out of memory");
  *session = (gl_session){!implicit, implicit, .settings = *settings};
  *settings = (gl_settings){0};
  gpulog_status status = open_session(session, chosen, programs);
  if (status)
    gl_end_session(session, GL_NOT_STARTED, false);
  return status; /* NOLINT(clang-analyzer-unix.Malloc): it is published or freed. */
}

static gpulog_status join(gl_session *session, const gl_settings *settings, uint64_t chosen) {
  gl_buffer conflicts = {0};
  gl_settings_compare(&session->settings, settings, &conflicts);
  if (conflicts.size)
    gl_warn("gpulog_init was called again with other settings, but the first call's hold: %s",
            gl_buffer_text(&conflicts));
  gl_buffer_free(&conflicts);
  gpulog_status status = cover_all(session, chosen, GL_NOT_COVERED);
  session->inits += !status;
  return status;
}

static void warn_once_of_misspelt_variables(void) {
  static bool told;
  gl_buffer text = {0};
  if (!told)
    gl_settings_find_misspelt(&text);
  told |= text.size > 0;
  gl_warn_of(&text);
}

static gpulog_status init(gl_session *session, const char *programs, const gpulog_options *given,
                          gl_init_request *request, bool implicit, gl_settings *settings,
                          gl_buffer *problem) {
  gpulog_options options;
  if (!session)
    gl_session_withdraw(GL_NOT_STARTED, false);
  if (!gl_options_copy(&options, given, problem))
    return gl_report(GPULOG_ERROR_USAGE, 0, gl_buffer_text(problem));
  if (!session)
    gl_report_to(options.handler, options.handler_context);
  if (request ? !gl_settings_read_request(settings, request, problem)
              : !gl_settings_read(settings, &options, problem))
    return gl_report(problem->failed ? GPULOG_ERROR_MEMORY : GPULOG_ERROR_SETTING, 0,
                     gl_buffer_text(problem));
  if (!session)
    gl_report_rank(settings->job.rank);
  /* Before the devices are chosen, which a misspelt GPULOG_DEVICES can make fail. */
  warn_once_of_misspelt_variables();
  uint64_t chosen = 0;
  gpulog_status status = implicit ? GPULOG_OK : gl_choose_devices(settings, &chosen);
  if (status)
    return status;
  gl_watch_process();
  return session ? join(session, settings, chosen) : start(settings, chosen, programs, implicit);
}

/* It needs the life lock. */
static gpulog_status init_locked(gl_session *running, const char *programs,
                                 const gpulog_options *options, gl_init_request *request,
                                 bool implicit) {
  gl_settings settings = {0};
  gl_buffer problem = {0};
  gpulog_status status = init(running, programs, options, request, implicit, &settings, &problem);
  if (status && !running) {
    gl_report_to(NULL, NULL);
    gl_report_rank(-1);
  }
  gl_settings_free(&settings);
  gl_buffer_free(&problem);
  return status;
}

static gpulog_status init_for_program(const char *programs, const gpulog_options *options,
                                      gl_init_request *request) {
  if (gl_refuse_nested("gpulog_init"))
    return GPULOG_ERROR_USAGE;
  gl_session *running = NULL;
  gl_life_lock(&running, 0);
  /* The log that gpulog-run is writing holds more than earlier captures, so it stays. */
  if (request && running && running->settings.file)
    request->afresh = false;
  /* The program's options must hold, as they would without gpulog-run. */
  if (running && running->implicit && gl_end_implicit(running, "gpulog_init"))
    running = NULL;
  gpulog_status status = init_locked(running, programs, options, request, false);
  gl_life_unlock();
  return status;
}

void gl_start_implicit(void) {
  static atomic_bool failed;
  gl_session *running = NULL;
  if (failed)
    return;
  gl_life_lock(&running, 0);
  if (!running && !failed && init_locked(NULL, NULL, NULL, NULL, true)) {
    failed = true;
    gl_warn("so printf stays the built-in one, and gpulog's own calls record nothing");
  }
  gl_life_unlock();
}

gpulog_status gpulog_init_at(const char *programs, const gpulog_options *options) {
  return init_for_program(programs, options, NULL);
}

gpulog_status gpulog_private_init(gl_init_request *request) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.handler = request->handler;
  return init_for_program(NULL, &options, request);
}

gpulog_status gpulog_init(const gpulog_options *options) {
  return gpulog_init_at(NULL, options);
}
