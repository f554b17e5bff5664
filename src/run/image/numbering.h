/* Tells each logging call and assert which kernel it is in, by writing a number into its code.
 *
 * gpulog's own calls have a constant for it. A call of printf or __assertfail has no room for one
 * more argument, so it moves to the end of its function, behind an instruction that puts the number
 * into R0:
 *
 *   0x0b0  BRA 0x300            was CALL; the address to return to is in a register already
 *   0x300  MOV R0, number       no callee expects anything in R0, or keeps it
 *   0x310  CALL
 */
#ifndef GL_NUMBERING_H
#define GL_NUMBERING_H

#include "base/vector.h"
#include "run/image/lines.h"

/* The driver's functions that gpulog has one of its own for. */
typedef enum gl_import { GL_VPRINTF, GL_ASSERTFAIL, GL_IMPORTS } gl_import;

/* What an image is changed for. */
typedef struct gl_target {
  int architecture;               /* of the GPU, such as 90 */
  uint64_t addresses[GL_IMPORTS]; /* of gpulog's functions in the context */
  /* For the journal. `kernel` is NULL if several may run the code, and `line` if it is unknown. */
  uint32_t (*number_of)(const char *kernel, const gl_line *line);
} gl_target;

typedef struct gl_call_site {
  uint32_t section;
  uint64_t offset;
  char *listed; /* NULL, or where the file has that offset in 32 bits */
  bool may_print;
  gl_line line; /* its number is 0 if it is not known */
} gl_call_site;

/* What a call gets that cannot print, in place of a number. Thousands of kernels have asserts, and
 * their names would fill the journal. It never has GL_KERNEL_TAG. */
uint32_t gl_hash_of_kernel(const char *symbol);

typedef GL_VECTOR(gl_call_site) gl_calls;

/* False if the file is too odd. If memory runs out, the buffer has failed. */
bool gl_number_kernels(gl_buffer *cubin, const gl_calls *calls, const gl_target *target);

/* Has gpulog's functions take R0 as an argument. */
void gl_take_number(gl_buffer *cubin, int architecture);

#endif
