#include "file/scanner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_SIZE = 1 << 16, SEARCH_LIMIT = 2 * GL_CHUNK_MAX_PAYLOAD, QUIET_MILLISECONDS = 20 };

static GL_PRINTF(3, 4) gpulog_status
    fail(gl_scanner *scanner, gpulog_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  gl_buffer_vprintf(&scanner->problem, format, arguments);
  va_end(arguments);
  return status;
}

void gl_scanner_adopt(gl_scanner *scanner, int descriptor) {
  *scanner = (gl_scanner){.descriptor = descriptor};
}

gpulog_status gl_scanner_open(gl_scanner *scanner, const char *path) {
  gl_scanner_adopt(scanner, strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                   : open(path, O_RDONLY | O_CLOEXEC));
  if (scanner->descriptor < 0)
    return fail(scanner, GPULOG_ERROR_IO, "cannot be opened: %s", strerror(errno));
  return GPULOG_OK;
}

void gl_scanner_close(gl_scanner *scanner) {
  if (scanner->descriptor >= 0)
    close(scanner->descriptor);
  scanner->descriptor = -1;
  gl_buffer_free(&scanner->bytes);
  gl_buffer_free(&scanner->problem);
}

static size_t buffered(const gl_scanner *scanner) {
  return scanner->bytes.size - scanner->position;
}

static bool read_more(gl_scanner *scanner, size_t wanted) {
  gl_buffer *bytes = &scanner->bytes;
  /* Moving no more than was consumed keeps the cost linear, whatever sizes the headers claim. */
  if (scanner->position > buffered(scanner)) {
    memmove(bytes->data, bytes->data + scanner->position, buffered(scanner));
    bytes->size -= scanner->position;
    scanner->position = 0;
  }
  /* Memory follows the bytes that exist, not a size that a header claims. */
  size_t size = GL_MAX((size_t)READ_SIZE, GL_MIN(wanted, bytes->size));
  char *end = gl_buffer_reserve(bytes, size);
  ssize_t count = end ? TEMP_FAILURE_RETRY(read(scanner->descriptor, end, size)) : -1;
  if (count < 0)
    scanner->error = end ? errno : ENOMEM;
  else
    bytes->size += (size_t)count;
  return count > 0;
}

static bool writer_holds(int descriptor) {
  if (flock(descriptor, LOCK_SH | LOCK_NB))
    return errno == EWOULDBLOCK;
  flock(descriptor, LOCK_UN);
  return false;
}

static bool have(gl_scanner *scanner, size_t size) {
  while (buffered(scanner) < size && !scanner->error) {
    struct pollfd input = {.fd = scanner->descriptor, .events = POLLIN};
    if (scanner->impatient && poll(&input, 1, QUIET_MILLISECONDS) == 0) {
      scanner->growing = true;
      return false;
    }
    if (read_more(scanner, size - buffered(scanner)))
      continue;
    /* A writer may have finished between that read and the look at its lock, so read again. A
     * finished log is left alone: the look could make a new writer's own lock fail. */
    bool finished = scanner->recognized && !scanner->open_log && !buffered(scanner);
    scanner->growing = !finished && writer_holds(scanner->descriptor);
    if (finished || scanner->growing || !read_more(scanner, size - buffered(scanner)))
      return false;
  }
  return !scanner->error;
}

static void advance(gl_scanner *scanner, size_t size) {
  scanner->position += size;
  scanner->offset += size;
}

static void pass(gl_scanner *scanner, const gl_header *header, size_t size) {
  advance(scanner, size);
  scanner->expected.sequence++;
  scanner->expected.records_before += header->records;
  scanner->open_log = header->kind != GL_CHUNK_END;
}

static void skip(gl_scanner *scanner, size_t size) {
  if (!size)
    return;
  const char *here = scanner->bytes.data + scanner->position;
  scanner->torn |= memcmp(here, GL_MAGIC, GL_MIN(size, GL_MAGIC_SIZE)) == 0 ||
                   memmem(here, size, GL_MAGIC, GL_MAGIC_SIZE);
  advance(scanner, size);
  scanner->skipped += size;
  scanner->history.size = 0;
}

/* The first bytes decide what a file with no sound header is called. */
static void sniff(gl_scanner *scanner) {
  const char *start = scanner->bytes.data;
  size_t size = GL_MIN(scanner->bytes.size, 256);
  scanner->recognized = memcmp(start, GL_MAGIC, GL_MIN(size, GL_MAGIC_SIZE)) == 0;
  scanner->guess = "is text, not a gpulog log: set GPULOG_FILE to make a program write one";
  for (size_t i = 0; i < size; i++)
    if ((uint8_t)start[i] < ' ' && (!start[i] || !strchr("\t\n\r\033", start[i])))
      scanner->guess = "is not a gpulog log";
  if (size >= 2 && memcmp(start, "\x1f\x8b", 2) == 0)
    scanner->guess = "is compressed with gzip: unpack it first, or pipe it in from zcat";
  if (size >= GL_MAGIC_SIZE && memcmp(start, "\x89GPULOG\r", GL_MAGIC_SIZE) == 0)
    scanner->guess = "is a log whose line ends were converted: copy the original as a binary file";
}

