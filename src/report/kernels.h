/* The kernels that gpulog knows by name. */
#ifndef GL_KERNELS_H
#define GL_KERNELS_H

#include "ring/journal.h"

#include <stdatomic.h>
#include <stdint.h>

/* One for each name, which lasts for good. */
typedef struct gl_kernel {
  const char *symbol;
  atomic_bool logs;           /* some image has it, with a call that may log or print */
  const void *_Atomic caller; /* of its latest launch, if that is known */
  char *name;                 /* private, as is the next */
  uint32_t number;
} gl_kernel;

/* NULL if memory ran out. */
gl_kernel *gl_kernel_called(const char *symbol);

/* "attn<float, 64>" */
const char *gl_kernel_name(gl_kernel *kernel);

/* By which a ring knows its name. 0 if there is no more room for names. */
uint32_t gl_kernel_number(gl_kernel *kernel);

/* The same for one call in the kernel with that number, which serves if there is no more room. */
uint32_t gl_call_number(uint32_t kernel, const char *file, uint32_t line, const char *function);

/* Gives a journal the names of all that have a number so far. */
void gl_kernels_tell(gl_journal *journal);

#endif
