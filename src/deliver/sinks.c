/* Callbacks run under the delivery lock, on whichever thread delivers: one in a drain, poll,
 * shutdown, exit, gpulog_configure or failed check; one in a mark or launch that finds the journal
 * half full; one whose host record finds the host's ring full; or one of gpulog's own. None runs
 * after gpulog_remove_sink has returned. A callback, the handler, or a signal handler that has
 * interrupted gpulog gets GPULOG_ERROR_USAGE from any call that would deliver or change the
 * session. */
#include "deliver/sinks.h"

#include "base/thread.h"
#include "report/host_log.h"
#include "report/report.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* The delivery lock. Like the callbacks, which it guards too, it outlasts a session. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gl_callbacks callbacks;
static atomic_bool has_callbacks; /* that expect the program's threads */

/* Apart from that lock, since a callback may ask for them. */
static atomic_uint_least64_t delivered, lost, skipped, unreadable_bytes, ring_needed;

static void publish(gpulog_stats stats) {
  atomic_store_explicit(&delivered, stats.delivered, memory_order_release);
  atomic_store_explicit(&lost, stats.lost, memory_order_release);
  atomic_store_explicit(&skipped, stats.skipped, memory_order_release);
  atomic_store_explicit(&unreadable_bytes, stats.unreadable_bytes, memory_order_release);
  atomic_store_explicit(&ring_needed, stats.ring_needed, memory_order_release);
}

gpulog_status gpulog_get_stats(gpulog_stats *stats) {
  if (!stats || stats->size != sizeof *stats)
    return gl_fail(GPULOG_ERROR_USAGE,
                   "gpulog_get_stats needs a struct from this release's GPULOG_STATS_INIT");
  *stats = (gpulog_stats){sizeof *stats, delivered, lost, skipped, unreadable_bytes, ring_needed};
  return GPULOG_OK;
}

static void count_callbacks(void) {
  bool any = false;
  GL_EACH (one, &callbacks)
    any |= !one->on_any_thread;
  has_callbacks = any;
}

gpulog_status gpulog_add_sink(gpulog_sink *sink, void *context) {
  if (!sink)
    return gl_fail(GPULOG_ERROR_USAGE, "gpulog_add_sink was given NULL");
  if (gl_refuse_nested("gpulog_add_sink"))
    return GPULOG_ERROR_USAGE;
  return gl_sinks_add_callback((gl_callback){.sink = sink, .context = context});
}

gpulog_status gl_sinks_add_callback(gl_callback added) {
  gl_lock(&lock);
  const bool failed = !gl_push(&callbacks, added);
  count_callbacks();
  gl_unlock(&lock);
  return failed ? gl_fail(GPULOG_ERROR_MEMORY, "gpulog_add_sink: out of memory") : GPULOG_OK;
}

gpulog_status gpulog_remove_sink(gpulog_sink *sink, void *context) {
  if (gl_refuse_nested("gpulog_remove_sink"))
    return GPULOG_ERROR_USAGE;
  gl_lock(&lock);
  gl_callback *list = callbacks.at;
  const size_t count = callbacks.count;
  size_t at = 0;
  while (at < count && (list[at].sink != sink || list[at].context != context))
    at++;
  if (at < count)
    memmove(list + at, list + at + 1, (--callbacks.count - at) * sizeof *list);
  count_callbacks();
  gl_unlock(&lock);
  return at < count ? GPULOG_OK
                    : gl_fail(GPULOG_ERROR_USAGE,
                              "gpulog_remove_sink: no sink has that function and context");
}

bool gl_sinks_have_callbacks(void) {
  return has_callbacks;
}

/* ---- What the user must be told ---- */

static const char *cause_of(int error) {
  return error == EBADF ? "the program has closed its descriptor, or it is not open for writing"
                        : strerror(error);
}