static bool header_sound(const gl_scanner *scanner, gl_header *header) {
  memcpy(header, scanner->bytes.data + scanner->position, GL_HEADER_SIZE);
  return memcmp(header->magic, GL_MAGIC, GL_MAGIC_SIZE) == 0 &&
         header->header_crc == gl_crc(header, offsetof(gl_header, header_crc));
}

/* Stops at a sound header, or returns false where the file ends. */
static bool find_header(gl_scanner *scanner, gl_header *header) {
  for (;;) {
    bool whole = have(scanner, GL_HEADER_SIZE);
    if (!scanner->offset && scanner->bytes.size)
      sniff(scanner);
    if (!whole || (!scanner->recognized && scanner->offset > SEARCH_LIMIT))
      return false;
    if (header_sound(scanner, header))
      return scanner->recognized = true;
    const char *here = scanner->bytes.data + scanner->position;
    const char *magic = memmem(here + 1, buffered(scanner) - 1, GL_MAGIC, GL_MAGIC_SIZE);
    skip(scanner, magic ? (size_t)(magic - here) : buffered(scanner) - (GL_MAGIC_SIZE - 1));
  }
}

static uint8_t *next_byte(const gl_scanner *scanner) {
  return (uint8_t *)scanner->bytes.data + scanner->position;
}

/* Takes a sound short chunk, if one comes next, and gives the full one that it stands for. */
static bool take_short_chunk(gl_scanner *scanner, gl_chunk *chunk) {
  gl_history *history = &scanner->history;
  if (!history->size || !have(scanner, GL_SHORT_HEAD) || *next_byte(scanner) != GL_SHORT_MARK)
    return false;
  const size_t size = GL_SHORT_HEAD + (size_t)next_byte(scanner)[2];
  if (!have(scanner, size + GL_SHORT_TAIL))
    return false;
  const uint32_t crc = (uint32_t)crc32_z(history->crc, next_byte(scanner), size);
  if (memcmp(&crc, next_byte(scanner) + size, sizeof crc) != 0)
    return false;
  z_stream stream = {.next_in = next_byte(scanner) + GL_SHORT_HEAD,
                     .avail_in = next_byte(scanner)[2],
                     .next_out = scanner->inflated,
                     .avail_out = sizeof scanner->inflated};
  if (inflateInit2(&stream, -GL_SHORT_WINDOW_BITS) ||
      inflateSetDictionary(&stream, history->bytes, (unsigned)history->size))
    scanner->error = ENOMEM;
  const bool sound = !scanner->error && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  if (!sound)
    return false;
  *chunk = (gl_chunk){scanner->expected, scanner->inflated, scanner->offset};
  chunk->header.version = GL_FILE_VERSION;
  chunk->header.kind = GL_CHUNK_RECORDS;
  chunk->header.records = next_byte(scanner)[1];
  chunk->header.payload_size = (uint32_t)stream.total_out;
  gl_history_add(history, scanner->inflated, stream.total_out);
  history->crc = crc;
  pass(scanner, &chunk->header, size + GL_SHORT_TAIL);
  return true;
}

static bool is_readable(const gl_header *header) {
  return header->version >= 1 && header->version <= GL_FILE_VERSION;
}

/* Stops at a sound chunk, or at the sound header of another version. */
static bool find_chunk(gl_scanner *scanner, gl_chunk *chunk) {
  gl_header *header = &chunk->header;
  while (find_header(scanner, header)) {
    size_t size = GL_HEADER_SIZE + (size_t)header->payload_size;
    if (!is_readable(header))
      return true;
    if (header->payload_size <= GL_CHUNK_MAX_PAYLOAD && have(scanner, size)) {
      chunk->offset = scanner->offset;
      chunk->payload = (const uint8_t *)scanner->bytes.data + scanner->position + GL_HEADER_SIZE;
      if (gl_crc(chunk->payload, header->payload_size) == header->payload_crc)
        return true;
      /* A chunk that was cut has its successor inside what it claims, so the search goes on from
       * its header. Headers nested on purpose would make that quadratic, hence the allowance. */
      scanner->rechecked += size;
      if (scanner->rechecked > 4 * scanner->offset + 4ULL * GL_CHUNK_MAX_PAYLOAD) {
        skip(scanner, size);
        continue;
      }
    } else if (scanner->growing || scanner->error) {
      return false;
    }
    skip(scanner, GL_HEADER_SIZE);
  }
  return false;
}

static void report_skipped(gl_scanner *scanner) {
  if (scanner->skipped)
    gl_buffer_printf(&scanner->problem, "%" PRIu64 " unreadable byte%s at byte %" PRIu64 "; ",
                     scanner->skipped, gl_plural(scanner->skipped),
                     scanner->offset - scanner->skipped);
  scanner->skipped = 0;
  scanner->torn = false;
}

