/* What a context needs before its printf can be taken over: a copy of the writer, and a ring. */
#ifndef GL_CONTEXTS_H
#define GL_CONTEXTS_H

#include "run/hooks/registry.h"

/* That of the stream, or the current one for a default stream. It is set up if it is new. False if
 * there is none. */
bool gl_context_of(CUstream stream, gl_context *context);

/* Such as 90. */
int gl_architecture_of(int ordinal);

#endif
