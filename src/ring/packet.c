#include "ring/packet.h"

static bool is_named(const uint32_t *packet) {
  return packet[GL_SHAPE] >> GL_MARK_SHIFT & GL_MARK_NAMED;
}

static uint32_t mark_of(const uint32_t *packet) {
  return packet[GL_SHAPE] >> GL_MARK_SHIFT & ~(uint32_t)GL_MARK_NAMED;
}

static uint32_t header_words(const uint32_t *packet) {
  return (mark_of(packet) == GL_MARK_LONG ? GL_LONG_HEADER_WORDS : GL_HEADER_WORDS) +
         (uint32_t)is_named(packet);
}

bool gl_packet_plausible(const uint32_t *packet, uint64_t position) {
  uint32_t mark = mark_of(packet);
  uint32_t words = gl_packet_words(packet);
  return (mark == GL_MARK || mark == GL_MARK_LONG) && packet[GL_LANES] &&
         packet[GL_CELL_WARP_TAG] >> GL_TAG_SHIFT == gl_packet_tag(position) &&
         gl_packet_cell(packet) <= GL_NO_CELL && words >= header_words(packet) &&
         words <= GL_MAX_PACKET / 4;
}

size_t gl_packet_find(const uint32_t *packet, size_t available, uint64_t position) {
  if (available < GL_HEADER_WORDS * sizeof *packet)
    return GL_HEADER_WORDS * sizeof *packet;
  if (!gl_packet_plausible(packet, position))
    return 0;
  const size_t size = gl_packet_size(gl_packet_words(packet));
  return size > available || gl_packet_checksum(packet, packet + GL_HEADER_WORDS, position) ==
                                 packet[GL_CHECKSUM]
             ? size
             : 0;
}

uint64_t gl_packet_after(const uint32_t *packet) {
  return mark_of(packet) != GL_MARK_LONG
             ? 0
             : (uint64_t)packet[GL_AFTER_HIGH] << 32 | packet[GL_AFTER_LOW];
}

uint32_t gl_packet_kernel(const uint32_t *packet) {
  const uint32_t word =
      is_named(packet) ? packet[header_words(packet) - 1] - packet[GL_GRID_ID] : 0;
  return word >> GL_KERNEL_BITS == GL_KERNEL_TAG ? word % (1U << GL_KERNEL_BITS) : 0;
}

/* Member by member, since gcc clears a literal of this size with a slow string instruction. */
void gl_packet_read(const uint32_t *packet, gl_group *group) {
  const uint32_t shape = packet[GL_SHAPE];
  group->words = packet + header_words(packet);
  group->word_count = gl_packet_words(packet) - header_words(packet);
  group->lanes = group->selected = packet[GL_LANES];
  group->launch = packet[GL_GRID_ID];
  group->time_ns = (int64_t)((uint64_t)packet[GL_TIME_HIGH] << 32 | packet[GL_TIME_LOW]);
  group->rank = 0;
  group->block[0] = packet[GL_BLOCK_X];
  group->block[1] = packet[GL_BLOCK_YZ] & 0xffff;
  group->block[2] = packet[GL_BLOCK_YZ] >> 16;
  group->grid_size[0] = packet[GL_GRID_X];
  group->grid_size[1] = packet[GL_GRID_YZ] & 0xffff;
  group->grid_size[2] = packet[GL_GRID_YZ] >> 16;
  group->block_size[0] = (uint16_t)((shape & 1023) + 1);
  group->block_size[1] = (uint16_t)((shape >> 10 & 1023) + 1);
  group->block_size[2] = (uint16_t)((shape >> 20 & 63) + 1);
  group->sm = (uint16_t)(packet[GL_WORDS_AND_SM] >> GL_SM_SHIFT);
  group->warp = (uint16_t)(packet[GL_CELL_WARP_TAG] >> GL_WARP_SHIFT & 31);
  group->labels = NULL;
  memset(group->marks, 0, sizeof group->marks);
}
