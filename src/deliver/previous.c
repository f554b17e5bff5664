/* A log moves with its older parts and its rescued file. The logs of a run's other ranks and
 * processes move too, unless one of those still runs. gpulog-run does this before it starts the
 * program, so a program that prints nothing may leave no log. With a file limit a log stays, except
 * for a .pidN log, and one that was written with no limit and is too large for this one. A log that
 * cannot be renamed gets a warning, and is added to. A new log gets no more permissions than the
 * old one of its name, and a .pidN log no more than the log beside it. */
#include "deliver/previous.h"

#include "base/now.h"
#include "deliver/log_name.h"
#include "deliver/log_sink.h"
#include "file/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NUMBER "+([0-9])"
#define OF_A_PROCESS ".pid" NUMBER
#define BESIDE_A_LOG "?(" GL_RESCUED_SUFFIX ")?(" GL_PART_SUFFIX NUMBER "|" GL_NEXT_SUFFIX ")"

enum { PATIENCE_MS = 5000 };

/* ---- Whose a log is ---- */

/* False if another writer has it. A reader holds a shared lock for a moment, to look for a writer.
 * Some cluster file systems have no locks; there, ranks' names still differ. */
static bool lock(int descriptor) {
  for (int waited_ms = 0; flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
       waited_ms++) {
    if (waited_ms == PATIENCE_MS || flock(descriptor, LOCK_SH | LOCK_NB))
      return false;
    flock(descriptor, LOCK_UN);
    gl_sleep_ns(GL_MILLISECOND);
  }
  return true;
}

/* A log may have been cut anywhere, so any start of its first bytes will do. */
static bool is_a_log(int descriptor) {
  uint8_t start[GL_MAGIC_SIZE];
  const ssize_t size = pread(descriptor, start, sizeof start, 0);
  return size >= 0 && memcmp(start, GL_MAGIC, (size_t)size) == 0;
}

gl_holder gl_take_log(int descriptor, const char *path) {
  static int64_t first_log_ns;
  if (!first_log_ns)
    first_log_ns = gl_clock_ns(CLOCK_REALTIME);
  /* If it is not there any more, its writer has just rotated it, or another run has moved it. */
  if (!lock(descriptor) || !gl_is_at(gl_keep(descriptor), path))
    return GL_ANOTHER_PROCESS;
  if (!is_a_log(descriptor))
    return GL_NOT_A_LOG;
  const gl_owner owner = gl_owner_of(descriptor);
  if (owner.id == getpid())
    return owner.begun_ns >= first_log_ns ? GL_THIS_PROCESS : GL_NOBODY;
  /* Under one gpulog-run, a process that has ended still counts, on any host. */
  const char *run = getenv(GL_RUN_BEGAN);
  return (owner.id && gl_owner_lives(owner)) || (run && strtoll(run, NULL, 10) <= owner.begun_ns)
             ? GL_ANOTHER_PROCESS
             : GL_NOBODY;
}

/* ---- One log ---- */

static gl_part_name previous_of(const char *path) {
  gl_part_name name;
  const char *base = basename(path);
  snprintf(name.text, sizeof name.text, "%.*sprevious-%s", (int)(base - path), path, base);
  return name;
}

static bool has_a_log(const char *path) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const bool found = descriptor >= 0 && is_a_log(descriptor);
  if (descriptor >= 0)
    close(descriptor);
  return found;
}

/* The suffixes of its parts and rescued files, each with a NUL. They go by their names, since the
 * log that would say which they are may have been removed. */
static gl_buffer files_beside(const char *path) {
  gl_buffer all = gl_suffixes_beside(path);
  gl_buffer logs = {0};
  for (const char *at = all.data; at < all.data + all.size; at += strlen(at) + 1)
    if (!fnmatch(BESIDE_A_LOG, at, FNM_EXTMATCH) && has_a_log(gl_with_suffix(path, at).text))
      gl_buffer_append(&logs, at, strlen(at) + 1);
  gl_buffer_free(&all);
  return logs;
}

/* It leaves a log that is being written, and any other kind of file. */
static void remove_log(const char *path) {
  const int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0 ? errno == ENOENT : is_a_log(descriptor) && lock(descriptor)) {
    gl_buffer beside = files_beside(path);
    for (const char *at = beside.data; at < beside.data + beside.size; at += strlen(at) + 1)
      unlink(gl_with_suffix(path, at).text);
    gl_buffer_free(&beside);
    unlink(path);
  }
  if (descriptor >= 0)
    close(descriptor);
}

int gl_set_aside(const char *path) {
  char real[PATH_MAX]; /* a link stays, and leads to the new log */
  struct stat file;
  if (!realpath(path, real) || stat(real, &file))
    return errno;
  const gl_part_name previous = previous_of(real);
  gl_buffer beside = files_beside(real);
  int error = 0;
  if (file.st_size || beside.size) {
    remove_log(previous.text);
    error = !access(previous.text, F_OK)                  ? EEXIST
            : file.st_size && rename(real, previous.text) ? errno
                                                          : 0;
  }
  for (const char *at = beside.data; !error && at < beside.data + beside.size; at += strlen(at) + 1)
    rename(gl_with_suffix(real, at).text, gl_with_suffix(previous.text, at).text);
  gl_buffer_free(&beside);
  return error;
}

int gl_empty_log(int descriptor, const char *path) {
  char real[PATH_MAX];
  if (!realpath(path, real))
    return errno;
  const gl_part newest = gl_part_of(descriptor);
  for (uint64_t number = gl_oldest_part(real, newest); number < newest.number; number++)
    unlink(gl_name_part(real, number).text);
  return ftruncate(descriptor, 0) ? errno : 0;
}

