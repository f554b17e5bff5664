/* What a context needs before its printf can be taken over: a copy of the writer, and a ring. */
#ifndef GL_CONTEXTS_H
#define GL_CONTEXTS_H

#include "run/hooks/registry.h"

/* That of the stream, or the current one for a default stream. NULL if there is none. */
CUcontext gl_context_and_id_of(CUstream stream, unsigned long long *id);

/* The same, which is set up if it is new. */
bool gl_context_of(CUstream stream, gl_context *context);

#endif
