#include "deliver/log_sink.h"

#include "base/now.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
  PARTS = 8,
  LEAST_ROOM = 1 << 20,
  SPARE = 2048 /* bytes of the limit that are kept for starts, ends and notices */
};

gl_part_name gl_with_suffix(const char *path, const char *suffix) {
  gl_part_name name;
  snprintf(name.text, sizeof name.text, "%s%s", path, suffix);
  return name;
}

bool gl_is_at(gl_kept file, const char *path) {
  struct stat named;
  return !stat(path, &named) && named.st_dev == file.device && named.st_ino == file.inode;
}

/* ---- Notices. They are the log's alone, since the other sinks lack nothing. ---- */

static int write_notice(gl_writer *writer, gpulog_kind kind, const char *format, uint64_t count,
                        int32_t rank, int64_t time_ns) {
  const gl_site_definition definition = {kind,
                                         GPULOG_LEVEL_WARN,
                                         .file = "",
                                         .function = "",
                                         .format = format,
                                         .argument_count = 1,
                                         .types = {GPULOG_TYPE_UINT64},
                                         .names = {"count"}};
  gl_site_table sites = {0};
  gl_group group = {.site = gl_site_intern(&sites, &definition),
                    .words = (const uint32_t[]){(uint32_t)count, (uint32_t)(count >> 32)},
                    .word_count = 2,
                    .lanes = 1,
                    .time_ns = time_ns,
                    .rank = rank,
                    .device = GPULOG_HOST,
                    .grid_size = {1, 1, 1},
                    .block_size = {1, 1, 1}};
  gl_encoder *encoder = gl_encoder_create();
  const int error = group.site && encoder && gl_encoder_encode(encoder, (gl_batch){&group, 1})
                        ? gl_writer_append(writer, encoder)
                        : ENOMEM;
  gl_encoder_destroy(encoder);
  gl_site_table_free(&sites);
  return error;
}

void gl_log_sink_miss(gl_log_sink *log, gl_batch batch) {
  for (const gl_group *group = batch.groups; group < batch.groups + batch.count; group++) {
    const gpulog_kind kind = group->site->is.kind;
    if (kind == GPULOG_KIND_LOSS)
      log->missed += group->words[0] | (uint64_t)group->words[1] << 32;
    else if (kind != GPULOG_KIND_SKIPPED && kind != GPULOG_KIND_REPORT)
      log->missed += gl_count_lanes(group->lanes);
  }
}

/* ---- Rotation ---- */

static uint64_t size_of_part(const gl_log_sink *log, uint64_t number) {
  struct stat file;
  return stat(gl_name_part(log->path, number).text, &file) ? 0 : (uint64_t)file.st_size;
}

/* Afresh, since the user may have removed some. */
static void measure_older(gl_log_sink *log) {
  log->older_size = 0;
  for (uint64_t number = log->oldest; number < log->part.number; number++)
    log->older_size += size_of_part(log, number);
}

static uint64_t size_of_newest(const gl_log_sink *log) {
  return log->size_before + log->writer.size;
}

static uint64_t size_of_all(const gl_log_sink *log) {
  return log ? log->older_size + size_of_newest(log) : 0;
}

static bool has_older(const gl_log_sink *log) {
  return log && log->oldest < log->part.number;
}

/* Returns ENOSPC if there is none. */
static int remove_oldest(gl_log_sink *log) {
  gl_log_sink *giver = has_older(log->elder) ? log->elder : log;
  if (!has_older(giver))
    return ENOSPC;
  if (unlink(gl_name_part(giver->path, giver->oldest).text) && errno != ENOENT)
    return errno;
  giver->oldest++;
  measure_older(giver);
  return 0;
}

static int keep_to_limit(gl_log_sink *log, uint64_t wanted) {
  int error = 0;
  while (!error && size_of_all(log) + size_of_all(log->elder) + wanted + SPARE > log->limit)
    error = remove_oldest(log);
  return error == ENOSPC ? 0 : error;
}

/* On a full disk the oldest part makes way. Returns whether one has. */
static bool makes_way(gl_log_sink *log, int error) {
  return (error == ENOSPC || error == EDQUOT) && log->limit && !remove_oldest(log);
}

/* A disk that is smaller than the limit must hold several parts too. */
static void size_parts(gl_log_sink *log) {
  struct statvfs disk;
  const uint64_t room = statvfs(log->path, &disk) || !disk.f_blocks
                            ? log->limit
                            : size_of_all(log) + (uint64_t)disk.f_bavail * disk.f_frsize;
  log->part_size = GL_MIN(log->limit, GL_MAX(room, LEAST_ROOM)) / PARTS;
}

