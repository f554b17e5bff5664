/* Chooses the log file's name and opens it, so that no process writes over another's. */
#ifndef GL_LOG_FILE_H
#define GL_LOG_FILE_H

#include "deliver/log_sink.h"
#include "settings/job.h"

#include <gpulog/gpulog.h>

typedef struct gl_log_file {
  gl_buffer path;
  bool regular;        /* and not a pipe or a device */
  bool afresh;         /* it is never added to */
  gl_log_sink rescued; /* of an earlier run, which shares the limit */
} gl_log_file;

/* Reports a failure, and a name that differs from what the user asked for. The log's limit must be
 * set. */
gpulog_status gl_log_file_open(gl_log_file *file, gl_log_sink *log, const char *name, gl_job job,
                               bool afresh);
void gl_log_file_free(gl_log_file *file);

#endif
