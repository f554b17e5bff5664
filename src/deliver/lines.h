/* Takes the records of gpulog_printf, and others whose format came as an argument, and gives
 * ordinary ones: whole lines from a thread's pieces, or the typed values at a site with that
 * format. So no sink and no reader has to keep a thread's state. */
#ifndef GL_LINES_H
#define GL_LINES_H

#include "deliver/queue.h"

enum { GL_LINE_BUCKETS = 1 << 16, GL_MAX_LINE = 65536 };

/* Zeroed, but for `sites`, it is ready. */
typedef struct gl_lines {
  gl_site_table *sites;
  struct gl_line **buckets;
  struct gl_line *oldest, *newest;
  uint64_t open;
  gl_buffer text, arguments;
} gl_lines;

/* `format` is NULL, or stands in for the site's. */
void gl_lines_add(gl_lines *lines, gl_queue *queue, const gl_group *group, gl_style style,
                  const char *format);

/* Queues the unfinished lines whose first piece had come by that time, oldest first. */
void gl_lines_flush(gl_lines *lines, gl_queue *queue, int64_t taken_ns);

void gl_lines_free(gl_lines *lines);

#endif