/* Text shows each loss in its place. With none, stderr gets the total as it grows tenfold. */
static void tell_of_losses(gl_sinks *sinks, bool closing) {
  const gpulog_stats *stats = &sinks->collector.counts.stats;
  const gl_output *output = &sinks->collector.output;
  bool more = stats->lost > sinks->told_lost && (closing || stats->lost / 10 >= sinks->told_lost);
  if ((output->text && !output->text_state.error) ||
      (!more && stats->unreadable_bytes == sinks->told_unreadable))
    return;
  sinks->told_lost = stats->lost;
  sinks->told_unreadable = stats->unreadable_bytes;
  gl_buffer text = {0};
  gl_buffer_printf(&text, "lost %llu record%s %s", (unsigned long long)stats->lost,
                   gl_plural(stats->lost), closing ? "in all" : "so far");
  if (stats->unreadable_bytes)
    gl_buffer_printf(&text, ", or more: %llu bytes were unreadable",
                     (unsigned long long)stats->unreadable_bytes);
  if (stats->ring_needed > GL_MAX_CAPACITY)
    gl_buffer_printf(&text, "; no ring is large enough, but GPULOG_ON_FULL=wait can keep them");
  else if (stats->ring_needed)
    gl_buffer_printf(&text, "; GPULOG_RING=%lluKiB would have held them",
                     (unsigned long long)stats->ring_needed >> 10);
  gl_warn_of(&text);
}

/* With no `outlook`, this is the last word on it. Returns whether it is news. */
static bool note_failure(gl_buffer *out, const char *what, const char *name, gl_sink_state *state,
                         const char *outlook) {
  if (!state->error)
    return false;
  gl_buffer_printf(out,
                   "%scannot write %s%s: %s. What it has so far is readable; it lacks up to %llu "
                   "record%s%s",
                   out->size ? "\n" : "", what, name, cause_of(state->error),
                   (unsigned long long)state->unwritten, gl_plural(state->unwritten),
                   outlook ? outlook : "");
  const bool is_news = !state->told || !outlook;
  state->told = true;
  return is_news;
}

static bool can_resume(const gl_output *output) {
  return output->file_state.error && output->file_state.error != EBADF && output->log.path &&
         !output->log.unwritten.failed;
}

static void warn(gl_sinks *sinks, bool closing) {
  gl_collector *collector = &sinks->collector;
  tell_of_losses(sinks, closing);
  if (collector->output.file_state.told && !collector->output.file_state.error) {
    gl_warn("the log file %s is being written again, and counts what it lacks",
            sinks->file.path.data);
    collector->output.file_state = (gl_sink_state){0};
  }
  if (collector->hid_nameless && !sinks->told_nameless)
    gl_warn("GPULOG_KERNEL hides records whose kernel has no name: they get one under gpulog-run, "
            "or from gpulog_launch outside a graph");
  if (collector->lost_labels && !sinks->told_lost_labels)
    gl_warn("some records lack their marks or their kernel's name, since over 32,000 marks or "
            "130,000 launches came between two deliveries: drain more often, or set GPULOG_FLUSH");
  sinks->told_nameless = collector->hid_nameless;
  sinks->told_lost_labels = collector->lost_labels;
}

static gpulog_status tell_of_failures(gl_sinks *sinks, const gl_delivery *delivery) {
  gl_output *output = &sinks->collector.output;
  gl_buffer text = {0};
  const char *no_more = delivery->closing ? NULL : ", and gets no more";
  bool is_news = note_failure(&text, "the text", "", &output->text_state, no_more);
  is_news |= note_failure(&text, "the log file ", sinks->file.path.data, &output->file_state,
                          no_more && can_resume(output) ? ", and is tried again at each delivery"
                                                        : no_more);
  gpulog_status status =
      output->text_state.error || output->file_state.error ? GPULOG_ERROR_IO : GPULOG_OK;
  if (sinks->collector.out_of_memory) {
    gl_buffer_printf(&text,
                     "%sthe host ran out of memory, so records may be late, or lost uncounted",
                     text.size ? "\n" : "");
    status = GPULOG_ERROR_MEMORY;
    is_news = true;
    sinks->collector.out_of_memory = false;
  }
  if (status && (is_news || !delivery->quiet))
    (is_news ? gl_report : gl_remember)(status, 0, gl_buffer_text(&text));
  gl_buffer_free(&text);
  return status;
}

