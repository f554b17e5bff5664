/* Saves early records that no drain has taken, before an exit, a failed assert or a reset destroys
 * them. */
#include "cuda/early.h"
#include "cuda/errors.h"
#include "cuda/modules.h"
#include "cuda/wait.h"
#include "report/report.h"
#include "session/round.h"
#include "session/standby.h"
#include "session/start.h"
#include "session/stop.h"

#include <sys/syscall.h>
#include <unistd.h>

static void save_from_attached(const gl_session *session, gl_gpu *gpu) {
  const gl_device *device = gl_gpu_device(gpu);
  /* The next drain reports any error. */
  if (!gl_devices_is_up_to_date(session->devices, device->ordinal) &&
      gl_device_is_active(device->ordinal) &&
      !gl_wait_for_context(device->context, GL_IMPLICIT_PATIENCE_NS) &&
      gl_devices_ready(session->devices, gpu, false))
    gl_devices_catch_up(session->devices, device->ordinal, GL_WAITED_FOR_DEVICE);
}

static void save_from_unattached(int ordinal, bool is_started) {
  int error = 0;
  const bool has_records = gl_has_early_records(ordinal, GL_IMPLICIT_PATIENCE_NS, &error);
  if (!is_started && (error == GL_TIMED_OUT || (error > 0 && gl_is_fatal(error))))
    gl_warn("a kernel on device %d %s, so anything that was logged there is lost: call gpulog_init "
            "before the first launch",
            ordinal, error == GL_TIMED_OUT ? "is still running" : "has failed");
  gl_session *session = has_records && !gl_start_if_untried(false) ? gl_session_acquire() : NULL;
  if (!session)
    return;
  /* To bind code takes its early records. */
  if (!gl_wants_no_device(&session->settings))
    gl_devices_attach_gpu(session->devices, ordinal);
  gl_session_release();
}

static void save_from(int ordinal) {
  gl_session *session = gl_session_acquire();
  gl_gpu *gpu = session ? gl_devices_gpu(session->devices, ordinal) : NULL;
  if (gpu) {
    gl_holds_reports = session->stands_by;
    save_from_attached(session, gpu);
    gl_holds_reports = false;
  }
  const bool is_started = session && !session->is_for_host && !session->stands_by;
  const bool may_attach = !gpu && (is_started ? !gl_wants_no_device(&session->settings)
                                              : gl_session_phase() == GL_NOT_STARTED);
  if (session)
    gl_session_release();
  if (may_attach)
    save_from_unattached(ordinal, is_started);
}

/* Under gpulog-run, code is bound before it runs. */
static bool may_have_early_records(void) {
  return gl_modules_latest() && !gl_kernels_are_unwanted() && !gl_is_nested() &&
         !gl_is_under_run() && (gl_session_number() || gl_session_phase() == GL_NOT_STARTED) &&
         gl_cuda_has_started();
}

void gpulog_private_before_reset(void) {
  if (!may_have_early_records() || !gl_device_count() || gl_current_device() >= GL_MAX_DEVICES)
    return;
  save_from(gl_current_device());
  gl_standby_before_reset(gl_current_device());
}

static void save_from_all(void *unused) {
  (void)unused;
  for (int i = 0; may_have_early_records() && i < GL_MIN(gl_device_count(), GL_MAX_DEVICES); i++)
    save_from(i);
}

/* A gpulog_assert has failed in host code, which is about to abort. */
void gpulog_private_flush(void) {
  save_from_all(NULL);
  gl_session *session = gl_session_acquire_from_outside();
  if (!session)
    return;
  gl_buffer assertion = {0};
  gl_run_round(session, &(gl_round){.delivery = {GL_LAST_ROUND, .assertion = &assertion}});
  if (assertion.size && session->settings.text != stderr)
    gl_warn("aborting for gpulog_assert at %s", gl_buffer_text(&assertion));
  gl_sinks_deliver_host(session->sinks, (gl_delivery){0});
  gl_buffer_free(&assertion);
  gl_session_release();
}

/* What C++ registers the destructor of a thread_local with. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */

/* An exit handler from now would run too late: after those of CUDA, which is yet to start, and of
 * plugins. The main thread's own destructors run before any of them. */
void gpulog_private_add_module(const gpulog_private_module *module) {
  static bool is_watching;
  gl_modules_add(module);
  if (syscall(SYS_gettid) == getpid() && !is_watching)
    is_watching = !__cxa_thread_atexit_impl(save_from_all, NULL, &__dso_handle);
}
