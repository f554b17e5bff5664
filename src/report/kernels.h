/* The kernels that gpulog knows by name, and under gpulog-run those that may be running. */
#ifndef GL_KERNELS_H
#define GL_KERNELS_H

#include "base/buffer.h"
#include "ring/memory.h"

#include <stdatomic.h>

/* One for each name, which lasts for good. */
typedef struct gl_kernel {
  const char *symbol;
  atomic_bool logs;     /* some image has it, and there it may log or print */
  atomic_bool in_graph; /* so that any graph's launch may run it */

  /* Private. */
  char *name;
  uint64_t launched; /* among all launches, its last */
  int ordinal;
  const void *stream;
} gl_kernel;

/* NULL if memory ran out. */
gl_kernel *gl_kernel_called(const char *symbol);

/* "attn<float, 64>" */
const char *gl_kernel_name(gl_kernel *kernel);

/* For a stream that cannot be told from others. */
#define GL_ANY_STREAM ((const void *)&gl_any_stream)
extern const char gl_any_stream;

/* A `kernel` of NULL is a graph. */
void gl_kernel_launched(gl_kernel *kernel, int ordinal, const void *stream);

/* A wait takes a ticket first. If it succeeds, the launches before that have ended: those of one
 * stream, or with GL_ANY_STREAM of the device. */
uint64_t gl_kernels_ticket(void);
void gl_kernels_ended(uint64_t ticket, int ordinal, const void *stream);

/* Appends a line for each that may be running, the last launched last. Returns whether any is. */
bool gl_describe_kernels(gl_buffer *out, int ordinal);

#endif