/* ---- Delivering ---- */

static gpulog_status collect(gl_sinks *sinks, const gl_delivery *delivery, gl_source *sources,
                             size_t count) {
  gl_collector *collector = &sinks->collector;
  gl_output *output = &collector->output;
  FILE *usual_text = output->text;
  const gl_sink_state usual_state = output->text_state;
  if (delivery->text) {
    gl_output_set_text(output, delivery->text);
    output->text_state = (gl_sink_state){0};
  }
  output->style.print_ids = delivery->print_ids;
  if (can_resume(output))
    output->file_state.error = gl_log_sink_resume(&output->log);
  gl_in_callback = true;
  gl_collect(collector, sources, count, delivery->flags);
  gl_in_callback = false;
  if (count > 1 && !(delivery->flags & GL_MAKING_ROOM))
    collector->filters_late = false;
  publish(collector->counts.stats);
  warn(sinks, delivery->closing);
  const gpulog_status status = tell_of_failures(sinks, delivery);
  if (delivery->text) {
    gl_output_set_text(output, usual_text);
    output->text_state = usual_state;
  }
  if (delivery->last) {
    delivery->last->size = 0;
    gl_collector_report_last(collector, sources, count, delivery->last);
  }
  if (delivery->assertion && !delivery->assertion->size)
    gl_buffer_append(delivery->assertion, collector->first_assert.data,
                     collector->first_assert.size);
  return status;
}

gpulog_status gl_sinks_deliver(gl_sinks *sinks, gl_delivery *delivery, gl_source *sources,
                               size_t count) {
  gl_ring *awaited = delivery->awaited;
  gl_lock(&lock);
  const gpulog_status status = sinks->closed ? GPULOG_OK : collect(sinks, delivery, sources, count);
  sinks->closed |= delivery->closing;
  delivery->behind = delivery->goal && !sinks->closed && !awaited->failed &&
                     gl_ring_is_behind(awaited, delivery->goal);
  if (awaited && delivery->idle_ns && !delivery->behind && !awaited->failed)
    gl_ring_mark_drained(awaited, delivery->idle_ns);
  gl_unlock(&lock);
  return status;
}

gpulog_status gl_sinks_deliver_host(gl_sinks *sinks, gl_delivery delivery) {
  gl_source host = {.ring = &sinks->host_ring};
  gl_host_log_take_snapshot(&host);
  gpulog_status status = gl_sinks_deliver(sinks, &delivery, &host, 1);
  free(host.snapshot.tallies);
  return status;
}

void gl_sinks_recall(gl_sinks *sinks, gl_ring *ring, uint32_t grid_id, gl_recaller *take,
                     void *context) {
  gl_lock(&lock);
  const uint32_t launch = gl_launch_number(&ring->memory.progress->launches, grid_id);
  if (launch && !sinks->closed)
    gl_ring_recall(ring, sinks->collector.counts.rank, launch, take, context);
  gl_unlock(&lock);
}

void gl_sinks_calibrate(gl_ring *ring, gl_clock_pair reading) {
  gl_lock(&lock);
  gl_timeline_calibrate(&ring->memory.progress->timeline, reading);
  gl_unlock(&lock);
}

/* ---- Their life ---- */

