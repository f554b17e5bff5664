/* A session's text, log file and counts, the program's callbacks, and the host's ring. One thread
 * delivers at a time. Trouble with a sink is reported here. */
#ifndef GL_SINKS_H
#define GL_SINKS_H

#include "deliver/collector.h"
#include "deliver/log_file.h"

typedef struct gl_sinks {
  gl_collector collector;
  gl_ring host_ring;
  gl_log_file file;
  bool opened, closed, told_nameless, told_lost_labels;
  uint64_t told_lost, told_unreadable;
} gl_sinks;

/* The settings must outlast them. Close and free them even after a failure. */
gpulog_status gl_sinks_open(gl_sinks **made, const gl_settings *settings);
/* Has them follow other settings from now on. A log that is open stays. A failure changes nothing.
 * Unless `late` is NULL, they apply those filters to what the GPUs' rings hold at the next round.
 */
gpulog_status gl_sinks_direct(gl_sinks *sinks, const gl_settings *settings, const gl_filters *late);
/* Delivers what is left in the host's ring, then nothing more. `unlock` is gl_close_part's. */
gpulog_status gl_sinks_close(gl_sinks *sinks, bool unlock);
void gl_sinks_free(gl_sinks *sinks);
/* `sinks` are the parent's, or NULL. */
void gl_sinks_after_fork(gl_sinks *sinks);

/* Whether there is one that expects the thread that drains. */
bool gl_sinks_have_callbacks(void);

gpulog_status gl_sinks_add_callback(gl_callback added);
void gl_sinks_configure(gl_sinks *sinks, const gl_at_delivery *settings);

/* Zeroed, it delivers what the sources show and no more. */
typedef struct gl_delivery {
  unsigned flags;       /* for gl_collect */
  FILE *text;           /* in place of the session's, or NULL */
  bool print_ids;       /* as in gl_text_style */
  bool closing;         /* totals and failures are told once more */
  bool quiet;           /* a failure that has been told does not become the last error again */
  gl_buffer *last;      /* if not NULL, gets where the warps last logged */
  gl_buffer *assertion; /* if not NULL, gets the first failed gpulog_assert */

  gl_ring *awaited;     /* or NULL */
  const uint64_t *goal; /* the heads that it should reach, or NULL */
  int64_t idle_ns;      /* when its whole device had finished, or 0 */
  bool behind;          /* out: another delivery may bring it nearer */
} gl_delivery;

/* The host's ring must come first. */
gpulog_status gl_sinks_deliver(gl_sinks *sinks, gl_delivery *delivery, gl_source *sources,
                               size_t count);
gpulog_status gl_sinks_deliver_host(gl_sinks *sinks, gl_delivery delivery);

/* Gives a ring a reading of its clock between two rounds. */
void gl_sinks_calibrate(gl_ring *ring, gl_clock_pair reading);

/* As gl_ring_recall, for the launch with that grid id. */
void gl_sinks_recall(gl_sinks *sinks, gl_ring *ring, uint32_t grid_id, gl_recaller *take,
                     void *context);

#endif
