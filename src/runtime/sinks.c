#include "runtime/sinks.h"

#include "runtime/report.h"

gl_buffer gl_callbacks;

/* Apart from the session and its locks: they outlast it, and a sink may ask for them. */
static atomic_uint_least64_t delivered, lost, skipped, unreadable_bytes, ring_needed;

void gl_publish_stats(gpulog_stats stats) {
  atomic_store_explicit(&delivered, stats.delivered, memory_order_release);
  atomic_store_explicit(&lost, stats.lost, memory_order_release);
  atomic_store_explicit(&skipped, stats.skipped, memory_order_release);
  atomic_store_explicit(&unreadable_bytes, stats.unreadable_bytes, memory_order_release);
  atomic_store_explicit(&ring_needed, stats.ring_needed, memory_order_release);
}

gpulog_status gpulog_get_stats(gpulog_stats *stats) {
  const size_t first_release = offsetof(gpulog_stats, ring_needed) + sizeof(uint64_t);
  if (!stats || stats->size < first_release || stats->size > 4096)
    return gl_fail(GPULOG_ERROR_USAGE, "gpulog_get_stats needs a struct from GPULOG_STATS_INIT");
  gpulog_stats now = {stats->size, delivered, lost, skipped, unreadable_bytes, ring_needed};
  memcpy(stats, &now, GL_MIN(now.size, sizeof now));
  return GPULOG_OK;
}

gpulog_status gpulog_add_sink(gpulog_sink *sink, void *context) {
  if (!sink)
    return gl_fail(GPULOG_ERROR_USAGE, "gpulog_add_sink was given NULL");
  if (gl_refuse_in_callback("gpulog_add_sink"))
    return GPULOG_ERROR_USAGE;
  pthread_mutex_lock(&gl_delivery);
  gl_buffer_append(&gl_callbacks, &(gl_callback){sink, context}, sizeof(gl_callback));
  bool failed = gl_callbacks.failed;
  gl_callbacks.failed = false;
  pthread_mutex_unlock(&gl_delivery);
  return failed ? gl_fail(GPULOG_ERROR_MEMORY, "gpulog_add_sink: out of memory") : GPULOG_OK;
}

gpulog_status gpulog_remove_sink(gpulog_sink *sink, void *context) {
  if (gl_refuse_in_callback("gpulog_remove_sink"))
    return GPULOG_ERROR_USAGE;
  pthread_mutex_lock(&gl_delivery);
  gl_callback *list = (gl_callback *)gl_callbacks.data;
  size_t count = gl_callbacks.size / sizeof *list;
  size_t at = 0;
  while (at < count && (list[at].sink != sink || list[at].context != context))
    at++;
  if (at < count) {
    memmove(list + at, list + at + 1, (count - at - 1) * sizeof *list);
    gl_callbacks.size -= sizeof *list;
  }
  pthread_mutex_unlock(&gl_delivery);
  return at < count ? GPULOG_OK
                    : gl_fail(GPULOG_ERROR_USAGE,
                              "gpulog_remove_sink: no sink has that function and context");
}

/* Text shows each loss in its place. With none, stderr gets the total as it grows tenfold. */
static void note_losses(gl_session *session, bool last_round, gl_buffer *out) {
  const gpulog_stats *stats = &session->collector.stats;
  const gl_output *output = &session->collector.output;
  struct gl_told *told = &session->told;
  bool more_lost = stats->lost > told->lost && (last_round || stats->lost / 10 >= told->lost);
  if ((output->text && !output->text_state.error) ||
      (!more_lost && stats->unreadable_bytes == told->unreadable_bytes))
    return;
  told->lost = stats->lost;
  told->unreadable_bytes = stats->unreadable_bytes;
  gl_buffer_printf(out, "lost %llu records %s", (unsigned long long)stats->lost,
                   last_round ? "in all" : "so far");
  if (stats->unreadable_bytes)
    gl_buffer_printf(out, ", or more: %llu bytes were unreadable",
                     (unsigned long long)stats->unreadable_bytes);
  if (stats->ring_needed)
    gl_buffer_printf(out, "; GPULOG_RING=%lluKiB would have held them",
                     (unsigned long long)stats->ring_needed >> 10);
}

static void note_failure(gl_sink_news *news, const char *what, const char *name,
                         const gl_sink_state *state, bool *told, bool last_round) {
  if (!state->error)
    return;
  gl_buffer_printf(&news->failure,
                   "%scannot write %s%s: %s. What it has so far is readable; it lacks up to %llu "
                   "records%s",
                   news->failure.size ? "\n" : "", what, name, strerror(state->error),
                   (unsigned long long)state->unwritten, last_round ? "" : ", and gets no more");
  news->status = GPULOG_ERROR_IO;
  news->failure_is_new |= !*told || last_round;
  *told = true;
}

void gl_sinks_take_news(gl_session *session, bool last_round, gl_sink_news *news) {
  gl_collector *collector = &session->collector;
  gl_publish_stats(collector->stats);
  note_losses(session, last_round, &news->loss);
  note_failure(news, "the text", "", &collector->output.text_state, &session->told.text_error,
               last_round);
  note_failure(news, "the log file ", session->file.path.data, &collector->output.file_state,
               &session->told.file_error, last_round);
  if (collector->out_of_memory) {
    gl_buffer_printf(&news->failure,
                     "%sthe host ran out of memory, and records were lost uncounted",
                     news->failure.size ? "\n" : "");
    news->status = GPULOG_ERROR_MEMORY;
    news->failure_is_new = true;
    collector->out_of_memory = false;
  }
}

gpulog_status gl_sinks_tell(gl_sink_news *news) {
  if (news->loss.size)
    gl_report(GPULOG_OK, 0, gl_buffer_text(&news->loss));
  if (news->status)
    (news->failure_is_new ? gl_report : gl_remember)(news->status, 0,
                                                     gl_buffer_text(&news->failure));
  gl_buffer_free(&news->loss);
  gl_buffer_free(&news->failure);
  return news->status;
}
