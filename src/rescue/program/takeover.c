/* The log has all that a finished drain delivered. What was being written as the program died may
 * be in the rescued file too: one batch, or up to 16 if the program had callbacks. */
#include "rescue/program/takeover.h"

#include "base/now.h"
#include "cuda/explain.h"
#include "file/parts.h"
#include "ring/host_ring.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The driver takes a moment to free the program's memory, and to end its kernels. */
static void snapshot_when_still(gl_source *source, const gl_held_ring *one) {
  const int64_t deadline = gl_now_ns() + 20 * GL_SECOND;
  while (!gl_ring_take_snapshot(source->ring, &source->snapshot) &&
         one->error == CUDA_ERROR_OUT_OF_MEMORY && gl_now_ns() < deadline)
    gl_sleep_ns(100 * GL_MILLISECOND);
  for (int i = 0;
       i < 200 && source->snapshot.has_counters && source->ring->shape.device != GPULOG_HOST; i++) {
    gl_snapshot before = source->snapshot;
    free(before.tallies);
    gl_sleep_ns(10 * GL_MILLISECOND);
    gl_ring_take_snapshot(source->ring, &source->snapshot);
    if (memcmp(before.head, source->snapshot.head, sizeof before.head) == 0 &&
        before.lost_bytes == source->snapshot.lost_bytes)
      break;
  }
  gl_snapshot_settle(&source->snapshot);
}

static bool holds_news(const gl_source *source) {
  const gl_progress *progress = source->ring->memory.progress;
  const uint64_t *known =
      source->ring->shape.device == GPULOG_HOST ? progress->delivered : progress->drained;
  return !source->snapshot.has_counters || source->snapshot.lost_bytes > progress->lost_bytes ||
         progress->over_rate || progress->open_lines ||
         memcmp(source->snapshot.head, known, sizeof source->snapshot.head) != 0;
}

static void open_outputs(gl_takeover *held, gl_buffer *path) {
  gl_output *output = &held->collector.output;
  gl_buffer problem = {0};
  output->style.pattern = gl_pattern_parse(*held->pattern ? held->pattern : NULL, &problem);
  gl_buffer_free(&problem);
  if (*held->log && output->log.limit)
    gl_log_sink_inherit(output->log.elder = &held->programs_log, held->log);
  if (*held->log) {
    gl_buffer_printf(path, "%s" GL_RESCUED_SUFFIX, held->log);
    int descriptor = open(gl_buffer_text(path), O_RDWR | O_CREAT | O_APPEND, 0600);
    const int error = descriptor < 0 ? errno : 0;
    struct stat log;
    if (!stat(held->log, &log))
      fchmod(descriptor, log.st_mode & 0666);
    flock(descriptor, LOCK_EX);
    output->file_state.error =
        error ? error
              : gl_log_sink_start(&output->log, descriptor, output->log.limit ? path->data : NULL);
    output->has_file = !output->file_state.error;
  }
  /* Where nothing else would keep them, as when the program had only callbacks. */
  FILE *text = held->text >= 0 ? fdopen(held->text, "w") : output->has_file ? NULL : stderr;
  gl_output_set_text(output, output->style.pattern ? text : NULL);
}

static void describe(gl_takeover *held, const gl_source *sources, const char *path,
                     gl_buffer *out) {
  gl_collector *collector = &held->collector;
  const gl_output *output = &collector->output;
  gl_buffer_printf(out, "gpulog: ");
  if (collector->counts.rank)
    gl_buffer_printf(out, "rank %d: ", collector->counts.rank);
  const bool is_late = held->farewell == GL_FINISH_LATE_KERNELS;
  bool in_file = output->has_file && !output->file_state.error;
  bool in_text = output->text && !output->text_state.error;
  gl_buffer_printf(out, "the program ended with %s; gpulog-rescue %s %llu record%s",
                   held->farewell == GL_FINISH_LATER ? "records that it could not read"
                   : is_late                         ? "kernels after its last drain"
                                                     : "no gpulog_shutdown",
                   in_file || in_text ? "saved" : "could not save",
                   (unsigned long long)collector->counts.stats.delivered,
                   gl_plural(collector->counts.stats.delivered));
  if (in_file)
    gl_buffer_printf(out, " in %s", path);
  if (collector->counts.stats.lost || collector->counts.stats.unreadable_bytes)
    gl_buffer_printf(out, "\n  lost: %llu record%s, and %llu bytes that were never finished",
                     (unsigned long long)collector->counts.stats.lost,
                     gl_plural(collector->counts.stats.lost),
                     (unsigned long long)collector->counts.stats.unreadable_bytes);
  if (output->file_state.error)
    gl_buffer_printf(out, "\n  cannot write %s: %s", path, strerror(output->file_state.error));
  if (output->text_state.error)
    gl_buffer_printf(out, "\n  cannot write the text: %s", strerror(output->text_state.error));
  for (size_t i = 0; i < held->count; i++) {
    const gl_held_ring *one = &held->rings[i];
    if (!one->error)
      continue;
    gl_buffer_printf(out, "\n  the %s of device %d cannot be read: ",
                     one->ring.memory.store ? "count of lost records" : "ring",
                     one->ring.shape.device);
    gl_name_error(out, one->error);
  }
  gl_buffer_printf(out, "\n");
  if (held->count > 1 && !is_late)
    gl_collector_report_last(collector, sources, held->count, out);
}

void gl_take_over(gl_takeover *held) {
  gl_source sources[GL_MAX_RINGS];
  bool any = false;
  for (size_t i = 0; i < held->count; i++) {
    sources[i].ring = &held->rings[i].ring;
    snapshot_when_still(&sources[i], &held->rings[i]);
    any |= holds_news(&sources[i]);
  }
  if (!any)
    return;
  gl_collector *collector = &held->collector;
  gl_buffer path = {0};
  gl_buffer report = {0};
  gl_buffer escaped = {0};
  open_outputs(held, &path);
  gl_collect(collector, sources, held->count, GL_LAST_ROUND);
  /* As after `program | head`: the text's reader has had all that it wants. */
  if (collector->output.text_state.error == EPIPE && !*held->log)
    return;
  describe(held, sources, gl_buffer_text(&path), &report);

  gl_buffer memory = {0};
  gl_host_record record = gl_host_report(&memory, GPULOG_LEVEL_ERROR, gl_buffer_text(&report), 0);
  if (record.words)
    gl_host_ring_write(sources[0].ring, &(uint32_t){0}, &record, false);
  free(sources[0].snapshot.tallies);
  gl_ring_take_snapshot(sources[0].ring, &sources[0].snapshot);
  gl_collect(collector, sources, 1, GL_LAST_ROUND);
  if (collector->output.has_file && !collector->output.file_state.error)
    gl_writer_finish(&collector->output.log.writer);
  gl_text_escape(&escaped, report.data, report.size);
  fputs(gl_buffer_text(&escaped), stderr);
}
