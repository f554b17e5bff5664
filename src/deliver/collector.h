/* Moves records from rings to the sinks, for the library and for gpulog-rescue alike. The caller
 * serializes its use. */
#ifndef GL_COLLECTOR_H
#define GL_COLLECTOR_H

#include "deliver/formats.h"
#include "deliver/output.h"
#include "deliver/rate.h"
#include "text/join.h"

/* Zeroed, with its output set, it is ready. */
typedef struct gl_collector {
  gl_site_table sites;
  gl_output output;
  gl_queue queue;
  gl_formats formats;
  gl_joiner joiner;
  gl_at_delivery settings;
  gl_filters late_filters;
  _Atomic bool filters_late; /* kernels did not know those, so they apply here */
  gl_limiter rate;
  const gl_entry *current;  /* the one that is being queued, or NULL */
  const gl_labels *matched; /* those last held against the wanted kernels, or NULL */
  bool matches, hid_nameless;
  gl_losses counts;
  bool out_of_memory, lost_labels;
  gl_buffer first_assert; /* its place and message, once one has been delivered */
} gl_collector;

enum {
  GL_FLUSH_LINES = 1, /* lines that are being joined come out unfinished */
  GL_LAST_ROUND = 2,  /* and so does every count that was held back */
  GL_MAKING_ROOM = 4  /* the snapshots show only the oldest of the GPUs' records */
};

void gl_collector_configure(gl_collector *collector, const gl_at_delivery *settings);

/* Delivers what the snapshots show, merged by time, then the losses. The host's ring comes first.
 */
void gl_collect(gl_collector *collector, gl_source *sources, size_t count, unsigned flags);

/* Appends where the warps of these rings last logged. */
void gl_collector_report_last(gl_collector *collector, const gl_source *sources, size_t count,
                              gl_buffer *out);

void gl_collector_free(gl_collector *collector);

#endif