static gpulog_status report_cut(gl_scanner *scanner) {
  uint64_t records = scanner->open_log ? scanner->expected.records_before : 0;
  scanner->open_log = false;
  scanner->damage = GL_DAMAGE_CUT;
  gl_buffer_printf(&scanner->problem, "cut short: ");
  report_skipped(scanner);
  return fail(scanner, GPULOG_ERROR_DAMAGED,
              "the log stops after %" PRIu64 " record%s with no end mark, so later ones may be "
              "missing (its program did not finish, or the file is incomplete)",
              records, gl_plural(records));
}

/* Bytes that lie outside any log are strays, unless they are a log that was cut in its start. */
static gpulog_status report_outside(gl_scanner *scanner, const char *place) {
  uint64_t count = scanner->skipped;
  if (scanner->torn)
    return report_cut(scanner);
  scanner->skipped = 0;
  scanner->damage = GL_DAMAGE_STRAY;
  return fail(scanner, GPULOG_ERROR_DAMAGED,
              "%" PRIu64 " stray byte%s at byte %" PRIu64 ", %s; no record is missing there", count,
              gl_plural(count), scanner->offset - count, place);
}

static gpulog_status report_end(gl_scanner *scanner) {
  if (scanner->error == EISDIR)
    return fail(scanner, GPULOG_ERROR_IO, "is a directory: name the log files in it");
  if (scanner->error)
    return fail(scanner, scanner->error == ENOMEM ? GPULOG_ERROR_MEMORY : GPULOG_ERROR_IO,
                "cannot be read: %s", strerror(scanner->error));
  if (!scanner->recognized && (scanner->guess || !scanner->growing))
    return fail(scanner, GPULOG_ERROR_FORMAT, "%s",
                scanner->guess ? scanner->guess : "is empty: no log was written to it");
  if (scanner->growing)
    return GPULOG_END;
  skip(scanner, buffered(scanner));
  if (scanner->open_log)
    return report_cut(scanner);
  return scanner->skipped ? report_outside(scanner, "after the end of the log") : GPULOG_END;
}

/* Reports whatever is missing before this chunk, once. */
static gpulog_status check_continuity(gl_scanner *scanner, const gl_header *header) {
  gl_header *expected = &scanner->expected;
  if (scanner->open_log && (header->log_id != expected->log_id || header->kind == GL_CHUNK_START))
    return report_cut(scanner);
  if (scanner->skipped && header->kind == GL_CHUNK_START)
    return report_outside(scanner, "before the start of a log");
  if (!scanner->open_log)
    *expected = (gl_header){.log_id = header->log_id};
  scanner->open_log = true;
  if (header->sequence < expected->sequence || header->records_before < expected->records_before) {
    uint64_t offset = scanner->offset;
    gl_buffer_printf(&scanner->problem, "damaged: ");
    report_skipped(scanner);
    advance(scanner, GL_HEADER_SIZE + (size_t)header->payload_size);
    return fail(scanner, GPULOG_ERROR_DAMAGED,
                "the chunk at byte %" PRIu64 " is repeated or out of order, and is left out",
                offset);
  }
  uint64_t before = expected->records_before;
  uint64_t missing = header->records_before - before;
  if (!scanner->skipped && !missing && header->sequence == expected->sequence)
    return GPULOG_OK;
  *expected = *header;
  gl_buffer_printf(&scanner->problem, "damaged: ");
  report_skipped(scanner);
  if (!missing)
    return fail(scanner, GPULOG_ERROR_DAMAGED, "no record of this log is missing there");
  return fail(scanner, GPULOG_ERROR_DAMAGED,
              "%" PRIu64 " record%s missing after the first %" PRIu64, missing,
              missing == 1 ? " is" : "s are", before);
}

gpulog_status gl_scanner_next(gl_scanner *scanner, gl_chunk *chunk) {
  const gl_header *header = &chunk->header;
  scanner->problem.size = 0;
  scanner->growing = false;
  scanner->damage = GL_DAMAGE_OTHER;
  if (take_short_chunk(scanner, chunk))
    return GPULOG_OK;
  while (!scanner->growing && find_chunk(scanner, chunk)) {
    scanner->history.size = 0;
    if (!is_readable(header))
      return fail(scanner, GPULOG_ERROR_FORMAT,
                  "has format version %u, and this release reads up to %d: use a newer gpulog",
                  header->version, GL_FILE_VERSION);
    gpulog_status status = check_continuity(scanner, header);
    if (status)
      return status;
    bool known = header->kind >= GL_CHUNK_START && header->kind <= GL_CHUNK_END;
    if (!known && header->flags & GL_CHUNK_REQUIRED)
      return fail(scanner, GPULOG_ERROR_FORMAT,
                  "needs chunks of kind %u, which this release cannot read: use a newer gpulog",
                  header->kind);
    pass(scanner, header, GL_HEADER_SIZE + (size_t)header->payload_size);
    gl_history_restart(&scanner->history, chunk);
    if (known)
      return GPULOG_OK;
  }
  return report_end(scanner);
}
