#include "file/writer.h"

#include "file/encoder.h"
#include "file/section.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static int write_both(int descriptor, struct iovec parts[2]) {
  while (parts[0].iov_len || parts[1].iov_len) {
    ssize_t written = writev(descriptor, parts, 2);
    if (written < 0 && errno != EINTR)
      return errno;
    for (int i = 0; i < 2 && written > 0; i++) {
      size_t done = GL_MIN((size_t)written, parts[i].iov_len);
      parts[i].iov_base = (char *)parts[i].iov_base + done;
      parts[i].iov_len -= done;
      written -= (ssize_t)done;
    }
  }
  return 0;
}

static int write_chunk(gl_writer *writer, gl_chunk chunk) {
  gl_header *header = &chunk.header;
  memcpy(header->magic, GL_MAGIC, GL_MAGIC_SIZE);
  header->version = GL_FILE_VERSION;
  header->flags = GL_CHUNK_REQUIRED;
  header->log_id = writer->log_id;
  /* A chunk that fails is counted too, so that a later one tells readers what is missing. */
  header->sequence = writer->sequence++;
  header->records_before = writer->records;
  writer->records += header->records;
  header->header_crc = gl_crc(header, offsetof(gl_header, header_crc));
  struct iovec parts[2] = {{header, GL_HEADER_SIZE}, {(void *)chunk.payload, header->payload_size}};
  return write_both(writer->descriptor, parts);
}

int gl_writer_start(gl_writer *writer, int descriptor) {
  *writer = (gl_writer){.descriptor = descriptor};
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
