/* Points the code in the registry at the rings of the current session, before it can run. */
#ifndef GL_HOOK_BINDINGS_H
#define GL_HOOK_BINDINGS_H

#include "run/hooks/registry.h"

/* Registers the bindings among `names` that the code has in this context. One of its two handles is
 * NULL. */
void gl_add_bindings(const gl_context *context, CUmodule module, CUlibrary library,
                     const gl_buffer *names);
void gl_add_binding(const gl_context *context, CUmodule module, CUlibrary library, const char *name,
                    bool is_writers);

/* Before a launch. It is quick unless a binding or the session is new. Returns that session's
 * number, or 0 if there is nothing to bind or no session. */
uint64_t gl_bind_pending(void);

/* Between these no thread binds, so code and contexts may go. */
void gl_pause_binding(void);
void gl_resume_binding(void);

#endif
