#include "session/devices.h"

#include "base/now.h"
#include "base/thread.h"
#include "cuda/diagnosis.h"
#include "cuda/early.h"
#include "cuda/errors.h"
#include "cuda/wait.h"
#include "deliver/sinks.h"
#include "report/host_log.h"
#include "report/kernels.h"
#include "report/report.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct gl_devices {
  const gl_settings *settings; /* but for its filters, which may be changing */
  gl_site_table *sites;
  gl_rescuer *rescuer;
  gl_binding_way way;
  gl_keeper_hooks hooks;

  pthread_mutex_t lock; /* the binding lock; `attached` publishes an entry of the arrays */
  atomic_uint_least64_t attached;
  gl_gpu *gpus[GL_MAX_DEVICES];
  gl_binder *binders[GL_MAX_DEVICES];
  gl_keeper *keepers[GL_MAX_DEVICES]; /* where writers wait */
  gl_notes notes[GL_MAX_DEVICES];
  gl_filters filters;
  bool told_of_rescue;
  bool is_unbound; /* another thread must bind no more code, since the rings are about to go */
  atomic_uint_least64_t clockless; /* a bit for each device whose clock is yet to be started */
  uint64_t refused; /* a bit for each device that could get no ring, and is not tried unasked */
  uint64_t left_to_drain; /* the same after a launch, but a drain that finds records tries again */
};

static bool forked_after_cuda;

void gl_devices_after_fork(const gl_devices *devices) {
  forked_after_cuda = gl_driver_loaded();
  /* The child must not keep a spool's space on the disk. */
  GL_EACH_GPU (gpu, devices)
    close(gl_kept_number(gl_gpu_ring(gpu)->spool));
}

gpulog_status gl_choose_devices(const gl_settings *settings, uint64_t *chosen) {
  *chosen = settings->devices;
  if (gl_wants_no_device(settings))
    return GPULOG_OK;
  if (forked_after_cuda)
    return gl_fail(GPULOG_ERROR_USAGE,
                   "this process was forked after its parent had started CUDA, so it cannot use a "
                   "GPU: start it with exec, or use GPULOG_DEVICES=none");
  int error = gl_driver_load();
  int count = gl_device_count();
  if (error || !count)
    return gl_diagnose_own(error ? error : CUDA_ERROR_NO_DEVICE, -1,
                           "CUDA cannot start, so no kernel can run or log");
  uint64_t all = UINT64_MAX >> (GL_MAX_DEVICES - GL_MIN(count, GL_MAX_DEVICES));
  if (settings->which_devices == GL_ALL_DEVICES)
    *chosen = all;
  if (settings->which_devices == GL_CURRENT_DEVICE)
    *chosen = 1ULL << gl_current_device() % GL_MAX_DEVICES;
  if (!(*chosen & ~all))
    return GPULOG_OK;
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  return gl_fail(
      GPULOG_ERROR_SETTING,
      "GPULOG_DEVICES=\"%s\" is not valid: this process sees %d GPU%s, counted from 0%s%s",
      settings->given[GL_SET_DEVICES], count, count == 1 ? "" : "s",
      visible ? "; CUDA_VISIBLE_DEVICES is " : "", visible ? visible : "");
}

gl_devices *gl_devices_create(const gl_settings *settings, gl_site_table *sites,
                              gl_rescuer *rescuer, gl_binding_way way, gl_keeper_hooks hooks) {
  gl_devices *devices = malloc(sizeof *devices);
  if (devices)
    *devices = (gl_devices){settings,
                            sites,
                            rescuer,
                            way,
                            hooks,
                            PTHREAD_MUTEX_INITIALIZER,
                            .filters = settings->filters};
  return devices;
}

void gl_devices_stop_keepers(gl_devices *devices, bool join) {
  GL_EACH_GPU (gpu, devices) {
    gl_keeper **keeper = &devices->keepers[gl_gpu_device(gpu)->ordinal];
    gl_keeper_stop(*keeper, join);
    *keeper = NULL;
  }
}

