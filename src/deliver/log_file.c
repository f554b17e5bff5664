#include "deliver/log_file.h"

#include "base/now.h"
#include "file/owner.h"
#include "file/parts.h"
#include "report/report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { READER_PATIENCE_MS = 5000 };
enum { NOT_A_LOG = -1 }; /* among errnos */

typedef enum holder { NOBODY, THIS_PROCESS, ANOTHER_PROCESS } holder;

/* Who may still want the log. */
static holder holder_of(int descriptor) {
  static int64_t first_log_ns;
  if (!first_log_ns)
    first_log_ns = gl_clock_ns(CLOCK_REALTIME);
  const gl_owner owner = gl_owner_of(descriptor);
  if (!owner.id)
    return NOBODY;
  if (owner.id == getpid())
    return owner.begun_ns >= first_log_ns ? THIS_PROCESS : NOBODY;
  /* Under one gpulog-run, a process that has ended still counts. */
  const char *run = getenv(GL_RUN_BEGAN);
  return gl_owner_lives(owner) || (run && strtoll(run, NULL, 10) <= owner.begun_ns)
             ? ANOTHER_PROCESS
             : NOBODY;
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
static bool starts_a_log(const uint8_t *start, ssize_t size) {
  return size >= 0 && memcmp(start, GL_MAGIC, GL_MIN((size_t)size, GL_MAGIC_SIZE)) == 0;
}

static bool is_part_suffix(const char *suffix) {
  const size_t length = strlen(GL_PART_SUFFIX);
  const size_t digits =
      strncmp(suffix, GL_PART_SUFFIX, length) == 0 ? strspn(suffix + length, "0123456789") : 0;
  return (digits >= 6 && !suffix[length + digits]) || strcmp(suffix, GL_NEXT_SUFFIX) == 0;
}

/* By their names, since the log that would say which they are may have been removed. */
static void remove_parts(const char *path) {
  char real[PATH_MAX];
  char *name = realpath(path, real) ? strrchr(real, '/') : NULL;
  if (!name)
    return;
  *name++ = '\0';
  DIR *folder = opendir(*real ? real : "/");
  for (const struct dirent *entry; folder && (entry = readdir(folder));) {
    if (strncmp(entry->d_name, name, strlen(name)) != 0 ||
        !is_part_suffix(entry->d_name + strlen(name)))
      continue;
    uint8_t start[GL_MAGIC_SIZE];
    const int part = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (part < 0)
      continue;
    if (starts_a_log(start, pread(part, start, sizeof start, 0)))
      unlinkat(dirfd(folder), entry->d_name, 0);
    close(part);
  }
  if (folder)
    closedir(folder);
}

/* Only a log whose process has ended is replaced. */
static int make_room(gl_log_file *file, int descriptor, bool has_limit) {
  uint8_t start[GL_MAGIC_SIZE];
  ssize_t size = pread(descriptor, start, sizeof start, 0);
  if (size < 0)
    return errno;
  if (!starts_a_log(start, size))
    return NOT_A_LOG;
  /* Its writer has just rotated it. */
  if (!gl_is_at(gl_keep(descriptor), file->path.data))
    return EWOULDBLOCK;
  const holder found = holder_of(descriptor);
  if (found)
    return found == THIS_PROCESS ? 0 : EWOULDBLOCK;
  char rescued[PATH_MAX + 16];
  snprintf(rescued, sizeof rescued, "%s.rescued", file->path.data);
  remove_parts(rescued);
  unlink(rescued);
  if (has_limit || gl_part_of(descriptor).number > 1)
    remove_parts(file->path.data);
  return ftruncate(descriptor, 0) ? errno : 0;
}

/* Returns 0, an errno, NOT_A_LOG, or EWOULDBLOCK if another process has the file. */
static int claim(gl_log_file *file, gl_log_sink *log) {
  if (file->path.failed)
    return ENOMEM;
  int flags = (file->regular ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_CLOEXEC;
  int descriptor = open(gl_buffer_text(&file->path), flags, 0666);
  if (descriptor < 0)
    return errno;
  int error = !file->regular     ? 0
              : lock(descriptor) ? make_room(file, descriptor, log->limit)
                                 : EWOULDBLOCK;
  if (error || (error = gl_log_sink_start(log, descriptor, file->regular ? file->path.data : NULL)))
    close(descriptor);
  return error;
}

/* The paths that this process has found taken, each with its NUL. It keeps off them for good, or
 * its next session would replace the log of a process that ran beside it. */
static gl_buffer diverted;

static bool was_diverted(gl_buffer *path) {
  for (size_t at = 0; at < diverted.size; at += strlen(diverted.data + at) + 1)
    if (strcmp(diverted.data + at, gl_buffer_text(path)) == 0)
      return true;
  return false;
}

gpulog_status gl_log_file_open(gl_log_file *file, gl_log_sink *log, const char *name, gl_job job) {
  char suffix[64] = "";
  bool unique = expand(&file->path, name, job, suffix);
  file->regular = is_regular(gl_buffer_text(&file->path));
  bool shared = file->regular && !unique && job.rank >= 0 && (job.size > 1 || job.rank > 0);
  if (shared) {
    snprintf(suffix, sizeof suffix, ".rank%ld", job.rank);
    expand(&file->path, name, job, suffix);
  }
  const bool known = was_diverted(&file->path);
  int error = known ? EWOULDBLOCK : claim(file, log);
  bool taken = error == EWOULDBLOCK;
  if (taken) {
    if (!known)
      gl_buffer_append(&diverted, file->path.data, file->path.size + 1);
    snprintf(suffix + strlen(suffix), sizeof suffix - strlen(suffix), ".pid%d", (int)getpid());
    expand(&file->path, name, job, suffix);
    error = claim(file, log);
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
