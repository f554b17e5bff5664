/* One packet: is it committed, and what does its header say? */
#ifndef GL_PACKET_H
#define GL_PACKET_H

#include "record/group.h"

#include <gpulog/detail/layout.h>

static inline uint32_t gl_packet_words(const uint32_t *packet) {
  return packet[GL_WORDS_AND_SM] & ((1U << GL_SM_SHIFT) - 1);
}

static inline uint32_t gl_packet_cell(const uint32_t *packet) {
  return packet[GL_CELL_WARP_TAG] % (1U << GL_WARP_SHIFT);
}

/* Whether GL_HEADER_WORDS words could be a header at this position. It spares most checksums while
 * the reader searches. */
bool gl_packet_plausible(const uint32_t *packet, uint64_t position);

/* `body` is what follows the GL_HEADER_WORDS words of `header`.
 * The header is a polynomial, whose terms need not wait for each other. The rest is gl_mix_word,
 * but folded in 64 bits, whose upper half is then dropped, since vector code needs no shuffle so.
 */
static inline uint32_t gl_packet_checksum(const uint32_t *header, const uint32_t *body,
                                          uint64_t position) {
  uint32_t sum = 0;
  uint32_t power = 1;
  for (int i = GL_HEADER_WORDS - 1; i > GL_CHECKSUM; i--, power *= GL_MIX)
    sum += header[i] * power;
  sum += ((uint32_t)position * GL_MIX + (uint32_t)(position >> 32)) * GL_MIX * power;
  uint64_t folded = 0;
  uint32_t index = GL_HEADER_WORDS * (uint32_t)GL_MIX_INDEX;
  const size_t words = gl_packet_words(header) - GL_HEADER_WORDS;
  for (size_t i = 0; i < words; i++, index += GL_MIX_INDEX) {
    const uint64_t product = (uint64_t)(body[i] ^ index) * GL_MIX;
    folded += product ^ product >> 32;
  }
  return sum + (uint32_t)folded;
}

/* Looks for a committed packet in the `available` bytes that were copied from that position.
 * Returns its size, or 0 if there is none. A result above `available` is how many it takes to tell.
 */
size_t gl_packet_find(const uint32_t *packet, size_t available, uint64_t position);

/* Where a packet from a reserved track belongs in the main one. */
uint64_t gl_packet_after(const uint32_t *packet);

/* Its kernel's number, or 0. */
uint32_t gl_packet_kernel(const uint32_t *packet);

/* Sets all but the group's site and device. Its time is the GPU's and its launch the grid id. */
void gl_packet_read(const uint32_t *packet, gl_group *group);

#endif