void gl_devices_start_late_keepers(gl_devices *devices) {
  gl_keeper_hooks hooks = devices->hooks;
  hooks.deliver = NULL;
  GL_EACH_GPU (gpu, devices)
    if (gl_writers_wait(gl_gpu_ring(gpu)->shape))
      gl_keeper_start(&devices->keepers[gl_gpu_device(gpu)->ordinal], gl_gpu_ring(gpu), hooks);
}

void gl_devices_free(gl_devices *devices) {
  for (int i = 0; devices && i < GL_MAX_DEVICES; i++) {
    gl_notes_close(&devices->notes[i], devices->gpus[i]);
    gl_binder_destroy(devices->binders[i]);
    gl_gpu_close(devices->gpus[i]);
  }
  free(devices);
}

uint64_t gl_devices_attached(const gl_devices *devices) {
  return devices ? devices->attached : 0;
}

gl_gpu *gl_devices_gpu(const gl_devices *devices, int ordinal) {
  return ordinal < GL_MAX_DEVICES && devices->attached >> ordinal & 1 ? devices->gpus[ordinal]
                                                                      : NULL;
}

bool gl_devices_may_use(const gl_devices *devices, int ordinal) {
  const gl_settings *settings = devices->settings;
  return ordinal < GL_MAX_DEVICES && (settings->which_devices != GL_LISTED_DEVICES ||
                                      (settings->devices | devices->attached) >> ordinal & 1);
}

gl_gpu *gl_devices_next(const gl_devices *devices, uint64_t *set) {
  gl_gpu *gpu = *set ? devices->gpus[__builtin_ctzll(*set)] : NULL;
  *set &= *set - 1;
  return gpu;
}

static gpulog_status diagnose_binding(int error, int ordinal) {
  return error ? gl_diagnose_own(error, ordinal, "cannot bind kernels to the ring") : GPULOG_OK;
}

static void let_launches_finish(const gl_gpu *gpu, int64_t limit_ns) {
  gl_wait_for_stream(gl_gpu_device(gpu)->context, CU_STREAM_LEGACY, limit_ns);
}

static void tell_of_rescue(gl_devices *devices, gl_gpu *gpu, int ordinal) {
  if (!devices->rescuer || gl_gpu_state_of(gpu).shared || devices->told_of_rescue ||
      gl_is_under_sanitizer())
    return;
  devices->told_of_rescue = true;
  if (gl_gpu_ring(gpu)->memory.store)
    gl_warn(
        "gpulog-rescue cannot read the memory of device %d, which is in exclusive mode, is under "
        "MPS or cannot export it. So the ring is in host memory: it is slower, and losses go "
        "uncounted after a crash. GPULOG_RESCUE=off keeps it on the GPU",
        ordinal);
  else
    gl_warn("gpulog-rescue does not answer, so a fault loses what is in the ring of device %d",
            ordinal);
}

/* gpulog-run delivers after each of the program's waits, which from host memory takes no CUDA call.
 */
static gl_shape shape_for(const gl_devices *devices, int ordinal) {
  const gl_settings *settings = devices->settings;
  const bool waits = settings->on_full == GPULOG_ON_FULL_WAIT;
  const bool in_host =
      (settings->rescue && !devices->rescuer) || (waits && devices->way != GL_BY_CALLS);
  const uint32_t policy = waits                                      ? 0
                          : settings->on_full == GPULOG_ON_FULL_DROP ? GL_DROP
                                                                     : GL_OVERWRITE;
  return (gl_shape){settings->ring + (waits ? GL_OVERDRAFT : 0), settings->ring, ordinal,
                    policy | (in_host ? GL_HOST_STORE : 0) |
                        (devices->way == GL_BY_CALLS ? 0 : GL_NAMED)};
}

