#include "prints.h"

#include "base/now.h"

void gl_prints_add(gl_prints *prints, gl_chunk chunk) {
  /* Several of these logs may follow each other, and a short chunk has no CRC of its own. */
  if (!prints->numbering.sequence)
    prints->numbering.log_id = (uint64_t)gl_now_ns();
  if (chunk.header.payload_size <= sizeof prints->numbering.history.bytes)
    chunk.header.payload_crc = gl_crc(chunk.payload, chunk.header.payload_size);
  gl_writer_number(&prints->numbering, &chunk.header);
  gl_buffer_append(&prints->bytes, &chunk.header, GL_HEADER_SIZE);
  gl_buffer_append(&prints->bytes, chunk.payload, chunk.header.payload_size);
}

void gl_prints_take(gl_prints *prints, gl_prints_taker *take) {
  if (prints->bytes.failed || prints->bytes.size)
    take(prints->bytes.failed ? NULL : prints->bytes.data, prints->bytes.size);
  gl_buffer_free(&prints->bytes);
}