static gpulog_status direct(gl_sinks *sinks, const gl_settings *settings) {
  gl_output *output = &sinks->collector.output;
  const gl_at_delivery earlier = sinks->collector.settings;
  const gl_at_delivery at_delivery = gl_at_delivery_of(settings);
  gl_collector_configure(&sinks->collector, &at_delivery);
  const gpulog_status status = settings->file && !output->has_file
                                   ? gl_log_file_open(&sinks->file, &output->log, settings->file,
                                                      settings->job, settings->afresh)
                                   : GPULOG_OK;
  if (status) {
    gl_collector_configure(&sinks->collector, &earlier);
    return status;
  }
  output->has_file |= !!settings->file;
  gl_output_set_text(output, settings->text);
  output->style.pattern = settings->pattern;
  output->style.prefix = settings->prefix;
  output->callbacks = settings->is_inherited ? NULL : &callbacks;
  gl_host_log_set_filters(&settings->filters);
  return GPULOG_OK;
}

gpulog_status gl_sinks_direct(gl_sinks *sinks, const gl_settings *settings,
                              const gl_filters *late) {
  gl_lock(&lock);
  const gpulog_status status = direct(sinks, settings);
  if (late && !status) {
    sinks->collector.late_filters = *late;
    sinks->collector.filters_late = true;
  }
  gl_unlock(&lock);
  return status;
}

gpulog_status gl_sinks_open(gl_sinks **made, const gl_settings *settings) {
  gl_sinks *sinks = *made = calloc(1, sizeof *sinks);
  int error =
      sinks ? gl_ring_open(&sinks->host_ring, GL_HOST_SHAPE, -1, &sinks->collector.sites) : ENOMEM;
  if (error)
    return gl_fail(GPULOG_ERROR_MEMORY, "cannot make the ring for host records: %s",
                   gl_memory_problem(error));
  const gpulog_status status = direct(sinks, settings);
  if (status)
    return status;
  sinks->opened = true;
  publish(sinks->collector.counts.stats);
  gl_host_log_set_ring(&sinks->host_ring, false);
  return GPULOG_OK;
}

/* Callbacks may log in answer to what they are given, and again in answer to that. */
enum { ANSWERS_AT_CLOSE = 8 };

gpulog_status gl_sinks_close(gl_sinks *sinks, bool unlock) {
  if (!sinks || !sinks->opened)
    return GPULOG_OK;
  gpulog_status status = GPULOG_OK;
  for (int i = 0; i < ANSWERS_AT_CLOSE; i++) {
    gpulog_status one = gl_sinks_deliver_host(sinks, (gl_delivery){.quiet = true});
    status = status ? status : one;
  }
  gl_host_log_set_ring(NULL, true);
  gpulog_status last =
      gl_sinks_deliver_host(sinks, (gl_delivery){.flags = GL_LAST_ROUND, .closing = true});
  status = last ? last : status;
  const uint64_t late = gl_host_log_close();
  lost += late;
  if (late)
    gl_warn("lost %llu host record%s: logged during the last delivery, or by a signal handler "
            "during another record",
            (unsigned long long)late, gl_plural(late));
  gl_output *output = &sinks->collector.output;
  int error = output->has_file ? gl_close_part(&output->log, !output->file_state.error, unlock) : 0;
  return error ? gl_fail(GPULOG_ERROR_IO, "cannot finish the log file %s: %s",
                         sinks->file.path.data, cause_of(error))
               : status;
}

void gl_sinks_free(gl_sinks *sinks) {
  if (!sinks)
    return;
  gl_ring_close(&sinks->host_ring);
  gl_collector_free(&sinks->collector);
  gl_log_file_free(&sinks->file);
  free(sinks);
}

void gl_sinks_after_fork(gl_sinks *sinks) {
  pthread_mutex_init(&lock, NULL);
  /* The child must not keep the log's lock. */
  if (sinks && sinks->collector.output.has_file)
    close(gl_kept_number(sinks->collector.output.log.writer.file));
}

void gl_sinks_configure(gl_sinks *sinks, const gl_at_delivery *settings) {
  gl_lock(&lock);
  gl_collector_configure(&sinks->collector, settings);
  sinks->collector.filters_late = false;
  gl_unlock(&lock);
}
