#include "session/round.h"

#include "base/now.h"
#include "cuda/diagnosis.h"
#include "report/host_log.h"

#include <stdlib.h>

/* The host's ring comes first, and has no GPU. */
typedef struct sources {
  gl_source list[GL_MAX_RINGS];
  gl_gpu *gpus[GL_MAX_RINGS];
  size_t count;
} sources;

static bool avoids_cuda(const gl_round *round) {
  return round->reading == GL_READ_WITHOUT_CUDA || round->reading == GL_READ_FROZEN;
}

static bool take_snapshot_of(gl_devices *devices, const gl_round *round, gl_gpu *gpu,
                             gl_snapshot *snapshot) {
  const bool is_drain = round->delivery.flags != 0;
  *snapshot = (gl_snapshot){.without_cuda = avoids_cuda(round)};
  if (round->reading == GL_READ_FROZEN)
    gl_snapshot_settle(snapshot);
  if (snapshot->without_cuda)
    return !gl_gpu_state_of(gpu).finished;
  if ((round->reading == GL_READ_NEWS && gl_gpu_is_quiet(gpu)) ||
      !gl_devices_ready(devices, gpu, is_drain))
    return false;
  gl_gpu_begin_round(gpu, snapshot, is_drain ? 10 * GL_MILLISECOND : GL_SECOND,
                     round->reading == GL_READ_HUNG);
  return true;
}

/* The host first: a host record then never overtakes a kernel's that was finished before it. */
static void take_snapshots(const gl_session *session, const gl_round *round, sources *all) {
  all->list[0].ring = &session->sinks->host_ring;
  gl_host_log_take_snapshot(&all->list[0]);
  all->count = 1;
  GL_EACH_GPU (gpu, session->devices) {
    if (take_snapshot_of(session->devices, round, gpu, &all->list[all->count].snapshot)) {
      all->list[all->count].ring = gl_gpu_ring(gpu);
      all->gpus[all->count++] = gpu;
    }
  }
}

/* Returns whether a fault came too late for this pass to deal with. */
static bool end_pass(gl_round *round, const sources *all, gpulog_status *status) {
  const bool hung = round->reading == GL_READ_HUNG;
  bool again = false;
  for (size_t i = 1; !avoids_cuda(round) && i < all->count; i++) {
    if (gl_gpu_end_round(all->gpus[i], &all->list[i].snapshot, hung))
      round->faulted = all->gpus[i];
    const gl_gpu_state state = gl_gpu_state_of(all->gpus[i]);
    if (state.unread && !state.fault && !(hung && state.shared))
      *status =
          gl_diagnose_own(state.unread, all->list[i].ring->shape.device, "cannot read the ring");
    again |= state.fault && !state.finished;
  }
  for (size_t i = 0; i < all->count; i++)
    free(all->list[i].snapshot.tallies);
  return again;
}

/* `goal` is what the awaited GPU must reach; the first pass sets it. */
static bool run_pass(const gl_session *session, gl_round *round, bool first,
                     uint64_t goal[GL_TRACKS], gpulog_status *status) {
  sources all;
  take_snapshots(session, round, &all);
  gl_delivery delivery = round->delivery;
  delivery.awaited = round->awaited ? gl_gpu_ring(round->awaited) : NULL;
  const gl_snapshot *awaited = NULL;
  for (size_t i = 1; i < all.count; i++) {
    const gl_snapshot *snapshot = &all.list[i].snapshot;
    delivery.flags |= gl_snapshot_is_settled(snapshot) ? GL_LAST_ROUND : 0;
    awaited = all.gpus[i] == round->awaited && snapshot->has_counters ? snapshot : awaited;
  }
  if (first && awaited)
    memcpy(goal, awaited->head, sizeof awaited->head);
  delivery.goal = awaited ? goal : NULL;
  const bool was_empty = first && awaited && !gl_ring_is_behind(delivery.awaited, goal);
  gpulog_status delivered = gl_sinks_deliver(session->sinks, &delivery, all.list, all.count);
  *status = *status ? *status : delivered;
  if (was_empty)
    gl_gpu_trust_bell(round->awaited, round->silence, awaited);
  return end_pass(round, &all, status) || delivery.behind;
}

gpulog_status gl_run_round(const gl_session *session, gl_round *round) {
  gpulog_status status = GPULOG_OK;
  uint64_t goal[GL_TRACKS] = {0};
  for (int passes = 0; run_pass(session, round, !passes, goal, &status); passes++)
    if (passes > 8)
      gl_sleep_ns(GL_MILLISECOND);
  return status;
}

bool gl_may_have_news(const gl_session *session, bool for_drain) {
  bool any = gl_ring_may_have_news(&session->sinks->host_ring, for_drain);
  GL_EACH_GPU (gpu, session->devices)
    any = any ||
          (!gl_gpu_state_of(gpu).finished && gl_ring_may_have_news(gl_gpu_ring(gpu), for_drain));
  return any;
}

void gl_run_quiet_round(const gl_session *session, bool on_other_thread) {
  if (session->settings.on_full == GPULOG_ON_FULL_WAIT && !session->awaits_display &&
      !(on_other_thread && gl_sinks_have_callbacks()) && gl_may_have_news(session, false))
    gl_run_round(session, &(gl_round){GL_READ_WITHOUT_CUDA, .delivery.quiet = true});
}

static bool is_at_risk(const gl_ring *ring, uint32_t channels) {
  return gl_labels_are_at_risk(ring->memory.journal, &ring->memory.progress->launches, channels);
}

void gl_save_labels(const gl_session *session, uint32_t channels) {
  bool at_risk = is_at_risk(&session->sinks->host_ring, channels);
  GL_EACH_GPU (gpu, session->devices)
    at_risk |= !gl_gpu_state_of(gpu).finished && is_at_risk(gl_gpu_ring(gpu), channels);
  if (at_risk && session->settings.on_full != GPULOG_ON_FULL_OVERWRITE)
    gl_run_round(session, &(gl_round){.delivery.quiet = true});
}
