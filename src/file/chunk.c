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

uint32_t gl_crc(const void *bytes, size_t size) {
  return (uint32_t)crc32_z(0, bytes, size);
}
