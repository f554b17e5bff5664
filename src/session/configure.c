#include "session/configure.h"

#include "report/host_log.h"
#include "report/report.h"
#include "session/round.h"

gpulog_status gl_apply_settings(gl_session *session, const gl_at_delivery *before, bool wait) {
  const gl_settings *settings = &session->settings;
  const gl_at_delivery now = gl_at_delivery_of(settings);
  gl_host_log_set_filters(&settings->filters);
  gl_report_rank(settings->job.rank);
  gpulog_status status = gl_devices_set_filters(session->devices, &settings->filters, wait);
  if (memcmp(&now, before, sizeof now) != 0) {
    /* What is in the rings was logged under the old values. */
    gl_run_round(session, &(gl_round){0});
    gl_sinks_configure(session->sinks, &now);
    gl_rescuer_configure(session->rescuer, &now);
  }
  return status;
}

static gpulog_status configure(gl_session *session, const char *name, const char *value) {
  const gl_at_delivery before = gl_at_delivery_of(&session->settings);
  gl_buffer problem = {0};
  gpulog_status status = GPULOG_OK;
  if (!gl_settings_change(&session->settings, name, value, &problem))
    status = gl_report(problem.failed ? GPULOG_ERROR_MEMORY : GPULOG_ERROR_SETTING, 0,
                       gl_buffer_text(&problem));
  gl_buffer_free(&problem);
  return status ? status : gl_apply_settings(session, &before, true);
}

gpulog_status gpulog_configure(const char *name, const char *value) {
  if (!name)
    return gl_fail(GPULOG_ERROR_USAGE, "gpulog_configure was given NULL for a name");
  if (gl_refuse_nested(__func__))
    return GPULOG_ERROR_USAGE;
  gl_session *session = NULL;
  gl_session_demand();
  gl_life_lock(&session, 0);
  gpulog_status status =
      session ? configure(session, name, value ? value : "") : gl_session_missing(__func__);
  gl_life_unlock();
  return status;
}
