/* The few machine instructions that gpulog reads or makes, for sm_70 and later. NVIDIA documents
 * none of them, so tests/run/images.sh has its disassembler read each, for every architecture. */
#ifndef GL_INSTRUCTIONS_H
#define GL_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Bits 0 to 11 are the opcode, 12 to 15 the predicate that guards it, 32 to 63 any constant, 87 to
 * 90 a branch's second predicate, and from 105 on what it waits for. */
typedef struct gl_instruction {
  uint64_t low, high;
} gl_instruction;

enum {
  GL_CALL_REGISTER = 0x343,
  GL_CALL_ADDRESS = 0x943,
  GL_BRANCH = 0x947,
  GL_YIELD = 0x946,
  GL_NOP = 0x918
};

/* A branch or a call has its target in one of two forms, and each has a type of relocation. */
enum { GL_TARGET_BEFORE_SM_90 = 58, GL_TARGET_FROM_SM_90 = 75 };

static inline unsigned gl_opcode(gl_instruction instruction) {
  return instruction.low & 0xfff;
}

static inline bool gl_has_constant(gl_instruction instruction, uint32_t value) {
  const unsigned form = gl_opcode(instruction) >> 9;
  return (form == 2 || form == 4) && instruction.low >> 32 == value;
}

/* It is in units of 4 bytes, in bits 34 to 81. From sm_90 on its lowest 8 bits are at bit 16. */
static inline gl_instruction gl_with_target(gl_instruction jump, bool from_sm_90, int64_t target) {
  const uint64_t upper = (uint64_t)(target >> (from_sm_90 ? 10 : 2)) % (1ULL << 48);
  const uint64_t lower = from_sm_90 ? (uint64_t)target >> 2 & 255 : 0;
  return (gl_instruction){jump.low | lower << 16 | upper << 34, jump.high | upper >> 30};
}

/* A branch from byte `from` to byte `to`, with the predicates and the waits of another. */
static inline gl_instruction gl_branch_like(gl_instruction other, bool from_sm_90, uint64_t from,
                                            uint64_t to) {
  const uint64_t kept = 15ULL << (87 - 64) | ~0ULL << (105 - 64);
  return gl_with_target((gl_instruction){(other.low & 0xf000) | GL_BRANCH, other.high & kept},
                        from_sm_90, (int64_t)(to - from - sizeof other));
}

/* These bits keep an instruction's operands for the next one. */
#define GL_REUSE (15ULL << (122 - 64))

#define GL_PLAIN_BRANCH ((gl_instruction){0x7000 | GL_BRANCH, 0x000fea0003800000})
#define GL_PLAIN_NOP ((gl_instruction){0x7000 | GL_NOP, 0x000fc00000000000})

/* Both moves wait for all that is in flight, which may use the register. */
static inline gl_instruction gl_move_constant(unsigned to, uint32_t value) {
  return (gl_instruction){(uint64_t)value << 32 | to << 16 | 0x7802, 0x03ffea0000000f00};
}

static inline gl_instruction gl_move_register(unsigned to, unsigned from) {
  return (gl_instruction){(uint64_t)from << 32 | to << 16 | 0x7202, 0x03ffea0000000f00};
}

#endif
