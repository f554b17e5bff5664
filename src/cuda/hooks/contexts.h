/* What a context needs before its printf can be taken over: a copy of the writer. And the bindings
 * in all contexts, the writers' among them, which must point at a ring before a launch. */
#ifndef GL_CONTEXTS_H
#define GL_CONTEXTS_H

#include "base/buffer.h"
#include "cuda/machine.h"

#include <stdint.h>

typedef struct gl_context {
  CUcontext handle;
  int ordinal, architecture;
  uint64_t writer; /* its address there, or 0 if printf stays the built-in one */
} gl_context;

/* That of the stream, or the current one for a default stream. False if there is none. */
bool gl_context_of(CUstream stream, gl_context *context);

/* Such as 90. */
int gl_architecture_of(int ordinal);

/* Notes the bindings among `names` that the code has in this context. One of its handles is NULL.
 */
void gl_add_bindings(const gl_context *context, CUmodule module, CUlibrary library,
                     const gl_buffer *names);

/* Before a launch. It is quick unless a binding or the session is new. */
void gl_bind_pending(void);

/* Between these no thread binds, so code and contexts may go. */
void gl_pause_binding(void);
void gl_resume_binding(void);

/* `gone` is a module, a library or a context. */
void gl_forget_bindings(const void *gone);

#endif
