#include "deliver/collector.h"

#include "base/now.h"
#include "deliver/losses.h"
#include "record/last.h"
#include "settings/rules.h"
#include "text/format.h"

/* A program that never drains would otherwise keep every line that it has left unfinished. */
#define LINE_PATIENCE_NS (60 * GL_SECOND)

/* Formatting can make a queue's own words far larger than the packets that they came from. */
enum { MAX_MADE_BYTES = 32 << 20, REPORTED_LAUNCHES = 4 };

static void write_queue(gl_collector *collector, gl_sources from, bool read_ahead) {
  collector->out_of_memory |=
      !gl_output_write(&collector->output, &collector->queue, from, read_ahead);
}

static void note_assert(gl_buffer *out, const gl_group *group) {
  gpulog_argument arguments[GPULOG_MAX_ARGUMENTS + 1];
  gl_cursor cursor = gl_cursor_at(group);
  gl_cursor_next(&cursor, arguments);
  gl_buffer_printf(out, "%s:%u: ", group->site->base_name, group->site->is.line);
  gl_format(out, group->site->is.format, arguments, group->site->is.argument_count);
}

void gl_collector_configure(gl_collector *collector, const gl_at_delivery *settings) {
  collector->settings = *settings;
  collector->counts.rank = collector->output.log.rank = (int32_t)settings->rank;
  collector->output.log.limit = settings->file_limit;
  collector->matched = NULL;
}

static bool kernel_is_wanted(gl_collector *collector, const gl_group *group) {
  if (!collector->settings.kernels.size || group->device == GPULOG_HOST)
    return true;
  const char *name = gl_kernel_of(group);
  collector->hid_nameless |= !*name;
  if (*name && group->labels != collector->matched) {
    collector->matched = group->labels;
    collector->matches = gl_globs_match(&collector->settings.kernels, name);
  }
  return *name && collector->matches;
}

static bool is_exempt(const gl_entry *entry) {
  return entry && (entry->style == GL_STYLE_ASSERT || entry->style == GL_STYLE_REPORT);
}

/* After the pieces of lines are joined, so that a line is kept or skipped whole. A call's formats
 * share its allowance. */
static void queue_within_rate(gl_collector *collector, const gl_group *group, bool copies) {
  const gl_entry *entry = collector->current;
  const uint32_t count = gl_count_lanes(group->lanes);
  const uint32_t allowed = !collector->settings.rate.count || is_exempt(entry)
                               ? count
                               : gl_limiter_allow(&collector->rate, collector->settings.rate,
                                                  entry ? entry->group.site : group->site, group);
  gpulog_stats *stats = &collector->counts.stats;
  stats->skipped += count - allowed;
  stats->delivered -= GL_MIN(count - allowed, stats->delivered);
  if (allowed == count)
    gl_queue_add(&collector->queue, group, copies, GL_FOR_ALL);
  else if (allowed)
    gl_queue_add_first(&collector->queue, *group, allowed);
}

/* The rate keeps or skips whole lines, so then the log cannot have the pieces. */
static bool log_gets_pieces(const gl_collector *collector) {
  return collector->output.has_file && !collector->settings.rate.count;
}

static void queue_line(void *context, const gl_group *line) {
  gl_collector *collector = context;
  if (log_gets_pieces(collector))
    gl_queue_add(&collector->queue, line, true, GL_NOT_FOR_LOG);
  else
    queue_within_rate(collector, line, true);
}

static void queue_group(gl_collector *collector, const gl_group *group, bool copies) {
  if (!(collector->settings.joins || collector->settings.rate.count) ||
      !gl_join(&collector->joiner, group))
    queue_within_rate(collector, group, copies);
  else if (log_gets_pieces(collector))
    gl_queue_add(&collector->queue, group, copies, GL_FOR_LOG);
}

static void queue_made(void *collector, const gl_group *group) {
  queue_group(collector, group, true);
}

static void queue_notice(void *collector, const gl_group *group) {
  gl_queue_add(&((gl_collector *)collector)->queue, group, true, GL_FOR_ALL);
}

static void set_up_maker(gl_collector *collector, gl_maker *maker,
                         void (*put)(void *, const gl_group *)) {
  *maker = (gl_maker){&collector->sites, put, collector, .words = maker->words};
}

/* False if none of its records is left. Any new words are in `words`. */
static bool filter_late(gl_collector *collector, gl_group *group, gl_buffer *words) {
  group->selected = gl_wanted_lanes(&collector->late_filters, group);
  if (group->selected && group->selected != group->lanes)
    gl_group_keep_selected(group, words);
  collector->out_of_memory |= words->failed;
  return group->selected && !words->failed;
}

static void queue_entry(gl_collector *collector, gl_ring *ring, const gl_entry *entry) {
  const gl_site *site = entry->group.site;
  if ((site->is.is_taken_over && !gl_sites_match(&collector->settings.sites, site)) ||
      (!is_exempt(entry) && !kernel_is_wanted(collector, &entry->group)))
    return;
  gl_group group = entry->group;
  gl_buffer words = {0};
  if (collector->filters_late && group.device != GPULOG_HOST && !is_exempt(entry) &&
      !filter_late(collector, &group, &words)) {
    gl_buffer_free(&words);
    return;
  }
  group.rank = collector->counts.rank;
  const size_t before = collector->queue.groups.count;
  if (entry->style != GL_STYLE_REPORT)
    collector->counts.stats.delivered += gl_count_lanes(group.lanes);
  collector->current = entry;
  if (entry->format || gl_style_carries_format(entry->style))
    gl_formats_resolve(&collector->formats, &group, entry->format);
  else
    queue_group(collector, &group, words.data);
  collector->current = NULL;
  if (collector->queue.groups.count > before)
    gl_queue_sign(&collector->queue, ring, entry);
  if (entry->style == GL_STYLE_ASSERT && !collector->first_assert.size)
    note_assert(&collector->first_assert, &group);
  if (words.data)
    gl_buffer_free(&words);
}

