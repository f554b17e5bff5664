#include "runtime/round.h"

#include "runtime/coverage.h"
#include "runtime/diagnosis.h"
#include "runtime/report.h"
#include "runtime/sinks.h"

#include <stdlib.h>

/* The host's ring comes first, and has no station. */
typedef struct sources {
  gl_source list[GL_MAX_RINGS];
  gl_station *stations[GL_MAX_RINGS];
  size_t count;
} sources;

static bool is_final(const gl_look *look) {
  return look->settled[GL_MAIN_TRACK] == UINT64_MAX;
}

static bool look_at(gl_session *session, const gl_round *round, gl_station *station,
                    gl_look *look) {
  *look = (gl_look){0};
  if (round->sight == GL_BLIND)
    return !station->finished;
  if (round->sight == GL_USUAL && gl_station_is_quiet(station))
    return false;
  bool is_drain = round->flags != 0;
  if (!gl_ready(session, station, is_drain))
    return false;
  int64_t clock_age = round->sight == GL_HUNG ? 0 : is_drain ? 10 * GL_MILLISECOND : GL_SECOND;
  station->detours += round->sight == GL_HUNG;
  gl_station_look(station, look, clock_age);
  return true;
}

/* The host first: a host record then never overtakes a kernel's that was finished before it. */
static void take_looks(gl_session *session, const gl_round *round, sources *all) {
  all->list[0].ring = &session->host_ring;
  gl_ring_look(&session->host_ring, &all->list[0].look);
  all->count = 1;
  for (int i = 0; round->sight != GL_HOST_ONLY && i < GL_MAX_DEVICES; i++) {
    gl_station *station = session->stations[i];
    if (station && look_at(session, round, station, &all->list[all->count].look)) {
      all->list[all->count].ring = &station->ring;
      all->stations[all->count++] = station;
    }
  }
}

static bool has_delivered(const gl_station *station, const uint64_t heads[GL_TRACKS]) {
  for (uint32_t i = 0; i < GL_TRACKS; i++)
    if (gl_ring_delivered(&station->ring, i) < heads[i])
      return false;
  return true;
}

static void mark_drained(gl_station *station, int64_t idle_ns) {
  gl_progress *progress = station->ring.memory.progress;
  memcpy(progress->drained, progress->delivered, sizeof progress->drained);
  progress->lost_since_drain = false;
  progress->timeline.idle_ns = GL_MAX(progress->timeline.idle_ns, idle_ns);
}

static void collect(gl_session *session, gl_round *round, sources *all) {
  gl_collector *collector = &session->collector;
  gl_output *output = &collector->output;
  unsigned flags = round->flags;
  for (size_t i = 1; i < all->count; i++)
    flags |= is_final(&all->list[i].look) ? GL_LAST_ROUND : 0;
  FILE *text = output->text;
  if (round->text)
    gl_output_set_text(output, round->text);
  output->style.print_ids = round->print_ids;
  gl_in_callback = true;
  gl_collect(collector, all->list, all->count, flags);
  gl_in_callback = false;
  if (round->text)
    gl_output_set_text(output, text);
  if (round->last) {
    round->last->size = 0;
    gl_collector_report_last(collector, all->list, all->count, round->last);
  }
}

/* Returns whether a fault came too late for this pass to deal with. */
static bool finish_stations(gl_round *round, const sources *all, gpulog_status *status) {
  bool again = false;
  for (size_t i = 1; round->sight != GL_BLIND && i < all->count; i++) {
    gl_station *station = all->stations[i];
    if (round->sight == GL_HUNG)
      station->detours--;
    else
      gl_station_post_limits(station);
    int trouble = station->fault ? 0 : atomic_exchange(&station->trouble, 0);
    if (trouble)
      *status = gl_diagnose_own(trouble, station->device.ordinal, "cannot read the ring");
    if (is_final(&all->list[i].look) && !atomic_exchange(&station->finished, true))
      round->faulted = station;
    again |= station->fault && !station->finished;
  }
  return again;
}

/* `heads` is what the awaited station must reach; the first pass sets it. */
static bool run_pass(gl_session *session, gl_round *round, bool first, uint64_t heads[GL_TRACKS],
                     gpulog_status *status) {
  sources all;
  take_looks(session, round, &all);
  const gl_look *awaited = NULL;
  for (size_t i = 1; i < all.count; i++)
    awaited = all.stations[i] == round->awaited ? &all.list[i].look : awaited;
  if (first && awaited)
    memcpy(heads, awaited->head, sizeof awaited->head);

  gl_sink_news news = {0};
  pthread_mutex_lock(&gl_delivery);
  if (!session->closed) {
    if (first && awaited)
      gl_station_offer_look(round->awaited, round->silence, awaited);
    collect(session, round, &all);
    gl_sinks_take_news(session, round->flags & GL_LAST_ROUND, &news);
  }
  bool behind = awaited && awaited->sighted && !session->closed && !round->awaited->ring.failed &&
                !has_delivered(round->awaited, heads);
  if (round->idle_ns && round->awaited && !behind)
    mark_drained(round->awaited, round->idle_ns);
  const gl_buffer *assertion = &session->collector.first_assert;
  if (round->assertion && !round->assertion->size)
    gl_buffer_append(round->assertion, assertion->data, assertion->size);
  pthread_mutex_unlock(&gl_delivery);

  bool again = finish_stations(round, &all, status);
  for (size_t i = 0; i < all.count; i++)
    free(all.list[i].look.tallies);
  gpulog_status sinks = gl_sinks_tell(&news);
  *status = *status ? *status : sinks;
  return again || behind;
}

gpulog_status gl_run_round(gl_session *session, gl_round *round) {
  gpulog_status status = GPULOG_OK;
  uint64_t heads[GL_TRACKS] = {0};
  for (int passes = 0; run_pass(session, round, !passes, heads, &status); passes++)
    if (passes > 8)
      gl_sleep_ns(GL_MILLISECOND);
  return status;
}
