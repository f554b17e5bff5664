/* The program's callbacks and counts, and what it must be told about its sinks. */
#ifndef GL_SINKS_H
#define GL_SINKS_H

#include "runtime/session.h"

/* Of gl_callback. gl_delivery guards it. */
extern gl_buffer gl_callbacks;

/* Gathered under gl_delivery and told after it, since a handler may take its time. */
typedef struct gl_sink_news {
  gl_buffer loss, failure;
  gpulog_status status;
  bool failure_is_new;
} gl_sink_news;

/* Also publishes the counts. */
void gl_sinks_take_news(gl_session *session, bool last_round, gl_sink_news *news);
gpulog_status gl_sinks_tell(gl_sink_news *news);

void gl_publish_stats(gpulog_stats stats);

#endif
