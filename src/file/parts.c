#include "file/parts.h"

#include "file/section.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Far more than a writer keeps. It bounds the search when a start chunk lies. */
enum { MOST_PARTS = 1024 };

gl_part_name gl_name_part(const char *path, uint64_t number) {
  gl_part_name name;
  snprintf(name.text, sizeof name.text, "%s" GL_PART_SUFFIX "%06" PRIu64, path, number);
  return name;
}

gl_part gl_part_of(int descriptor) {
  uint8_t bytes[512];
  gl_header header;
  const ssize_t size = pread(descriptor, bytes, sizeof bytes, 0);
  if (size < GL_HEADER_SIZE)
    return (gl_part){0};
  memcpy(&header, bytes, GL_HEADER_SIZE);
  gl_input start = {bytes + GL_HEADER_SIZE, header.payload_size, false};
  if (header.header_crc != gl_crc(bytes, offsetof(gl_header, header_crc)) ||
      header.kind != GL_CHUNK_START || start.left > (size_t)size - GL_HEADER_SIZE ||
      header.payload_crc != gl_crc(start.next, start.left))
    return (gl_part){0};
  gl_get_number(&start, UINT64_MAX);
  gl_get_number(&start, UINT64_MAX);
  gl_get_text(&start);
  gl_get_text(&start);
  gl_part part;
  part.number = gl_get_number(&start, INT64_MAX);
  part.series = gl_get_number(&start, UINT64_MAX);
  part.earlier = gl_get_number(&start, UINT64_MAX);
  return start.failed || part.number < 2 ? (gl_part){1, header.log_id, 0} : part;
}

