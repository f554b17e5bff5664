#include "runtime/log_file.h"

#include "file/chunk.h"
#include "ring/now.h"
#include "runtime/report.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { READER_PATIENCE_MS = 5000 };
enum { NOT_A_LOG = -1 }; /* among errnos */

/* The files that this process has finished, as it left them. A second gpulog_init adds to one. */
static gl_buffer finished;

static bool finished_here(const struct stat *file) {
  const struct stat *list = (const struct stat *)finished.data;
  for (size_t i = 0; i < finished.size / sizeof *list; i++)
    if (list[i].st_dev == file->st_dev && list[i].st_ino == file->st_ino &&
        list[i].st_size == file->st_size)
      return true;
  return false;
}

/* Or NULL. It is sought in the name as typed, since the dots of a host's name make no extension. */
static const char *extension_of(const char *name) {
  const char *base = basename(name);
  return strrchr(base + strspn(base, "."), '.');
}

/* Returns whether the name differs from rank to rank. The settings have checked each %. The suffix
 * goes before the extension, so that *.gpulog still finds the file. */
static bool expand(gl_buffer *path, const char *name, gl_job job, const char *suffix) {
  struct utsname system;
  uname(&system);
  const char *extension = extension_of(name);
  bool unique = false;
  path->size = 0;
  for (const char *at = name; *at; at++) {
    if (at == extension)
      gl_buffer_printf(path, "%s", suffix);
    int letter = *at == '%' ? *++at | ('a' - 'A') : 0;
    unique |= letter == 'p' || letter == 'r';
    if (letter == 'p')
      gl_buffer_printf(path, "%d", (int)getpid());
    else if (letter == 'r')
      gl_buffer_printf(path, "%ld", GL_MAX(job.rank, 0));
    else if (letter == 'h')
      gl_buffer_printf(path, "%s", system.nodename);
    else
      gl_buffer_append(path, at, 1);
  }
  if (!extension)
    gl_buffer_printf(path, "%s", suffix);
  return unique;
}

/* A descriptor's name may lead to a file, but takes no suffix, and that file is not ours to empty.
 */
static bool is_regular(const char *path) {
  static const char *const descriptors[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
  for (size_t i = 0; i < GL_COUNT(descriptors); i++)
    if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
      return false;
  struct stat status;
  return stat(path, &status) || S_ISREG(status.st_mode);
}

/* False if another writer has it. A reader holds a shared lock for a moment, to look for a writer.
 * Some cluster file systems have no locks; there, ranks' names still differ. */
static bool lock(int descriptor) {
  for (int waited_ms = 0; flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
       waited_ms++) {
    if (waited_ms == READER_PATIENCE_MS || flock(descriptor, LOCK_SH | LOCK_NB))
      return false;
    flock(descriptor, LOCK_UN);
    gl_sleep_ns(GL_MILLISECOND);
  }
  return true;
}

/* A log may have been cut anywhere, so any start of its first bytes will do. */
static int make_room(int descriptor) {
  char start[GL_MAGIC_SIZE];
  struct stat status;
  ssize_t size = pread(descriptor, start, sizeof start, 0);
  if (size < 0 || fstat(descriptor, &status))
    return errno;
  if (memcmp(start, GL_MAGIC, (size_t)size) != 0)
    return NOT_A_LOG;
  return !finished_here(&status) && ftruncate(descriptor, 0) ? errno : 0;
}

/* Returns 0, an errno, NOT_A_LOG, or EWOULDBLOCK if another writer has the file. */
static int claim(gl_log_file *file, gl_writer *writer) {
  if (file->path.failed)
    return ENOMEM;
  int flags = (file->regular ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_CLOEXEC;
  int descriptor = open(gl_buffer_text(&file->path), flags, 0666);
  if (descriptor < 0)
    return errno;
  int error = !file->regular ? 0 : lock(descriptor) ? make_room(descriptor) : EWOULDBLOCK;
  if (error || (error = gl_writer_start(writer, descriptor)))
    close(descriptor);
  return error;
}

/* It belongs to the log that has just been replaced. */
static void remove_stale_rescue(gl_log_file *file) {
  gl_buffer rescued = {0};
  gl_buffer_printf(&rescued, "%s.rescued", gl_buffer_text(&file->path));
  if (!rescued.failed)
    unlink(gl_buffer_text(&rescued));
  gl_buffer_free(&rescued);
}

gpulog_status gl_log_file_open(gl_log_file *file, gl_writer *writer, const char *name, gl_job job) {
  char suffix[64] = "";
  bool unique = expand(&file->path, name, job, suffix);
  file->regular = is_regular(gl_buffer_text(&file->path));
  bool shared = file->regular && !unique && job.rank >= 0 && (job.size > 1 || job.rank > 0);
  if (shared) {
    snprintf(suffix, sizeof suffix, ".rank%ld", job.rank);
    expand(&file->path, name, job, suffix);
  }
  int error = claim(file, writer);
  bool taken = error == EWOULDBLOCK;
  if (taken) {
    snprintf(suffix + strlen(suffix), sizeof suffix - strlen(suffix), ".pid%d", (int)getpid());
    expand(&file->path, name, job, suffix);
    error = claim(file, writer);
  }
  const char *path = gl_buffer_text(&file->path);
  if (error == NOT_A_LOG)
    return gl_fail(GPULOG_ERROR_IO,
                   "%s is not a gpulog log, so it will not be replaced: give GPULOG_FILE another "
                   "name, or remove that file",
                   path);
  if (error)
    return gl_fail(GPULOG_ERROR_IO, "cannot write the log file %s: %s", path, strerror(error));
  if (file->regular)
    remove_stale_rescue(file);
  if (taken)
    gl_warn("another process is writing that log file, so this one writes %s", path);
  else if (shared && (job.rank == 0 || job.size <= 1))
    gl_warn("GPULOG_FILE has no %%r, so each rank adds its number: this one writes %s", path);
  return GPULOG_OK;
}

int gl_log_file_close(gl_writer *writer, bool sound) {
  struct stat status;
  int error = sound ? gl_writer_finish(writer) : 0;
  if (fstat(writer->descriptor, &status) == 0)
    gl_buffer_append(&finished, &status, sizeof status);
  /* A child that has just been forked may still have the descriptor, and so keep the lock. */
  flock(writer->descriptor, LOCK_UN);
  return close(writer->descriptor) && !error ? errno : error;
}