/* Queues entries by time until a ring needs a refill. Returns whether one does. The host may be
 * held back from overtaking records that the GPUs have yet to show. */
static bool merge(gl_collector *collector, gl_sources list, bool holds_host_back) {
  const gl_source *sources = list.at;
  const gl_entry *next[GL_MAX_RINGS] = {0};
  for (size_t i = 0; i < list.count; i++)
    if (!(next[i] = gl_ring_peek(sources[i].ring)) && gl_ring_starved(sources[i].ring))
      return true;
  for (;;) {
    size_t first = 0;
    bool gpus_have_more = false;
    for (size_t i = 1; i < list.count; i++) {
      gpus_have_more |= next[i] != NULL;
      if (next[i] && (!next[first] || next[i]->group.time_ns < next[first]->group.time_ns))
        first = i;
    }
    if (!next[first] || (holds_host_back && !gpus_have_more))
      return false;
    gl_ring *ring = sources[first].ring;
    queue_entry(collector, ring, next[first]);
    gl_ring_take(ring, next[first]);
    if (collector->queue.words.size > MAX_MADE_BYTES)
      write_queue(collector, list, false);
    if (!(next[first] = gl_ring_peek(ring)) && gl_ring_starved(ring))
      return true;
  }
}

void gl_collect(gl_collector *collector, gl_source *sources, size_t count, unsigned flags) {
  gl_losses *losses = &collector->counts;
  set_up_maker(collector, &losses->maker, queue_notice);
  set_up_maker(collector, &collector->formats.maker, queue_made);
  set_up_maker(collector, &collector->joiner.maker, queue_line);
  /* These counts differ only in gpulog-rescue. */
  gl_progress *progress = sources[0].ring->memory.progress;
  if (progress->open_lines > collector->joiner.open)
    gl_queue_lost_lines(losses, progress->open_lines - collector->joiner.open);
  if (progress->over_rate > collector->rate.untold)
    gl_queue_over_rate(losses, GPULOG_HOST, NULL, progress->over_rate - collector->rate.untold);
  for (size_t i = 0; i < count; i++) {
    gl_ring_begin(sources[i].ring, &sources[i].snapshot);
    gl_ring_refill(sources[i].ring);
  }
  /* A sink that logs must find room in the host's ring. */
  const gl_ring *host = sources[0].ring;
  const bool holds_host_back = flags & GL_MAKING_ROOM && host->backlog < host->shape.capacity / 8;
  const gl_sources all = {sources, count};
  for (bool more = true; more;) {
    more = merge(collector, all, holds_host_back);
    write_queue(collector, all, more);
    for (size_t i = 0; i < count; i++)
      gl_ring_release_taken(sources[i].ring);
  }
  for (size_t i = 0; i < count; i++) {
    gl_queue_losses(losses, &sources[i], flags & GL_LAST_ROUND);
    collector->out_of_memory |= sources[i].ring->out_of_memory;
    collector->lost_labels |= sources[i].ring->memory.progress->launches.overrun;
  }
  gl_joiner_flush(&collector->joiner, flags & (GL_FLUSH_LINES | GL_LAST_ROUND)
                                          ? INT64_MAX
                                          : gl_now_ns() - LINE_PATIENCE_NS);
  gl_limiter_tell(&collector->rate, collector->settings.rate, losses, flags & GL_LAST_ROUND);
  write_queue(collector, all, false);
  collector->out_of_memory |=
      collector->formats.maker.failed || collector->joiner.maker.failed || losses->maker.failed;
  progress->open_lines = collector->joiner.open;
  progress->over_rate = collector->rate.untold;
}

static void add_to_last(void *last, const gl_group *group) {
  gl_last_add(last, group);
}

void gl_collector_report_last(gl_collector *collector, const gl_source *sources, size_t count,
                              gl_buffer *out) {
  gl_last *last = gl_last_create();
  if (!last)
    return;
  for (size_t i = 0; i < count; i++)
    if (sources[i].ring->shape.device != GPULOG_HOST &&
        !gl_ring_recall(sources[i].ring, collector->counts.rank, 0, add_to_last, last))
      gl_last_mark_incomplete(last);
  gl_last_report(last, REPORTED_LAUNCHES, out);
  gl_last_destroy(last);
}

void gl_collector_free(gl_collector *collector) {
  gl_formats_free(&collector->formats);
  gl_joiner_free(&collector->joiner);
  gl_vector_free(&collector->rate.budgets);
  gl_buffer_free(&collector->counts.maker.words);
  gl_queue_free(&collector->queue);
  gl_output_free(&collector->output);
  gl_buffer_free(&collector->first_assert);
  gl_site_table_free(&collector->sites);
}