static int open_file(const char *path) {
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* -1 if it is missing, or is from another run. */
static int open_part(const char *path, uint64_t series, uint64_t number) {
  const int descriptor = open_file(gl_name_part(path, number).text);
  const gl_part found = gl_part_of(descriptor);
  if (found.number == number && found.series == series)
    return descriptor;
  if (descriptor >= 0)
    close(descriptor);
  return -1;
}

gl_buffer gl_suffixes_beside(const char *path) {
  gl_buffer suffixes = {0};
  gl_part_name name;
  const char *base = basename(path);
  const size_t length = strlen(base);
  snprintf(name.text, sizeof name.text, "%.*s.", (int)(base - path), path);
  DIR *folder = opendir(name.text);
  for (const struct dirent *entry; folder && (entry = readdir(folder));)
    if (strncmp(entry->d_name, base, length) == 0 && entry->d_name[length])
      gl_buffer_append(&suffixes, entry->d_name + length, strlen(entry->d_name + length) + 1);
  if (folder)
    closedir(folder);
  return suffixes;
}

/* By the folder's list, since a part in between may have been removed. */
uint64_t gl_oldest_part(const char *path, gl_part newest) {
  gl_buffer all = newest.number > 1 ? gl_suffixes_beside(path) : (gl_buffer){0};
  const size_t length = strlen(GL_PART_SUFFIX);
  uint64_t oldest = newest.number;
  for (size_t at = 0; at < all.size; at += strlen(all.data + at) + 1) {
    const uint64_t number = strncmp(all.data + at, GL_PART_SUFFIX, length) == 0
                                ? strtoull(all.data + at + length, NULL, 10)
                                : 0;
    const int descriptor = number && number < oldest && newest.number - number < MOST_PARTS
                               ? open_part(path, newest.series, number)
                               : -1;
    if (descriptor >= 0) {
      oldest = number;
      close(descriptor);
    }
  }
  gl_buffer_free(&all);
  return oldest;
}

static void move_to(gl_parts *parts, gl_scanner *scanner, int descriptor) {
  const bool impatient = scanner->impatient;
  parts->passed += scanner->offset;
  parts->records = 0;
  gl_scanner_close(scanner);
  gl_scanner_adopt(scanner, descriptor);
  scanner->impatient = impatient;
}

void gl_parts_open(gl_parts *parts, gl_scanner *scanner, const char *path) {
  const gl_part newest = gl_part_of(scanner->descriptor);
  *parts =
      (gl_parts){strcmp(path, "-") == 0 ? NULL : realpath(path, NULL), .newest = newest.number};
  const uint64_t oldest = parts->path ? gl_oldest_part(parts->path, newest) : newest.number;
  for (uint64_t number = newest.number; number-- > oldest;) {
    const int descriptor = open_part(parts->path, newest.series, number);
    struct stat file;
    if (descriptor < 0)
      continue;
    parts->older_size += fstat(descriptor, &file) ? 0 : (uint64_t)file.st_size;
    move_to(parts, scanner, descriptor);
  }
}

/* The first that is still there after `done`, or -1. */
static int open_successor(const gl_parts *parts, gl_part done) {
  int newest = open_file(parts->path);
  const gl_part found = gl_part_of(newest);
  const bool is_later = found.series == done.series && found.number > done.number;
  const uint64_t end = is_later ? found.number : parts->newest;
  int older = -1;
  for (uint64_t number = GL_MAX(done.number + 1, end - GL_MIN(end, MOST_PARTS));
       older < 0 && number < end; number++)
    older = open_part(parts->path, done.series, number);
  if (older < 0 && is_later)
    return newest;
  if (newest >= 0)
    close(newest);
  return older;
}

/* A writer lets go of a part only when the next is in place. */
static gpulog_status go_on(gl_parts *parts, gl_scanner *scanner) {
  const gl_part done = gl_part_of(scanner->descriptor);
  const uint64_t seen = gl_records_through(done, parts->records);
  const int descriptor = done.number ? open_successor(parts, done) : -1;
  if (descriptor < 0) {
    if (done.number >= parts->newest)
      return GPULOG_END;
    parts->ended = true;
    gl_buffer_printf(&scanner->problem, "its later parts were removed while it was being read");
    return GPULOG_ERROR_DAMAGED;
  }
  const gl_part next = gl_part_of(descriptor);
  move_to(parts, scanner, descriptor);
  parts->continues = true;
  if (next.number == done.number + 1)
    return GPULOG_OK;
  gl_buffer_printf(&scanner->problem, "%" PRIu64 " records ",
                   next.earlier - GL_MIN(seen, next.earlier));
  /* A rotation removes the oldest first. */
  if (access(gl_name_part(parts->path, done.number).text, F_OK))
    gl_buffer_printf(&scanner->problem, "were rotated away before they could be read");
  else
    gl_buffer_printf(&scanner->problem, "are missing, since %s has been removed%s",
                     gl_name_part(parts->path, done.number + 1).text,
                     next.number > done.number + 2 ? ", and the parts just after it" : "");
  return GPULOG_ERROR_DAMAGED;
}

static void name_older_part(const gl_parts *parts, gl_scanner *scanner) {
  const uint64_t number = gl_part_of(scanner->descriptor).number;
  if (parts->path && number && number < parts->newest)
    gl_buffer_printf(&scanner->problem, " [in %s]", gl_name_part(parts->path, number).text);
}

gpulog_status gl_parts_next(gl_parts *parts, gl_scanner *scanner, gl_chunk *chunk) {
  for (;;) {
    gpulog_status status = gl_scanner_next(scanner, chunk);
    if (!status) {
      /* Each part but the first opens with a notice of the records before it. */
      const bool is_notice = chunk->header.sequence == 1 && parts->continues;
      parts->continues &= chunk->header.sequence == 0;
      parts->records += chunk->header.records;
      if (!is_notice)
        return status;
    } else if (status != GPULOG_END) {
      name_older_part(parts, scanner);
      return status;
    } else if (scanner->growing || !parts->path || parts->ended ||
               (status = go_on(parts, scanner))) {
      return status;
    }
  }
}

void gl_parts_close(gl_parts *parts, gl_scanner *scanner) {
  free(parts->path);
  gl_scanner_close(scanner);
}

bool gl_parts_include(const char *path, const char *part) {
  struct stat wanted;
  struct stat file;
  gl_scanner scanner;
  gl_parts parts = {0};
  bool found = false;
  if (stat(part, &wanted) || stat(path, &file) || !S_ISREG(file.st_mode))
    return false;
  if (!gl_scanner_open(&scanner, path))
    gl_parts_open(&parts, &scanner, path);
  for (uint64_t number = gl_part_of(scanner.descriptor).number;
       parts.path && !found && number < parts.newest; number++)
    found = !stat(gl_name_part(parts.path, number).text, &file) && file.st_dev == wanted.st_dev &&
            file.st_ino == wanted.st_ino;
  gl_parts_close(&parts, &scanner);
  return found;
}
