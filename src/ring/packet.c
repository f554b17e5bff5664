#include "ring/packet.h"

static uint32_t header_words(const uint32_t *packet) {
  return packet[GL_SHAPE] >> GL_MARK_SHIFT == GL_MARK_LONG ? GL_LONG_HEADER_WORDS : GL_HEADER_WORDS;
}

bool gl_packet_plausible(const uint32_t *packet, uint64_t lap) {
  uint32_t mark = packet[GL_SHAPE] >> GL_MARK_SHIFT;
  uint32_t words = gl_packet_words(packet);
  return (mark == GL_MARK || mark == GL_MARK_LONG) && packet[GL_LANES] &&
         (packet[GL_CELL_WARP_LAP] ^ (uint32_t)lap << GL_LAP_SHIFT) >> GL_LAP_SHIFT == 0 &&
         words >= header_words(packet) && words <= GL_MAX_PACKET / 4;
}

uint32_t gl_packet_checksum(const uint32_t *packet, uint64_t position) {
  uint32_t sum = gl_mix_position(position);
  uint32_t words = gl_packet_words(packet);
  for (size_t i = GL_CHECKSUM + 1; i < words; i++)
    sum += gl_mix((uint32_t)i, packet[i]);
  return sum;
}

uint64_t gl_packet_after(const uint32_t *packet) {
  return header_words(packet) == GL_HEADER_WORDS
             ? 0
             : (uint64_t)packet[GL_AFTER_HIGH] << 32 | packet[GL_AFTER_LOW];
}

gl_group gl_packet_group(const uint32_t *packet) {
  uint32_t shape = packet[GL_SHAPE];
  return (gl_group){
      .words = packet + header_words(packet),
      .word_count = gl_packet_words(packet) - header_words(packet),
      .lanes = packet[GL_LANES],
      .selected = packet[GL_LANES],
      .launch = packet[GL_GRID_ID],
      .time_ns = (int64_t)((uint64_t)packet[GL_TIME_HIGH] << 32 | packet[GL_TIME_LOW]),
      .block = {packet[GL_BLOCK_X], packet[GL_BLOCK_YZ] & 0xffff, packet[GL_BLOCK_YZ] >> 16},
      .grid_size = {packet[GL_GRID_X], packet[GL_GRID_YZ] & 0xffff, packet[GL_GRID_YZ] >> 16},
      .block_size = {(uint16_t)((shape & 1023) + 1), (uint16_t)((shape >> 10 & 1023) + 1),
                     (uint16_t)((shape >> 20 & 63) + 1)},
      .sm = (uint16_t)(packet[GL_WORDS_AND_SM] >> GL_SM_SHIFT),
      .warp = (uint16_t)(packet[GL_CELL_WARP_LAP] >> GL_WARP_SHIFT & 31)};
}
