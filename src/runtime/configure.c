#include "runtime/configure.h"

#include "report/host_log.h"
#include "report/report.h"
#include "runtime/round.h"

gl_at_delivery gl_at_delivery_of(const gl_settings *settings) {
  return (gl_at_delivery){GL_MAX(settings->job.rank, 0), settings->kernel};
}

gpulog_status gl_apply_settings(gl_session *session, const gl_at_delivery *before, bool wait) {
  const gl_settings *settings = &session->settings;
  const gl_at_delivery now = gl_at_delivery_of(settings);
  gl_host_log_set_filters(&settings->filters);
  gl_report_rank(settings->job.rank);
  gpulog_status status = gl_devices_set_filters(session->devices, &settings->filters, wait);
  if (now.rank != before->rank || strcmp(now.kernel.text, before->kernel.text) != 0) {
    /* What is in the rings was logged under the old values. */
    gl_run_round(session, &(gl_round){0});
    gl_sinks_set_kernel(session->sinks, &now.kernel);
    gl_sinks_set_rank(session->sinks, (int32_t)now.rank);
    gl_rescuer_set_rank(session->rescuer, (int32_t)now.rank);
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