/* The chunk that failed is finished, not taken back: a reader may have its first bytes. */
static int finish_chunk(gl_log_sink *log) {
  gl_buffer *unwritten = &log->unwritten;
  struct iovec rest[2] = {{unwritten->data, unwritten->size}, {0}};
  int error = 0;
  while (makes_way(log, error = gl_write_all(gl_kept_number(log->writer.file), rest)))
    continue;
  if (error) {
    memmove(unwritten->data, rest[0].iov_base, rest[0].iov_len);
    unwritten->size = rest[0].iov_len;
  } else {
    gl_buffer_free(unwritten);
  }
  return error;
}

/* `error` is that of a chunk's write. */
static int insist(gl_log_sink *log, int error) {
  return error && !log->unwritten.failed && makes_way(log, error) ? finish_chunk(log) : error;
}

int gl_close_part(gl_log_sink *log, bool sound, bool unlock) {
  int error = sound ? insist(log, gl_writer_finish(&log->writer)) : 0;
  const int descriptor = gl_kept_number(log->writer.file);
  if (descriptor < 0)
    return error;
  /* A child that has just been forked may still have the descriptor, and so keep the lock. */
  if (unlock)
    flock(descriptor, LOCK_UN);
  return close(descriptor) && !error ? errno : error;
}

/* The log's name always leads to a locked file, where the file system has hard links. */
static int swap(const gl_log_sink *log, const char *next) {
  const gl_part_name older = gl_name_part(log->path, log->part.number);
  if (!gl_is_at(log->writer.file, log->path)) /* The user has moved or removed it. */
    return !access(log->path, F_OK) ? EEXIST : rename(next, log->path) ? errno : 0;
  if (link(log->path, older.text) && (errno == EEXIST || rename(log->path, older.text)))
    return errno;
  if (!rename(next, log->path))
    return 0;
  const int error = errno;
  if (gl_is_at(log->writer.file, log->path))
    unlink(older.text);
  else
    rename(older.text, log->path);
  return error;
}

static void share(const gl_log_sink *log, int descriptor) {
  if (log->hold)
    log->hold(log->holder, descriptor);
}

/* The next part is whole before it takes the log's name, and the last ends only after that. So a
 * kill at any step leaves a log, and a reader that meets an end finds what follows it. */