mode_t gl_mode_like(const char *path) {
  struct stat file;
  char target[PATH_MAX] = {0};
  /* A link leads nowhere once its log has moved, so realpath would fail. */
  const bool is_link = readlink(path, target, sizeof target - 1) > 0;
  gl_part_name real;
  snprintf(real.text, sizeof real.text, "%.*s%s",
           is_link && *target != '/' ? (int)(basename(path) - path) : 0, path,
           is_link ? target : path);
  return stat(path, &file) && stat(previous_of(real.text).text, &file)
             ? 0666
             : (file.st_mode & 0666) | 0600;
}

/* ---- A run's logs ---- */

typedef struct sweep {
  const char *name; /* as in GPULOG_FILE */
  const char *own;  /* this process's log */
  bool has_limit;
  size_t found;
  int error;
} sweep;

typedef enum action { COUNT, MOVE, REMOVE_IF_OF_A_PROCESS } action;

/* Counts a log that nobody wants, and perhaps moves it. False if somebody does want it. */
static bool take(sweep *work, const char *path, bool moves) {
  const int descriptor = open(path, O_RDWR | O_CLOEXEC);
  if (descriptor < 0)
    return true;
  const gl_holder holder = gl_take_log(descriptor, path);
  work->found += holder == GL_NOBODY;
  const int error = holder == GL_NOBODY && moves ? gl_set_aside(path) : 0;
  work->error = error ? error : work->error;
  flock(descriptor, LOCK_UN);
  close(descriptor);
  return holder == GL_NOBODY || holder == GL_NOT_A_LOG;
}

/* Stops at a log that is wanted, and returns whether there was none. Only glob finds files, and
 * only fnmatch can insist on digits, so there are two patterns. A link may lead anywhere. */
static bool each_match(sweep *work, const char *wide, const char *exact, action what) {
  glob_t found = {0};
  bool goes_on = true;
  glob(wide, GLOB_NOSORT, NULL, &found);
  for (size_t i = 0; goes_on && i < found.gl_pathc; i++) {
    const char *path = found.gl_pathv[i];
    struct stat file;
    if (fnmatch(exact, path, FNM_EXTMATCH) || !gl_is_regular(path) ||
        (strcmp(path, work->own) == 0 ? stat : lstat)(path, &file) || !S_ISREG(file.st_mode) ||
        !file.st_size)
      continue;
    if (what != REMOVE_IF_OF_A_PROCESS)
      goes_on = take(work, path, what == MOVE);
    else if (!fnmatch("*" OF_A_PROCESS "?(.*)", basename(path), FNM_EXTMATCH))
      remove_log(path);
  }
  globfree(&found);
  return goes_on;
}

static bool are_all_unwanted(sweep *work, const char *wide, const char *exact) {
  work->found = 0;
  return each_match(work, wide, exact, COUNT) && work->found;
}

/* Of two processes that start at once, one must not remove what the other has just moved. Returns
 * a descriptor, or -1. */
static int lock_folder(const char *path) {
  gl_part_name folder;
  snprintf(folder.text, sizeof folder.text, "%.*s.", (int)(basename(path) - path), path);
  const int descriptor = open(folder.text, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
  for (int waited_ms = 0;
       flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && waited_ms < 500; waited_ms++)
    gl_sleep_ns(GL_MILLISECOND);
  return descriptor;
}

/* Returns whether there were any. Each replaces the previous log of its name. Those of processes
 * have new names each time, so they would pile up. */
static bool move_matches(sweep *work, const char *rank, const char *suffix) {
  gl_buffer wide = {0};
  gl_buffer exact = {0};
  char suffixes[100];
  snprintf(suffixes, sizeof suffixes, "%s%c(" OF_A_PROCESS ")", suffix,
           work->has_limit ? '@' : '?');
  gl_name_pattern(&wide, work->name, strcmp(rank, NUMBER) == 0 ? "*" : rank, "*");
  gl_name_pattern(&exact, work->name, rank, suffixes);
  const bool any = !wide.failed && !exact.failed && are_all_unwanted(work, wide.data, exact.data);
  const int folder = any ? lock_folder(work->own) : -1;
  if (any && are_all_unwanted(work, wide.data, exact.data)) {
    each_match(work, previous_of(wide.data).text, previous_of(exact.data).text,
               REMOVE_IF_OF_A_PROCESS);
    each_match(work, wide.data, exact.data, MOVE);
  }
  if (folder >= 0) {
    flock(folder, LOCK_UN);
    close(folder);
  }
  gl_buffer_free(&wide);
  gl_buffer_free(&exact);
  return any;
}

static bool move_rank(sweep *work, gl_job job) {
  char suffix[32];
  gl_buffer path = {0};
  snprintf(suffix, sizeof suffix, ".rank%ld", job.rank);
  const bool has_suffix = gl_name_log(&path, work->name, job, "");
  gl_buffer_free(&path);
  return move_matches(work, suffix + strlen(".rank"), has_suffix ? suffix : "");
}

int gl_set_aside_run(const char *name, gl_job job, uint64_t limit) {
  gl_buffer path = {0};
  const bool has_suffix = gl_name_log(&path, name, job, "");
  sweep work = {name, gl_buffer_text(&path), .has_limit = limit};
  if (job.rank < 0)
    move_matches(&work, NUMBER, "?(.rank" NUMBER ")");
  else
    move_rank(&work, job);
  /* The first of several ranks also sees to the names that this job does not have. */
  if (!job.rank && has_suffix)
    move_matches(&work, "0", "");
  for (gl_job gone = {job.size, job.size}; !job.rank && job.size > 1; gone.rank++)
    if (!move_rank(&work, gone))
      break;
  gl_buffer_free(&path);
  return work.error;
}
