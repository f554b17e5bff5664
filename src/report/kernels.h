/* The kernels that gpulog knows by name. */
#ifndef GL_KERNELS_H
#define GL_KERNELS_H

#include "base/vector.h"
#include "ring/journal.h"

#include <stdatomic.h>
#include <stdint.h>

/* One for each name, which lasts for good. */
typedef struct gl_kernel {
  const char *symbol;
  atomic_bool logs;     /* some image has it, and there it may log or print */
  atomic_bool in_graph; /* so that any graph's launch may run it */
  char *name;           /* private, as is the next */
  uint32_t number;
} gl_kernel;

/* NULL if memory ran out. */
gl_kernel *gl_kernel_called(const char *symbol);

/* "attn<float, 64>" */
const char *gl_kernel_name(gl_kernel *kernel);

/* By which a ring knows its name. 0 if there is no more room for names. */
uint32_t gl_kernel_number(gl_kernel *kernel);

/* Gives a journal the names of all that have a number so far. */
void gl_kernels_tell(gl_journal *journal);

typedef GL_VECTOR(gl_kernel *) gl_kernels;
gl_kernels gl_kernels_in_graphs(void);

#endif
