#include "runtime/coverage.h"

#include "cuda/wait.h"
#include "runtime/diagnosis.h"
#include "runtime/modules.h"
#include "runtime/report.h"

#include <stdlib.h>

gpulog_status gl_choose_devices(const gl_settings *settings, uint64_t *devices) {
  *devices = settings->devices;
  if (settings->which_devices == GL_LISTED_DEVICES && !settings->devices)
    return GPULOG_OK;
  if (gl_session_fork_problem())
    return gl_fail(GPULOG_ERROR_USAGE, "%s", gl_session_fork_problem());
  int error = gl_driver_load();
  int count = GL_MIN(gl_device_count(), GL_MAX_DEVICES);
  if (error || !count)
    return gl_diagnose_own(error ? error : CUDA_ERROR_NO_DEVICE, -1,
                           "CUDA cannot start, so no kernel can run or log");
  uint64_t all = UINT64_MAX >> (GL_MAX_DEVICES - count);
  if (settings->which_devices == GL_ALL_DEVICES)
    *devices = all;
  if (settings->which_devices == GL_CURRENT_DEVICE)
    *devices = 1ULL << gl_current_device() % GL_MAX_DEVICES;
  if (!(*devices & ~all))
    return GPULOG_OK;
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  return gl_fail(
      GPULOG_ERROR_SETTING,
      "GPULOG_DEVICES=\"%s\" is not valid: this process sees %d GPU%s, counted from 0%s%s",
      settings->given[GL_SET_DEVICES], count, count == 1 ? "" : "s",
      visible ? "; CUDA_VISIBLE_DEVICES is " : "", visible ? visible : "");
}

void gl_let_launches_finish(const gl_station *station, int64_t limit_ns) {
  gl_visit visit = gl_enter(station->device.context);
  gl_wait_for_stream(CU_STREAM_LEGACY, limit_ns);
  gl_leave(visit);
}

static void tell_of_host_store(gl_session *session, const gl_station *station) {
  if (!session->settings.rescue || station->rescuer || session->told_of_host_store)
    return;
  session->told_of_host_store = true;
  const char *path = session->settings.rescue_path;
  if (session->no_rescuer)
    gl_warn("cannot start %s: %s. So the ring is in host memory: it is slower, and survives a "
            "kernel's fault but not the program's death. Put gpulog-rescue on PATH, or set "
            "GPULOG_RESCUE to its path or to off",
            path ? path : "gpulog-rescue", session->no_rescuer);
  else
    gl_warn("gpulog-rescue cannot read the memory of device %d, which is in exclusive mode or "
            "cannot export it. So the ring is in host memory: it is slower, and losses go "
            "uncounted after a crash. GPULOG_RESCUE=off keeps it on the GPU",
            station->device.ordinal);
}

static gpulog_status add_station(gl_session *session, int ordinal) {
  static const uint32_t flags[] = {[GPULOG_ON_FULL_OVERWRITE] = GL_OVERWRITE,
                                   [GPULOG_ON_FULL_WAIT] = GL_WAIT | GL_HOST_STORE | GL_OVERDRAWS};
  const gl_settings *settings = &session->settings;
  gl_station *station = malloc(sizeof *station);
  if (!station)
    return gl_fail(GPULOG_ERROR_MEMORY, "out of memory");
  gl_shape shape = {settings->ring, ordinal, flags[settings->on_full]};
  shape.capacity += shape.flags & GL_OVERDRAWS ? GL_OVERDRAFT : 0;
  int error = gl_station_open(station, shape, settings->rescue ? &session->rescuer : NULL,
                              &session->collector.sites);
  if (error) {
    gl_station_close(station);
    free(station);
    char what[100];
    snprintf(what, sizeof what, "cannot set up a ring of %llu KiB (GPULOG_RING)",
             (unsigned long long)settings->ring >> 10);
    return error > 0 ? gl_diagnose_own(error, ordinal, what)
                     : gl_fail(GPULOG_ERROR_MEMORY, "%s for device %d in the host's memory: %s",
                               what, ordinal, gl_memory_problem(-error));
  }
  tell_of_host_store(session, station);
  /* So that a kernel launched just before is found to have logged in vain. */
  gl_let_launches_finish(station, 100 * GL_MILLISECOND);
  session->stations[ordinal] = station;
  session->uses_cuda = true;
  return GPULOG_OK;
}

static gpulog_status bind_new(gl_session *session, gl_station *station, gl_lapse lapse) {
  int error = gl_bind_modules(station, &session->settings.filters, lapse);
  return error ? gl_diagnose_own(error, station->device.ordinal, "cannot bind kernels to the ring")
               : GPULOG_OK;
}

static void revive(gl_session *session, gl_station *station) {
  int ordinal = station->device.ordinal;
  station->slots.size = 0;
  if (gl_station_revive(station)) {
    station->finished = true;
    gl_warn("cudaDeviceReset destroyed the ring of device %d, with any records in it. Nothing more "
            "is recorded there: call gpulog_shutdown before a reset, and gpulog_init after it",
            ordinal);
    return;
  }
  gl_warn("cudaDeviceReset was called on device %d. Records from before it are not lost, but "
          "kernels record nothing from a reset until the next gpulog_attach or drain",
          ordinal);
  station->modules_bound = 0;
  bind_new(session, station, GL_AFTER_RESET);
}

bool gl_ready(gl_session *session, gl_station *station, bool may_create) {
  if (station->finished || !gl_device_was_reset(&station->device))
    return !station->finished;
  int ordinal = station->device.ordinal;
  bool active = gl_retain_if_active(ordinal);
  pthread_mutex_lock(&session->binding);
  if ((active || may_create) && !station->finished && gl_device_was_reset(&station->device))
    revive(session, station);
  pthread_mutex_unlock(&session->binding);
  if (active)
    gl_cu.DevicePrimaryCtxRelease(ordinal);
  return (active || may_create) && !station->finished;
}

gpulog_status gl_cover(gl_session *session, int ordinal, gl_lapse lapse) {
  gl_station *station = session->stations[ordinal];
  if (station && !gl_ready(session, station, true))
    return gl_fail(GPULOG_ERROR_CUDA, "device %d can log no more, after a fault or a reset",
                   ordinal);
  pthread_mutex_lock(&session->binding);
  bool is_new = !session->stations[ordinal];
  gpulog_status status = is_new ? add_station(session, ordinal) : GPULOG_OK;
  if (!status)
    status = bind_new(session, session->stations[ordinal], is_new ? lapse : GL_LOADED_LATE);
  pthread_mutex_unlock(&session->binding);
  return status;
}

void gl_catch_up(gl_session *session, int ordinal) {
  gl_station *station = session->stations[ordinal];
  if (station && (station->finished || station->modules_bound == gl_modules_latest()))
    return;
  pthread_mutex_lock(&session->binding);
  if ((station = session->stations[ordinal]))
    bind_new(session, station, GL_LOADED_LATE);
  else
    gl_check_uncovered(ordinal, &session->settings.filters);
  pthread_mutex_unlock(&session->binding);
}