static gpulog_status add_gpu(gl_devices *devices, int ordinal, CUcontext borrowed, bool may_wait) {
  const gl_shape shape = shape_for(devices, ordinal);
  char ring[100];
  snprintf(ring, sizeof ring, "cannot set up a ring of %llu KiB (GPULOG_RING)",
           (unsigned long long)shape.room >> 10);
  const char *what = ring;
  gl_gpu *gpu = NULL;
  int error = gl_gpu_open(&gpu, shape, borrowed, devices->rescuer, devices->sites);
  gl_clock_pair reading = {0};
  if (!error && may_wait && (error = gl_gpu_start_clock(gpu, &reading)))
    what = "cannot load the kernel that reads the GPU's clock";
  gl_binder *binder = error ? NULL : gl_binder_create(gpu, &devices->filters);
  if (!error && !binder)
    error = -ENOMEM;
  if (!error && gl_writers_wait(shape))
    error = -gl_keeper_start(&devices->keepers[ordinal], gl_gpu_ring(gpu), devices->hooks);
  if (error) {
    gl_binder_destroy(binder);
    gl_gpu_close(gpu);
    return error > 0 ? gl_diagnose_own(error, ordinal, what)
                     : gl_fail(GPULOG_ERROR_MEMORY, "%s for device %d in the host's memory: %s",
                               what, ordinal, gl_memory_problem(-error));
  }
  gl_timeline_calibrate(&gl_gpu_ring(gpu)->memory.progress->timeline, reading);
  devices->clockless |= (uint64_t)!may_wait << ordinal;
  gl_gpu_ring(gpu)->is_timed = devices->settings->timeout_ns || gl_gpu_has_watchdog(gpu);
  gl_host_log_hand_marks(gl_gpu_ring(gpu)->memory.journal);
  gl_kernels_tell(gl_gpu_ring(gpu)->memory.journal);
  gl_gpu_share(gpu, gl_rescuer_as_reader(devices->rescuer));
  tell_of_rescue(devices, gpu, ordinal);
  /* So that a kernel launched just before has its early records read at once. */
  if (devices->way == GL_BY_CALLS && may_wait)
    let_launches_finish(gpu, 100 * GL_MILLISECOND);
  devices->gpus[ordinal] = gpu;
  devices->binders[ordinal] = binder;
  devices->attached |= 1ULL << ordinal;
  return GPULOG_OK;
}

static void revive(gl_devices *devices, gl_gpu *gpu, int ordinal) {
  gl_journal *journal = gl_gpu_ring(gpu)->memory.journal;
  if (gl_journal_used(journal) >> GL_LAUNCH_CHANNEL)
    gl_journal_doubt(journal);
  if (gl_gpu_revive(gpu)) {
    gl_warn("cudaDeviceReset destroyed the ring of device %d, with any records in it. Nothing more "
            "is recorded there: call gpulog_shutdown before a reset, and gpulog_init after it",
            ordinal);
    return;
  }
  if (devices->way == GL_BY_CALLS)
    diagnose_binding(gl_bind_again_after_reset(devices->binders[ordinal]), ordinal);
}

static bool needs_reviving(const gl_gpu *gpu) {
  return !gl_gpu_state_of(gpu).finished && gl_device_was_reset(gl_gpu_device(gpu));
}

bool gl_devices_ready(gl_devices *devices, gl_gpu *gpu, bool may_create) {
  const int ordinal = gl_gpu_device(gpu)->ordinal;
  if (needs_reviving(gpu)) {
    if (!may_create && !gl_device_is_active(ordinal))
      return false;
    gl_lock(&devices->lock);
    if (needs_reviving(gpu))
      revive(devices, gpu, ordinal);
    gl_unlock(&devices->lock);
  }
  return !gl_gpu_state_of(gpu).finished;
}

/* For a ring that was set up before a launch. After a failure its times stay the GPU's own. */
static void start_clock_late(gl_devices *devices, int ordinal) {
  const uint64_t bit = 1ULL << ordinal;
  if (!(devices->clockless & bit) || !(atomic_fetch_and(&devices->clockless, ~bit) & bit))
    return;
  gl_clock_pair reading = {0};
  gl_lock(&devices->lock);
  gl_gpu_start_clock(devices->gpus[ordinal], &reading);
  gl_unlock(&devices->lock);
  gl_sinks_calibrate(gl_gpu_ring(devices->gpus[ordinal]), reading);
}

