/* Machine code, which is an ELF file. NVIDIA documents none of the numbers in cubin.c. */
#ifndef GL_CUBIN_H
#define GL_CUBIN_H

#include "run/image/bytes.h"

enum {
  GL_USUAL_STACK = 1024, /* bytes that the driver gives each thread, unless it is told otherwise */
  GL_WRITERS_STACK = 256 /* tests/run/writer.sh holds the writer to this */
};

/* How many of the bytes the file takes, or 0 if its tables do not lie within them. */
size_t gl_cubin_size(gl_bytes bytes);

/* Its symbols' names, with a NUL after each. Empty if they cannot be found. */
gl_bytes gl_cubin_names(gl_bytes cubin);

/* Whether it leaves `vprintf` for the driver to supply. */
bool gl_cubin_prints(gl_bytes cubin);

bool gl_cubin_has_managed_variables(gl_bytes cubin);

/* Appends the name of each kernel that may print or log, with its NUL. */
void gl_cubin_list_kernels(gl_bytes cubin, gl_buffer *names);

/* Points its calls of vprintf at `writer`, for a GPU of that architecture, such as 90. Returns
 * NULL, or why it cannot; the bytes are then of no more use. */
const char *gl_cubin_patch(char *cubin, size_t size, int architecture, uint64_t writer);

/* Turns each YIELD into a NOP. */
void gl_cubin_remove_yields(char *cubin, size_t size);

#endif
