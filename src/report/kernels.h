/* The kernels that gpulog knows by name. */
#ifndef GL_KERNELS_H
#define GL_KERNELS_H

#include "base/buffer.h"
#include "base/vector.h"

#include <stdatomic.h>
#include <stdint.h>

/* One for each name, which lasts for good. */
typedef struct gl_kernel {
  const char *symbol;
  atomic_bool logs;     /* some image has it, and there it may log or print */
  atomic_bool in_graph; /* so that any graph's launch may run it */
  char *name;           /* private */
} gl_kernel;

/* NULL if memory ran out. */
gl_kernel *gl_kernel_called(const char *symbol);

/* "attn<float, 64>" */
const char *gl_kernel_name(gl_kernel *kernel);

typedef GL_VECTOR(gl_kernel *) gl_kernels;
gl_kernels gl_kernels_in_graphs(void);

#endif
