/* gpulog_init. */
#include "ring/host_ring.h"
#include "runtime/background.h"
#include "runtime/coverage.h"
#include "runtime/misspelt.h"
#include "runtime/modules.h"
#include "runtime/process.h"
#include "runtime/report.h"
#include "runtime/sinks.h"
#include "runtime/stop.h"

#include <stdlib.h>

static gpulog_status cover_all(gl_session *session, uint64_t devices, gl_lapse lapse) {
  gpulog_status status = GPULOG_OK;
  for (; devices && !status; devices &= devices - 1)
    status = gl_cover(session, __builtin_ctzll(devices), lapse);
  return status;
}

static gpulog_status open_outputs(gl_session *session) {
  const gl_settings *settings = &session->settings;
  gl_output *output = &session->collector.output;
  gl_output_set_text(output, settings->text);
  output->style.pattern = settings->pattern;
  output->callbacks = &gl_callbacks;
  session->collector.rank = (int32_t)GL_MAX(settings->job.rank, 0);
  if (settings->file) {
    gpulog_status status =
        gl_log_file_open(&session->file, &output->writer, settings->file, settings->job);
    if (status)
      return status;
    output->has_file = true;
  }
  const char *pattern = settings->given[GL_SET_PATTERN];
  gl_rescuer_set_output(&session->rescuer, settings->text,
                        session->file.regular ? session->file.path.data : "",
                        pattern ? pattern : "");
  if (session->collector.rank)
    gl_rescuer_set_rank(&session->rescuer, session->collector.rank);
  return GPULOG_OK;
}

static gpulog_status open_session(gl_session *session, uint64_t devices, const char *programs) {
  const gl_settings *settings = &session->settings;
  /* First, since a limit that denies it would fail gpulog-rescue too, less clearly. */
  int error = gl_ring_open(&session->host_ring, GL_HOST_SHAPE, -1, &session->collector.sites);
  if (error)
    return gl_fail(GPULOG_ERROR_MEMORY, "cannot make the ring for host records: %s",
                   gl_memory_problem(error));
  if (settings->rescue)
    session->no_rescuer = gl_rescuer_start(&session->rescuer, settings->rescue_path, programs);
  if (session->no_rescuer && !devices)
    gl_warn("cannot start %s: %s. So records are lost if the program dies. Put gpulog-rescue on "
            "PATH, or set GPULOG_RESCUE to its path or to off",
            settings->rescue_path ? settings->rescue_path : "gpulog-rescue", session->no_rescuer);
  gl_rescuer_add_ring(&session->rescuer, &session->host_ring, NULL);
  gpulog_status status = open_outputs(session);
  if (status)
    return status;
  gl_publish_stats(session->collector.stats);
  /* From here on, warnings go into the log too. */
  gl_session_publish(session);
  gl_buffer from_before = {0};
  gl_modules_seen(0, &from_before);
  gl_buffer_free(&from_before);
  if ((error = gl_background_start(session)))
    return gl_fail(GPULOG_ERROR_MEMORY, "cannot start a thread: %s", strerror(error));
  return cover_all(session, devices, GL_BEFORE_INIT);
}

/* Takes over the settings. */
static gpulog_status start(gl_settings *settings, uint64_t devices, const char *programs) {
  gl_session *session = malloc(sizeof *session);
  if (!session)
    return gl_fail(GPULOG_ERROR_MEMORY, "out of memory");
  *session = (gl_session){.inits = 1,
                          .settings = *settings,
                          .rescuer.lock = PTHREAD_MUTEX_INITIALIZER,
                          .binding = PTHREAD_MUTEX_INITIALIZER,
                          .host_lock = PTHREAD_MUTEX_INITIALIZER,
                          .sleep_lock = PTHREAD_MUTEX_INITIALIZER,
                          .wake = PTHREAD_COND_INITIALIZER};
  *settings = (gl_settings){0};
  gpulog_status status = open_session(session, devices, programs);
  if (status)
    gl_end_session(session, GL_RELEASE_ALL);
  return status;
}

static gpulog_status join(gl_session *session, const gl_settings *settings, uint64_t devices) {
  gl_buffer conflicts = {0};
  pthread_mutex_lock(&session->host_lock);
  gl_settings_compare(&session->settings, settings, &conflicts);
  pthread_mutex_unlock(&session->host_lock);
  if (conflicts.size)
    gl_warn("gpulog_init was called again with other settings, but the first call's hold: %s",
            gl_buffer_text(&conflicts));
  gl_buffer_free(&conflicts);
  gpulog_status status = cover_all(session, devices, GL_NOT_COVERED);
  session->inits += !status;
  return status;
}

static gpulog_status init(const char *programs, const gpulog_options *given, gl_settings *settings,
                          gl_buffer *problem) {
  gl_session *session = gl_session_current();
  gl_shut_down = false;
  gpulog_options options;
  if (!gl_options_copy(&options, given, problem))
    return gl_report(GPULOG_ERROR_USAGE, 0, gl_buffer_text(problem));
  if (!session)
    gl_report_to(options.handler, options.handler_context);
  if (!gl_settings_read(settings, &options, problem))
    return gl_report(GPULOG_ERROR_SETTING, 0, gl_buffer_text(problem));
  if (!session)
    gl_report_rank(settings->job.rank);
  /* Before the devices are chosen, which a misspelt GPULOG_DEVICES can make fail. */
  gl_warn_of_misspelt_variables();
  uint64_t devices = 0;
  gpulog_status status = gl_choose_devices(settings, &devices);
  if (status)
    return status;
  gl_watch_process();
  return session ? join(session, settings, devices) : start(settings, devices, programs);
}

gpulog_status gpulog_init_at(const char *programs, const gpulog_options *options) {
  if (gl_refuse_in_callback("gpulog_init"))
    return GPULOG_ERROR_USAGE;
  gl_settings settings = {0};
  gl_buffer problem = {0};
  pthread_mutex_lock(&gl_life);
  gpulog_status status = init(programs, options, &settings, &problem);
  if (!gl_session_current()) {
    gl_report_to(NULL, NULL);
    gl_report_rank(-1);
  }
  pthread_mutex_unlock(&gl_life);
  gl_settings_free(&settings);
  gl_buffer_free(&problem);
  return status;
}

gpulog_status gpulog_init(const gpulog_options *options) {
  return gpulog_init_at(NULL, options);
}
