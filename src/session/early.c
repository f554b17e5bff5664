#include "session/early.h"

#include "cuda/early.h"
#include "cuda/errors.h"
#include "cuda/loads.h"
#include "cuda/wait.h"
#include "report/report.h"
#include "session/round.h"
#include "session/start.h"
#include "session/stop.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool wants_no_device(const gl_session *session) {
  return session->settings.which_devices == GL_LISTED_DEVICES && !session->settings.devices;
}

static void save_from_attached(const gl_session *session, gl_gpu *gpu) {
  const gl_device *device = gl_gpu_device(gpu);
  /* The next drain reports any error. */
  if (!gl_devices_is_up_to_date(session->devices, device->ordinal) &&
      gl_device_is_active(device->ordinal) &&
      !gl_wait_for_context(device->context, GL_IMPLICIT_PATIENCE_NS) &&
      gl_devices_ready(session->devices, gpu, false))
    gl_devices_catch_up(session->devices, device->ordinal, GL_WAITED_FOR_DEVICE);
}

static void attach(uint64_t chosen) {
  gl_session *session = gl_session_acquire();
  if (!session)
    return;
  for (; chosen && !wants_no_device(session); chosen &= chosen - 1)
    gl_devices_attach_gpu(session->devices, __builtin_ctzll(chosen));
  gl_session_release();
}

/* To bind code takes its early records. */
static void start_and_attach(uint64_t chosen) {
  if (chosen && !gl_start_if_untried(false))
    attach(chosen);
}

/* Returns whether the device works, and has no records. */
static bool save_from_unattached(int ordinal, bool is_started) {
  static atomic_bool has_told; /* an exit may come here more than once */
  int error = 0;
  const bool has_records = gl_has_early_records(ordinal, GL_IMPLICIT_PATIENCE_NS, &error);
  if (!is_started && (error == GL_TIMED_OUT || (error > 0 && gl_is_fatal(error))) &&
      !atomic_exchange(&has_told, true))
    gl_warn("a kernel on device %d %s, so anything that was logged there is lost: call gpulog_init "
            "before the first launch",
            ordinal, error == GL_TIMED_OUT ? "is still running" : "has failed");
  start_and_attach((uint64_t)has_records << ordinal);
  return !has_records && !error;
}

/* Returns whether the device is idle: in use, but with no ring and no records. */
static bool save_from(int ordinal) {
  gl_session *session = gl_session_acquire();
  gl_gpu *gpu = session ? gl_devices_gpu(session->devices, ordinal) : NULL;
  if (gpu)
    save_from_attached(session, gpu);
  const bool is_started = session && !session->is_for_host;
  const bool may_attach =
      is_started ? !gpu && !wants_no_device(session) : gl_session_phase() == GL_NOT_STARTED;
  if (session)
    gl_session_release();
  return may_attach && save_from_unattached(ordinal, is_started) && gl_device_is_active(ordinal);
}

/* Under gpulog-run, code is bound before it runs. */
static bool may_have_early_records(void) {
  return (gl_modules_latest() || gl_loads_latest()) && !gl_is_nested() && !gl_is_under_run() &&
         (gl_session_number() || gl_session_phase() == GL_NOT_STARTED) && gl_cuda_has_started();
}

void gpulog_private_before_reset(int ordinal) {
  if (may_have_early_records() && ordinal < GL_MIN(gl_device_count(), GL_MAX_DEVICES))
    save_from(ordinal < 0 ? gl_current_device() : ordinal);
}

/* On a device that is attached, a kernel that is still running writes to the ring. */
void gpulog_private_before_unload(const void *handle) {
  if (!gl_loads_latest() || !may_have_early_records())
    return;
  gl_session *session = gl_session_acquire();
  const uint64_t attached = session ? gl_devices_attached(session->devices) : 0;
  if (session)
    gl_session_release();
  start_and_attach(gl_find_early_loads(handle, handle ? ~attached : 0, GL_IMPLICIT_PATIENCE_NS));
}

void gpulog_private_before_destroy(struct CUctx_st *context) {
  if (!context || !may_have_early_records() || gl_driver_load() ||
      gl_wait_for_context(context, GL_IMPLICIT_PATIENCE_NS))
    return;
  GL_VISIT(context);
  const int ordinal = gl_current_device() % GL_MAX_DEVICES;
  start_and_attach((uint64_t)gl_has_early_records(ordinal, 0, &(int){0}) << ordinal);
}

/* Gives a bit for each idle device. */
static uint64_t save_from_all(void) {
  uint64_t idle = 0;
  for (int i = 0; may_have_early_records() && i < GL_MIN(gl_device_count(), GL_MAX_DEVICES); i++)
    idle |= (uint64_t)save_from(i) << i;
  /* For modules in contexts that are not current. */
  gpulog_private_before_unload(NULL);
  return idle;
}

void gpulog_private_save_early_records(void) {
  save_from_all();
}

static atomic_bool has_exit_handler;

/* A destructor may yet launch a kernel, whose code must then be bound already: see late.h. One that
 * loads a module brings this handler back. */
static void before_exit(void) {
  const bool is_untried = gl_is_before_start();
  const uint64_t idle = save_from_all();
  if (is_untried && idle && !gl_start_quietly())
    attach(idle);
  has_exit_handler = false;
}

static void before_exit_of_thread(void *unused) {
  (void)unused;
  before_exit();
}

void gl_save_early_records_at_exit(void) {
  if (!atomic_exchange(&has_exit_handler, true))
    atexit(before_exit);
}

/* A gpulog_assert has failed in host code, which is about to abort. */
void gpulog_private_flush(void) {
  save_from_all();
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
    is_watching = !__cxa_thread_atexit_impl(before_exit_of_thread, NULL, &__dso_handle);
}
