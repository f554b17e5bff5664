#include "session/standby.h"

#include "cuda/wait.h"
#include "report/report.h"
#include "session/background.h"
#include "session/stop.h"

static bool suits(const gl_session *session, const gl_settings *wanted) {
  const gl_settings *own = &session->settings;
  bool was_reset = false;
  GL_EACH_GPU (gpu, session->devices)
    was_reset |= gl_gpu_state_of(gpu).finished || gl_device_was_reset(gl_gpu_device(gpu));
  return !was_reset && wanted->ring == own->ring && wanted->on_full == own->on_full &&
         wanted->rescue == !!session->rescuer && !gl_wants_no_device(wanted) &&
         (!own->file ||
          (wanted->file && !strcmp(wanted->file, own->file) && wanted->job.rank == own->job.rank &&
           wanted->file_limit == own->file_limit));
}

/* False if a capture forbids it. An init would wait anyway, as it loads the clock's kernel. */
static bool wait_for_kernels(gl_devices *devices) {
  bool is_idle = true;
  GL_EACH_GPU (gpu, devices) {
    const gl_device *device = gl_gpu_device(gpu);
    if (is_idle && gl_devices_ready(devices, gpu, false))
      is_idle = gl_wait_for_context(device->context, 0) != GL_CAPTURING &&
                gl_devices_wait_for_own_contexts(devices, device->ordinal, 0) != GL_CAPTURING;
  }
  return is_idle;
}

bool gl_standby_must_end(const gl_session *session, const gl_settings *settings) {
  if (suits(session, settings))
    return false;
  if (wait_for_kernels(session->devices))
    return true;
  gl_warn("an earlier launch has set up the ring and any log, and a graph capture is under way. So "
          "options that would change them do not hold: call gpulog_init before the first launch");
  return false;
}

/* NULL if they would leave out nothing that kernels have logged. */
static const gl_filters *late_filters(const gl_session *session, const gl_settings *settings) {
  const gl_filters *wanted = &settings->filters;
  return wanted->level > session->settings.filters.level || wanted->sites.count ||
                 wanted->blocks.count || wanted->threads.count
             ? wanted
             : NULL;
}

gpulog_status gl_standby_end(gl_session *session, const gl_settings *settings) {
  /* A callback that is yet to be added would come too late, so then the text stays. */
  const bool has_sink = settings->text || settings->file || gl_sinks_have_callbacks();
  const gpulog_status status = gl_sinks_direct(
      session->sinks, has_sink ? settings : &session->settings, late_filters(session, settings));
  if (!status)
    gl_end_session(session, GL_FAILED, false);
  return status;
}

gpulog_status gl_standby_adopt(gl_session *session, gl_settings *settings) {
  const gpulog_status status =
      gl_sinks_direct(session->sinks, settings, late_filters(session, settings));
  if (status)
    return status;
  gl_background_stop(session, true);
  gl_session_withdraw(GL_FAILED, true);
  const gl_settings earlier = session->settings;
  settings->ring = earlier.ring;
  settings->on_full = earlier.on_full;
  settings->rescue = earlier.rescue;
  session->settings = *settings;
  *settings = earlier;
  return GPULOG_OK;
}

void gl_standby_before_reset(int ordinal) {
  gl_session *session = NULL;
  if (!gl_life_lock(&session, GL_IMPLICIT_PATIENCE_NS))
    return;
  if (session && session->stands_by && gl_devices_attached(session->devices) == 1ULL << ordinal &&
      gl_wait_for_context(gl_gpu_device(gl_devices_gpu(session->devices, ordinal))->context,
                          GL_IMPLICIT_PATIENCE_NS) >= 0) {
    gl_end_session(session, GL_NOT_STARTED, false);
    gpulog_stats stats = GPULOG_STATS_INIT;
    gpulog_get_stats(&stats);
    gl_release_reports(stats.delivered != 0);
  }
  gl_life_unlock();
}
