#include "ring/packet.h"

static uint32_t header_words(const uint32_t *packet) {
  return packet[GL_SHAPE] >> GL_MARK_SHIFT == GL_MARK_LONG ? GL_LONG_HEADER_WORDS : GL_HEADER_WORDS;
}

uint32_t gl_packet_tag(uint64_t position) {
  return (uint32_t)position * GL_MIX >> GL_TAG_SHIFT;
}

bool gl_packet_plausible(const uint32_t *packet, uint64_t position) {
  uint32_t mark = packet[GL_SHAPE] >> GL_MARK_SHIFT;
  uint32_t words = gl_packet_words(packet);
  return (mark == GL_MARK || mark == GL_MARK_LONG) && packet[GL_LANES] &&
         packet[GL_CELL_WARP_TAG] >> GL_TAG_SHIFT == gl_packet_tag(position) &&
         words >= header_words(packet) && words <= GL_MAX_PACKET / 4;
}

/* The header is a polynomial, at one instruction a word, and in the order in which a writer has
 * them. The other words are added, so that lanes can work on theirs in any order; folding each
 * product keeps changes in several from cancelling. */
uint32_t gl_packet_checksum(const uint32_t *packet, uint64_t position) {
  uint32_t sum = packet[GL_WORDS_AND_SM];
  for (int i = GL_LANES; i < GL_HEADER_WORDS; i++)
    sum = sum * GL_MIX + packet[i];
  sum = sum * GL_MIX + packet[GL_CELL_WARP_TAG];
  sum = sum * GL_MIX + (uint32_t)position;
  sum = sum * GL_MIX + (uint32_t)(position >> 32);
  size_t words = gl_packet_words(packet);
  for (size_t i = GL_HEADER_WORDS; i < words; i++) {
    uint64_t product = (uint64_t)(packet[i] ^ (uint32_t)i * GL_MIX_INDEX) * GL_MIX;
    sum += (uint32_t)product ^ (uint32_t)(product >> 32);
  }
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
      .warp = (uint16_t)(packet[GL_CELL_WARP_TAG] >> GL_WARP_SHIFT & 31)};
}
