#include "deliver/previous.h"

#include "base/now.h"
#include "deliver/log_name.h"
#include "deliver/log_sink.h"
#include "file/owner.h"
#include "file/parts.h"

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

static gl_part_name with_suffix(const char *path, const char *suffix) {
  gl_part_name name;
  snprintf(name.text, sizeof name.text, "%s%s", path, suffix);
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
    if (!fnmatch(BESIDE_A_LOG, at, FNM_EXTMATCH) && has_a_log(with_suffix(path, at).text))
      gl_buffer_append(&logs, at, strlen(at) + 1);
  gl_buffer_free(&all);
  return logs;
}

static void remove_log(const char *path) {
  gl_buffer beside = files_beside(path);
  for (const char *at = beside.data; at < beside.data + beside.size; at += strlen(at) + 1)
    unlink(with_suffix(path, at).text);
  gl_buffer_free(&beside);
  if (has_a_log(path))
    unlink(path);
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
    rename(with_suffix(real, at).text, with_suffix(previous.text, at).text);
  gl_buffer_free(&beside);
  return error;
}

mode_t gl_mode_after_previous(const char *path) {
  struct stat file;
  char target[PATH_MAX] = {0};
  /* The link leads nowhere now, so realpath would fail. */
  const bool is_link = readlink(path, target, sizeof target - 1) > 0;
  gl_part_name real;
  snprintf(real.text, sizeof real.text, "%.*s%s",
           is_link && *target != '/' ? (int)(basename(path) - path) : 0, path,
           is_link ? target : path);
  return stat(previous_of(real.text).text, &file) ? 0666 : (file.st_mode & 0666) | 0600;
}

/* ---- A run's logs ---- */

/* Calls `visit` until it returns false, and returns whether it never did. Only glob finds files,
 * and only fnmatch can insist on digits, so there are two patterns. */
static bool each_match(const char *wide, const char *exact, bool (*visit)(const char *, size_t *),
                       size_t *count) {
  glob_t found = {0};
  bool goes_on = true;
  glob(wide, GLOB_NOSORT, NULL, &found);
  for (size_t i = 0; goes_on && i < found.gl_pathc; i++)
    if (!fnmatch(exact, found.gl_pathv[i], FNM_EXTMATCH) && gl_is_regular(found.gl_pathv[i]))
      goes_on = visit(found.gl_pathv[i], count);
  globfree(&found);
  return goes_on;
}

/* Calls `act`, unless that is NULL, on a log that nobody wants. False if somebody does. */
static bool if_unwanted(const char *path, int (*act)(const char *), size_t *count) {
  struct stat file;
  if (stat(path, &file) || !file.st_size)
    return true;
  const int descriptor = open(path, O_RDWR | O_CLOEXEC);
  if (descriptor < 0)
    return true;
  const gl_holder holder = gl_take_log(descriptor, path);
  *count += holder == GL_NOBODY;
  if (holder == GL_NOBODY && act)
    act(path);
  flock(descriptor, LOCK_UN);
  close(descriptor);
  return holder == GL_NOBODY || holder == GL_NOT_A_LOG;
}

static bool count_one(const char *path, size_t *count) {
  return if_unwanted(path, NULL, count);
}

static bool move_one(const char *path, size_t *count) {
  return if_unwanted(path, gl_set_aside, count);
}

static bool remove_one(const char *path, size_t *count) {
  remove_log(path);
  return ++*count;
}

/* Of two processes that start at once, one must not remove what the other has just moved. Returns
 * a descriptor, or -1. */
static int lock_folder(const char *path) {
  gl_part_name folder;
  snprintf(folder.text, sizeof folder.text, "%.*s.", (int)(basename(path) - path), path);
  const int descriptor = open(folder.text, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
  for (int waited_ms = 0;
       flock(descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && waited_ms < PATIENCE_MS;
       waited_ms++)
    gl_sleep_ns(GL_MILLISECOND);
  return descriptor;
}

/* Returns how many it has moved. What an older run left as previous goes first, or it would mix
 * with these. */
static size_t move_matches(const char *name, const char *rank, const char *suffix, bool has_limit) {
  gl_buffer wide = {0};
  gl_buffer exact = {0};
  char suffixes[100];
  size_t count = 0;
  size_t moved = 0;
  snprintf(suffixes, sizeof suffixes, "%s%c(" OF_A_PROCESS ")", suffix, has_limit ? '@' : '?');
  gl_name_pattern(&wide, name, strcmp(rank, NUMBER) == 0 ? "*" : rank, "*");
  gl_name_pattern(&exact, name, rank, suffixes);
  if (!wide.failed && !exact.failed && each_match(wide.data, exact.data, count_one, &count) &&
      count) {
    each_match(previous_of(wide.data).text, previous_of(exact.data).text, remove_one, &count);
    each_match(wide.data, exact.data, move_one, &moved);
  }
  gl_buffer_free(&wide);
  gl_buffer_free(&exact);
  return moved;
}

static size_t move_rank(const char *name, gl_job job, bool has_limit) {
  char suffix[32];
  gl_buffer path = {0};
  snprintf(suffix, sizeof suffix, ".rank%ld", job.rank);
  const bool has_suffix = gl_name_log(&path, name, job, "");
  gl_buffer_free(&path);
  return move_matches(name, suffix + strlen(".rank"), has_suffix ? suffix : "", has_limit);
}

void gl_set_aside_run(const char *name, gl_job job, uint64_t limit) {
  gl_buffer path = {0};
  const bool has_suffix = gl_name_log(&path, name, job, "");
  const int folder = lock_folder(gl_buffer_text(&path));
  if (job.rank < 0 || job.size == 1)
    move_matches(name, NUMBER, "?(.rank" NUMBER ")", limit);
  else
    move_rank(name, job, limit);
  /* The first rank also sees to the names that this job does not have. */
  if (!job.rank && has_suffix)
    move_matches(name, "0", "", limit);
  for (gl_job gone = {job.size, job.size}; !job.rank && job.size > 1; gone.rank++)
    if (!move_rank(name, gone, limit))
      break;
  flock(folder, LOCK_UN);
  if (folder >= 0)
    close(folder);
  gl_buffer_free(&path);
}
