/* A log is taken while another process or its gpulog-rescue holds its flock, or while the process
 * that wrote it still runs on this host and in this container. The new log is then NAME.pidN. A
 * pipe, a device or a descriptor such as /dev/stdout keeps its name, and a change of rank by
 * gpulog_configure renames nothing. */
#include "deliver/log_file.h"

#include "deliver/log_name.h"
#include "deliver/previous.h"
#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOT_A_LOG = -1, MOVED = -2 }; /* among errnos */

static uint64_t size_of(const char *path) {
  struct stat file;
  return stat(path, &file) ? 0 : (uint64_t)file.st_size;
}

/* A log with a limit goes on, unless the limit would soon have to remove it whole. */
static int make_room(gl_log_file *file, int descriptor, uint64_t limit) {
  const char *path = file->path.data;
  const gl_holder holder = gl_take_log(descriptor, path);
  if (holder == GL_THIS_PROCESS)
    return file->afresh ? gl_empty_log(descriptor, path) : 0;
  if (holder)
    return holder == GL_NOT_A_LOG ? NOT_A_LOG : EWOULDBLOCK;
  const uint64_t size = size_of(path);
  if (!file->afresh && gl_part_of(descriptor).number &&
      size + size_of(gl_with_suffix(path, GL_RESCUED_SUFFIX).text) <= limit / 2)
    return 0;
  const int error = gl_set_aside(path);
  if (error)
    gl_warn("cannot rename an earlier run's %s to previous-%s: %s. So this run adds to it", path,
            basename(path), strerror(error));
  return size && !error ? MOVED : 0;
}

/* Returns 0, an errno, NOT_A_LOG, or EWOULDBLOCK if another process has the file. */
static int claim(gl_log_file *file, gl_log_sink *log, mode_t most) {
  if (file->path.failed)
    return ENOMEM;
  const char *path = file->path.data;
  const int flags = (file->regular ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_CLOEXEC;
  const int descriptor = open(path, flags, most & gl_mode_like(path));
  if (descriptor < 0)
    return errno;
  int error = file->regular ? make_room(file, descriptor, log->limit) : 0;
  if (!error && file->regular && log->limit &&
      size_of(gl_with_suffix(path, GL_RESCUED_SUFFIX).text))
    gl_log_sink_inherit(log->elder = &file->rescued, gl_with_suffix(path, GL_RESCUED_SUFFIX).text);
  if (error || (error = gl_log_sink_start(log, descriptor, file->regular ? path : NULL)))
    close(descriptor);
  return error == MOVED ? claim(file, log, most) : error;
}

/* The paths that this process has found taken. It keeps off them for good, or its next session
 * would move the log of a process that ran beside it. */
static gl_map diverted;

gpulog_status gl_log_file_open(gl_log_file *file, gl_log_sink *log, const char *name, gl_job job,
                               bool afresh) {
  file->afresh = afresh;
  const bool shared = gl_name_log(&file->path, name, job, "");
  file->regular = gl_is_regular(gl_buffer_text(&file->path));
  const bool known = gl_map_find(&diverted, gl_text_key(gl_buffer_text(&file->path)));
  if (file->regular && !known)
    gl_set_aside_run(name, job, log->limit);
  int error = known ? EWOULDBLOCK : claim(file, log, 0666);
  bool taken = error == EWOULDBLOCK;
  if (taken) {
    gl_map_put(&diverted, gl_text_key(gl_buffer_text(&file->path)), 0);
    const mode_t most = gl_mode_like(gl_buffer_text(&file->path));
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".pid%d", (int)getpid());
    gl_name_log(&file->path, name, job, suffix);
    error = claim(file, log, most);
  }
  const char *path = gl_buffer_text(&file->path);
  if (error == NOT_A_LOG)
    return gl_fail(GPULOG_ERROR_IO,
                   "%s is not a gpulog log, so it will not be replaced: give GPULOG_FILE another "
                   "name, or remove that file",
                   path);
  if (error)
    return gl_fail(GPULOG_ERROR_IO, "cannot write the log file %s: %s", path, strerror(error));
  if (taken)
    gl_warn("another process is writing that log file, or wrote it beside this one, so this one "
            "writes %s",
            path);
  else if (shared && (job.rank == 0 || job.size <= 1))
    gl_warn("GPULOG_FILE has no %%r, so each rank adds its number: this one writes %s", path);
  if (log->limit && !file->regular)
    gl_warn("GPULOG_FILE_LIMIT does nothing, since %s is a stream and cannot be rotated", path);
  return GPULOG_OK;
}

void gl_log_file_free(gl_log_file *file) {
  gl_buffer_free(&file->path);
  gl_log_sink_free(&file->rescued);
}