static int rotate(gl_log_sink *log, int64_t time_ns) {
  struct stat old;
  if (fstat(gl_kept_number(log->writer.file), &old))
    return errno;
  const gl_part_name next = gl_with_suffix(log->path, GL_NEXT_SUFFIX);
  const int descriptor = open(next.text, O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
  if (descriptor < 0)
    return errno;
  fchmod(descriptor, old.st_mode & 0777);
  flock(descriptor, LOCK_EX | LOCK_NB);
  const gl_part part = {log->part.number + 1, log->part.series,
                        gl_records_through(log->part, log->records_before + log->writer.records)};
  gl_writer writer;
  int error = gl_writer_start_part(&writer, descriptor, part);
  if (!error)
    error = write_notice(&writer, GPULOG_KIND_SKIPPED,
                         "gpulog: %llu earlier records were rotated away by GPULOG_FILE_LIMIT",
                         part.earlier, log->rank, time_ns);
  if (!error) {
    share(log, descriptor);
    if ((error = swap(log, next.text)))
      share(log, log->writer.file.number);
  }
  if (error) {
    unlink(next.text);
    close(descriptor);
    return error;
  }
  /* If this fails, the part has all its records, and readers call it cut. */
  gl_close_part(log, true, true);
  gl_buffer_free(&log->unwritten);
  log->writer = writer;
  log->writer.abridge = true;
  log->writer.unwritten = &log->unwritten;
  log->part = part;
  log->size_before = log->records_before = 0;
  measure_older(log);
  size_parts(log);
  return 0;
}

static int make_room(gl_log_sink *log, uint64_t size, int64_t time_ns) {
  if (!log->limit || !log->path)
    return 0;
  const uint64_t newest = size_of_newest(log);
  int error = 0;
  /* For a moment the newest has two names, and a listing counts it twice. */
  if (newest > SPARE && newest + size > log->part_size &&
      !(error = keep_to_limit(log, GL_MIN(newest, log->part_size))))
    while (makes_way(log, error = rotate(log, time_ns)))
      continue;
  return error ? error : keep_to_limit(log, size);
}

/* ---- Writing ---- */

static int tell_of_missed(gl_log_sink *log, const char *format, int64_t time_ns) {
  int error = log->missed ? make_room(log, 0, time_ns) : 0;
  if (error || !log->missed)
    return error;
  const uint64_t sequence = log->writer.sequence;
  error = write_notice(&log->writer, GPULOG_KIND_LOSS, format, log->missed, log->rank, time_ns);
  /* Once begun, a chunk is finished when the log is taken up again. */
  if (log->writer.sequence != sequence)
    log->missed = 0;
  return error;
}

static int append_in_halves(gl_log_sink *log, gl_encoder *encoder, gl_batch batch) {
  const size_t half = batch.count / 2;
  const gl_batch halves[] = {{batch.groups, half}, {batch.groups + half, batch.count - half}};
  int error = 0;
  for (size_t i = 0; i < GL_COUNT(halves); i++) {
    if (!error && gl_encoder_encode(encoder, halves[i])) {
      error = gl_log_sink_append(log, encoder, halves[i]);
    } else {
      error = error ? error : ENOMEM;
      gl_log_sink_miss(log, halves[i]);
    }
  }
  return error;
}

int gl_log_sink_append(gl_log_sink *log, gl_encoder *encoder, gl_batch batch) {
  const uint64_t size = GL_HEADER_SIZE + gl_encoder_chunk(encoder).header.payload_size;
  const uint64_t limit = log->limit && log->path ? log->limit : UINT64_MAX;
  const int64_t time_ns = batch.groups[0].time_ns;
  if (limit != UINT64_MAX && size > log->part_size && batch.count > 1)
    return append_in_halves(log, encoder, batch);
  if (size > limit - 2ULL * SPARE) {
    gl_log_sink_miss(log, batch);
    return tell_of_missed(
        log, "gpulog: lost %llu records of one call that were larger than GPULOG_FILE_LIMIT",
        time_ns);
  }
  int error = make_room(log, size, time_ns);
  if (error) {
    gl_log_sink_miss(log, batch);
    return error;
  }
  return insist(log, gl_writer_append(&log->writer, encoder));
}

int gl_log_sink_resume(gl_log_sink *log) {
  const int error = finish_chunk(log);
  return error ? error
               : tell_of_missed(log, "gpulog: lost %llu records while the log could not be written",
                                gl_now_ns());
}

/* ---- Its life ---- */

/* It first clears up a rotation that was cut off. */
static void find_older(gl_log_sink *log, int descriptor) {
  const gl_part_name second_name = gl_name_part(log->path, log->part.number);
  unlink(gl_with_suffix(log->path, GL_NEXT_SUFFIX).text);
  if (gl_is_at(gl_keep(descriptor), second_name.text))
    unlink(second_name.text);
  log->oldest = gl_oldest_part(log->path, log->part);
  measure_older(log);
}

/* A later session, or a later run, goes on where the last one stopped. */
static uint64_t count_records(const char *path) {
  gl_scanner scanner;
  gl_chunk chunk;
  uint64_t count = 0;
  gpulog_status status = gl_scanner_open(&scanner, path);
  while (!status || status == GPULOG_ERROR_DAMAGED)
    if (!(status = gl_scanner_next(&scanner, &chunk)))
      count += chunk.header.records;
  gl_scanner_close(&scanner);
  return count;
}

void gl_log_sink_inherit(gl_log_sink *log, const char *path) {
  if (!(log->path = realpath(path, NULL)) && !(log->path = strdup(path)))
    return;
  if (access(log->path, F_OK))
    rename(gl_with_suffix(log->path, GL_NEXT_SUFFIX).text, log->path);
  const int descriptor = open(log->path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return;
  log->part = gl_part_of(descriptor);
  log->size_before = (uint64_t)GL_MAX(lseek(descriptor, 0, SEEK_END), 0);
  find_older(log, descriptor);
  close(descriptor);
}

int gl_log_sink_start(gl_log_sink *log, int descriptor, const char *path) {
  /* The program may change its folder, and a link must not be rotated in its file's place. */
  if (path && !(log->path = realpath(path, NULL)))
    return errno;
  log->size_before = path ? (uint64_t)GL_MAX(lseek(descriptor, 0, SEEK_END), 0) : 0;
  log->part = path && log->limit ? gl_part_of(descriptor) : (gl_part){0};
  if (log->part.number)
    find_older(log, descriptor);
  int error = 0;
  while (makes_way(log, error = gl_writer_start(&log->writer, descriptor)) &&
         !ftruncate(descriptor, (off_t)log->size_before))
    continue;
  log->writer.abridge = true;
  log->writer.unwritten = path ? &log->unwritten : NULL;
  if (error || !path || !log->limit)
    return error;
  if (!log->part.number) {
    log->part = (gl_part){1, log->writer.log_id, 0};
    find_older(log, descriptor);
  }
  log->records_before = log->size_before ? count_records(log->path) : 0;
  size_parts(log);
  /* If this fails, so does the first batch, which says why. */
  make_room(log, 0, gl_now_ns());
  return 0;
}

void gl_log_sink_free(gl_log_sink *log) {
  free(log->path);
  gl_buffer_free(&log->unwritten);
}