gpulog_status gl_devices_attach_gpu(gl_devices *devices, int ordinal) {
  gl_gpu *gpu = gl_devices_gpu(devices, ordinal);
  if (gpu && !gl_devices_ready(devices, gpu, true))
    return gl_fail(GPULOG_ERROR_CUDA, "device %d can log no more, after a fault or a reset",
                   ordinal);
  if (gpu)
    start_clock_late(devices, ordinal);
  gl_lock(&devices->lock);
  gpulog_status status = devices->gpus[ordinal] || devices->is_unbound
                             ? GPULOG_OK
                             : add_gpu(devices, ordinal, NULL, true);
  devices->refused |= (uint64_t)(status != GPULOG_OK) << ordinal;
  if (!status && !devices->is_unbound)
    status = diagnose_binding(gl_bind_files(devices->binders[ordinal]), ordinal);
  gl_unlock(&devices->lock);
  return status;
}

bool gl_devices_give_ring(gl_devices *devices, int ordinal, CUcontext context) {
  gl_gpu *gpu = gl_devices_gpu(devices, ordinal);
  if (gpu)
    return gl_devices_ready(devices, gpu, true);
  gl_lock(&devices->lock);
  if (!devices->gpus[ordinal] && !(devices->refused >> ordinal & 1) &&
      add_gpu(devices, ordinal, devices->way == GL_BY_HOOKS ? context : NULL, true))
    devices->refused |= 1ULL << ordinal;
  gl_unlock(&devices->lock);
  return gl_devices_gpu(devices, ordinal);
}

void gl_devices_bind(gl_devices *devices, int ordinal, CUdeviceptr binding, bool yields) {
  gl_lock(&devices->lock);
  diagnose_binding(gl_bind_address(devices->binders[ordinal], binding, yields), ordinal);
  gl_unlock(&devices->lock);
}

bool gl_devices_bind_before_launch(gl_devices *devices, int ordinal,
                                   const gpulog_private_module *only, int64_t limit_ns) {
  if (!gl_lock_within(&devices->lock, limit_ns))
    return false;
  if (!devices->is_unbound && !devices->gpus[ordinal] &&
      !((devices->refused | devices->left_to_drain) >> ordinal & 1) &&
      add_gpu(devices, ordinal, NULL, false))
    devices->left_to_drain |= 1ULL << ordinal;
  gl_gpu *gpu = devices->is_unbound ? NULL : devices->gpus[ordinal];
  if (gpu && needs_reviving(gpu))
    revive(devices, gpu, ordinal);
  if (gpu && !gl_gpu_state_of(gpu).finished)
    gl_bind_here(devices->binders[ordinal], only);
  gl_unlock(&devices->lock);
  return true;
}

int gl_devices_prepare_note(gl_devices *devices, int ordinal, CUcontext context, gl_note_wish wish,
                            gl_note_call *note) {
  gl_gpu *gpu = gl_devices_gpu(devices, ordinal);
  *note = (gl_note_call){0};
  /* A note's kernel has to be loaded too, and a name is not worth that wait. */
  if (!gpu || !gl_devices_ready(devices, gpu, false) ||
      (wish.channel == GL_LAUNCH_CHANNEL && devices->clockless >> ordinal & 1))
    return 0;
  gl_lock(&devices->lock);
  const int error = gl_notes_prepare(&devices->notes[ordinal], gpu, devices->binders[ordinal],
                                     context ? context : gl_gpu_device(gpu)->context, wish, note);
  gl_unlock(&devices->lock);
  return error;
}

