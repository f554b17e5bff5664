#include "file/writer.h"

#include "file/section.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* Damage to one chunk takes the short ones after it, so a full one comes this often. */
enum { FULL_CHUNK_EVERY = 64 };

/* Returns the short chunk's size, or 0 if this one must go in full. */
static size_t abridge(gl_history *history, const gl_chunk *chunk, uint8_t *out) {
  const gl_header *header = &chunk->header;
  z_stream stream = {.next_in = chunk->payload,
                     .avail_in = header->payload_size,
                     .next_out = out + GL_SHORT_HEAD,
                     .avail_out = UINT8_MAX};
  if (!history->size || header->sequence % FULL_CHUNK_EVERY == 0 || !header->records ||
      header->records > UINT8_MAX || header->payload_size > sizeof history->bytes ||
      deflateInit2(&stream, 3, Z_DEFLATED, -GL_SHORT_WINDOW_BITS, 3, Z_FIXED))
    return 0;
  deflateSetDictionary(&stream, history->bytes, (unsigned)history->size);
  const bool fits = deflate(&stream, Z_FINISH) == Z_STREAM_END;
  deflateEnd(&stream);
  if (!fits)
    return 0;
  const size_t size = GL_SHORT_HEAD + stream.total_out;
  out[0] = GL_SHORT_MARK;
  out[1] = (uint8_t)header->records;
  out[2] = (uint8_t)stream.total_out;
  history->crc = (uint32_t)crc32_z(history->crc, out, size);
  memcpy(out + size, &history->crc, GL_SHORT_TAIL);
  gl_history_add(history, chunk->payload, header->payload_size);
  return size + GL_SHORT_TAIL;
}

void gl_writer_number(gl_writer *writer, gl_header *header) {
  memcpy(header->magic, GL_MAGIC, GL_MAGIC_SIZE);
  header->version = GL_FILE_VERSION;
  header->flags = GL_CHUNK_REQUIRED;
  header->log_id = writer->log_id;
  /* A chunk that fails is counted too, so that a later one tells readers what is missing. */
  header->sequence = writer->sequence++;
  header->records_before = writer->records;
  writer->records += header->records;
  header->header_crc = gl_crc(header, offsetof(gl_header, header_crc));
}

static int write_chunk(gl_writer *writer, gl_chunk chunk) {
  gl_header *header = &chunk.header;
  gl_writer_number(writer, header);
  struct iovec parts[2] = {{header, GL_HEADER_SIZE}, {(void *)chunk.payload, header->payload_size}};
  uint8_t brief[GL_SHORT_HEAD + UINT8_MAX + GL_SHORT_TAIL];
  const size_t size = writer->abridge ? abridge(&writer->history, &chunk, brief) : 0;
  if (!size)
    gl_history_restart(&writer->history, &chunk);
  else
    memcpy(parts, (struct iovec[]){{brief, size}, {0}}, sizeof parts);
  writer->size += parts[0].iov_len + parts[1].iov_len;
  const int error = gl_write_all(gl_kept_number(writer->file), parts);
  for (int i = 0; error && writer->unwritten && i < 2; i++)
    gl_buffer_append(writer->unwritten, parts[i].iov_base, parts[i].iov_len);
  return error;
}

int gl_writer_start(gl_writer *writer, int descriptor) {
  return gl_writer_start_part(writer, descriptor, (gl_part){0});
}

int gl_writer_start_part(gl_writer *writer, int descriptor, gl_part part) {
  *writer = (gl_writer){.file = gl_keep(descriptor)};
  struct utsname system;
  struct timespec now;
  if (getentropy(&writer->log_id, sizeof writer->log_id) || uname(&system) ||
      clock_gettime(CLOCK_REALTIME, &now))
    return errno;
  gl_buffer payload = {0};
  gl_put_number(&payload, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
  gl_put_number(&payload, (uint64_t)getpid());
  gl_put_text(&payload, system.nodename);
  gl_buffer_printf(&payload, "gpulog %d.%d.%d", GPULOG_VERSION_MAJOR, GPULOG_VERSION_MINOR,
                   GPULOG_VERSION_PATCH);
  gl_put_text(&payload, "");
  if (part.number > 1) {
    gl_put_number(&payload, part.number);
    gl_put_number(&payload, part.series);
    gl_put_number(&payload, part.earlier);
  }
  gl_chunk chunk = {.header = {.kind = GL_CHUNK_START,
                               .payload_size = (uint32_t)payload.size,
                               .payload_crc = gl_crc(payload.data, payload.size)},
                    .payload = (const uint8_t *)payload.data};
  int error = payload.failed ? ENOMEM : write_chunk(writer, chunk);
  gl_buffer_free(&payload);
  return error;
}

int gl_writer_append(gl_writer *writer, const gl_encoder *encoder) {
  return write_chunk(writer, gl_encoder_chunk(encoder));
}

int gl_writer_finish(gl_writer *writer) {
  return write_chunk(writer, (gl_chunk){.header.kind = GL_CHUNK_END});
}
