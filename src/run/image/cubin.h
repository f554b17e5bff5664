/* Machine code: what it holds, and the changes that send its printf and asserts to gpulog. */
#ifndef GL_CUBIN_H
#define GL_CUBIN_H

#include "run/image/numbering.h"

enum {
  GL_USUAL_STACK = 1024, /* bytes that the driver gives each thread, unless it is told otherwise */
  GL_WRITERS_STACK = 256 /* tests/run/writer.sh holds the writer to this */
};

typedef struct gl_cubin_facts {
  bool prints, asserts; /* it leaves `vprintf` for the driver to supply; and `__assertfail` */
  bool managed_variables;
} gl_cubin_facts;

gl_cubin_facts gl_cubin_facts_of(gl_bytes cubin);

/* Points its calls of those two at gpulog's, and numbers its kernels. Returns NULL, or why it
 * cannot; the bytes are then of no more use. */
const char *gl_cubin_patch(gl_buffer *cubin, const gl_target *target);

/* Makes the writer's own code ready to be called so. ptxas starts a function that has an atomic
 * with a YIELD, after which a warp's lanes may never rejoin. The writer waits for no other lane, so
 * it needs none. */
void gl_cubin_prepare_writer(gl_buffer *cubin, int architecture);

#endif