static gpulog_status attach_if_used(gl_devices *devices, int ordinal) {
  int error = 0; /* a wait reports it */
  gl_lock(&devices->lock);
  const bool is_used =
      !(devices->refused >> ordinal & 1) && gl_has_early_records(ordinal, 0, &error);
  gl_unlock(&devices->lock);
  return is_used ? gl_devices_attach_gpu(devices, ordinal) : GPULOG_OK;
}

bool gl_devices_is_up_to_date(const gl_devices *devices, int ordinal) {
  const gl_gpu *gpu = gl_devices_gpu(devices, ordinal);
  return gpu &&
         (gl_gpu_state_of(gpu).finished || (!gl_device_was_reset(gl_gpu_device(gpu)) &&
                                            gl_binder_is_up_to_date(devices->binders[ordinal])));
}

gpulog_status gl_devices_catch_up(gl_devices *devices, int ordinal, gl_waited waited) {
  const gl_gpu *gpu = gl_devices_gpu(devices, ordinal);
  /* Loading code may wait for the other streams. */
  const bool may_load = waited == GL_WAITED_FOR_DEVICE;
  if (devices->way == GL_BY_HOOKS || (gpu && gl_gpu_state_of(gpu).finished))
    return GPULOG_OK;
  if (!gpu)
    return may_load ? attach_if_used(devices, ordinal) : GPULOG_OK;
  if (may_load)
    start_clock_late(devices, ordinal);
  gl_binder *binder = devices->binders[ordinal];
  if (!gl_binder_awaits(binder, waited) && (!may_load || gl_binder_is_up_to_date(binder)))
    return GPULOG_OK;
  gl_lock(&devices->lock);
  int error = gl_take_early_again(binder, waited);
  if (!error && may_load && !devices->is_unbound)
    error = gl_bind_files(binder);
  gl_unlock(&devices->lock);
  return diagnose_binding(error, ordinal);
}

int gl_devices_wait_for_own_contexts(gl_devices *devices, int ordinal, int64_t limit_ns) {
  CUcontext contexts[GL_MOST_CONTEXTS];
  gl_lock(&devices->lock);
  size_t count = gl_own_contexts(devices->binders[ordinal], contexts);
  gl_unlock(&devices->lock);
  int error = 0;
  while (count && (!error || error == CUDA_ERROR_CONTEXT_IS_DESTROYED))
    error = gl_wait_for_context(contexts[--count], limit_ns);
  return error;
}

gpulog_status gl_devices_set_filters(gl_devices *devices, const gl_filters *filters, bool wait) {
  uint64_t unusable = 0;
  GL_EACH_GPU (gpu, devices) {
    if (!gl_devices_ready(devices, gpu, false))
      unusable |= 1ULL << gl_gpu_device(gpu)->ordinal;
    else if (wait)
      let_launches_finish(gpu, 2 * GL_SECOND);
  }
  gpulog_status status = GPULOG_OK;
  gl_lock(&devices->lock);
  devices->filters = *filters;
  for (uint64_t rest = devices->attached & ~unusable; rest; rest &= rest - 1) {
    int error = gl_bind_filters(devices->binders[__builtin_ctzll(rest)]);
    if (error)
      status = gl_diagnose_own(error, __builtin_ctzll(rest), "cannot change the filters");
  }
  gl_unlock(&devices->lock);
  return status;
}

bool gl_devices_unbind(gl_devices *devices) {
  if (!devices)
    return true;
  gl_lock(&devices->lock);
  devices->is_unbound = true;
  gl_unlock(&devices->lock);
  bool all = true;
  GL_EACH_GPU (gpu, devices) {
    if (!gl_devices_ready(devices, gpu, false))
      continue;
    gl_lock(&devices->lock);
    int error = gl_unbind(devices->binders[gl_gpu_device(gpu)->ordinal]);
    gl_unlock(&devices->lock);
    if (error <= 0 || gl_is_fatal(error))
      continue;
    all = false;
    gl_diagnose_own(error, gl_gpu_device(gpu)->ordinal,
                    "cannot unbind kernels, so the ring is not freed, and what they log into it "
                    "from now on is lost");
  }
  return all;
}
