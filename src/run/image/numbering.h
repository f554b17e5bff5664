/* Tells each logging call which kernel it is in, by writing that kernel's number into its code.
 *
 * gpulog's own calls have a constant for it. A call of printf has no room for one more argument, so
 * it moves to the end of its function, behind an instruction that puts the number into R0:
 *
 *   0x0b0  BRA 0x300            was CALL; the address to return to is in a register already
 *   0x300  MOV R0, number       no callee expects anything in R0, or keeps it
 *   0x310  CALL
 */
#ifndef GL_NUMBERING_H
#define GL_NUMBERING_H

#include "base/vector.h"
#include "run/image/bytes.h"

/* What an image is changed for. */
typedef struct gl_target {
  int architecture; /* of the GPU, such as 90 */
  uint64_t writer;  /* its address in the context */
  uint32_t (*number_of)(const char *kernel);
} gl_target;

typedef struct gl_call_site {
  uint32_t section;
  uint64_t offset;
  char *listed; /* NULL, or where the file has that offset in 32 bits */
} gl_call_site;

typedef GL_VECTOR(gl_call_site) gl_calls;

/* False if the file is too odd. If memory runs out, the buffer has failed. */
bool gl_number_kernels(gl_buffer *cubin, const gl_calls *calls, const gl_target *target);

/* Has the writer's own code take R0 as its third argument. */
void gl_take_number(gl_buffer *cubin, int architecture);

#endif
