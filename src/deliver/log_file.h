/* Chooses the log file's name and opens it, so that no process writes over another's. */
#ifndef GL_LOG_FILE_H
#define GL_LOG_FILE_H

#include "file/writer.h"
#include "settings/job.h"

#include <gpulog/gpulog.h>

typedef struct gl_log_file {
  gl_buffer path;
  bool regular; /* and not a pipe or a device */
} gl_log_file;

/* Reports a failure, and a name that differs from what the user asked for. */
gpulog_status gl_log_file_open(gl_log_file *file, gl_writer *writer, const char *name, gl_job job);

/* Returns 0 or an errno. A file that has failed gets no end mark, so readers see it as cut. Without
 * `unlock`, it stays taken for as long as gpulog-rescue has it. */
int gl_log_file_close(gl_writer *writer, bool sound, bool unlock);

#endif
