#include "file/chunk.h"

#include <zlib.h>

void gl_order_by_site(gl_site_order *order, const uint32_t *sites, size_t group_count,
                      size_t site_count) {
  /* Counts sit two places up, so that filling leaves each start in its own place. */
  memset(order->starts, 0, (site_count + 2) * sizeof(uint32_t));
  for (size_t i = 0; i < group_count; i++)
    order->starts[sites[i] + 2]++;
  for (size_t i = 0; i < site_count; i++)
    order->starts[i + 2] += order->starts[i + 1];
  for (size_t i = 0; i < group_count; i++)
    order->groups[order->starts[sites[i] + 1]++] = (uint32_t)i;
}

void gl_history_add(gl_history *history, const uint8_t *payload, size_t size) {
  size_t kept = GL_MIN(history->size, sizeof history->bytes - size);
  memmove(history->bytes, history->bytes + history->size - kept, kept);
  memcpy(history->bytes + kept, payload, size);
  history->size = kept + size;
}

void gl_history_restart(gl_history *history, const gl_chunk *chunk) {
  const gl_header *header = &chunk->header;
  history->size = 0;
  history->crc = header->header_crc;
  if (header->version > 1 && header->kind == GL_CHUNK_RECORDS &&
      header->payload_size <= sizeof history->bytes)
    gl_history_add(history, chunk->payload, header->payload_size);
}

uint32_t gl_crc(const void *bytes, size_t size) {
  return (uint32_t)crc32_z(0, bytes, size);
}
